"""What the tests of reading share."""

from collections import Counter


def wins_of(games):
    """The wins for each (winner, loser) that has any."""
    wins, first, second = Counter(), games.players[games.first], games.players[games.second]
    for one, other, won, lost in zip(
        first, second, games.first_wins, games.second_wins, strict=True
    ):
        wins[one, other] += won
        wins[other, one] += lost
    return dict(+wins)
