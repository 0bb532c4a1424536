"""What each network is trained on. No size here is one that `table.py` measures."""

from typing import Any, NamedTuple


class Course(NamedTuple):
    #: Ids with their settings.
    cases: list[tuple[str, dict[str, Any]]]
    #: A measurement has this many episodes, over the root of an episode's work.
    effort: int
    generations: int = 180


def _duels(regret: str) -> Course:
    sizes = [(4, 150), (6, 300), (7, 2000), (12, 800), (16, 4000), (32, 3000)]
    cases = [
        (id, {"regret": regret, "n_arms": n_arms, "horizon": horizon})
        for n_arms, horizon in sizes
        for id in ("CondorcetDuel", "BradleyTerryDuel")
    ]
    return Course(cases, 1200)


def _scores(winner: str) -> Course:
    sizes = [(4, 150), (6, 400), (7, 5000), (12, 800), (16, 4000), (32, 3000)]
    cases = [("GeneralDuel", {"winner": winner, "n_arms": n, "horizon": t}) for n, t in sizes]
    return Course(cases, 1200)


def _each(id: str, names: str, *rows: tuple[Any, ...]) -> list[tuple[str, dict[str, Any]]]:
    return [(id, dict(zip(names.split(), row, strict=False))) for row in rows]


COURSES = {
    "bandit": Course(
        _each(
            "Bandit",
            "n_arms horizon family",
            *[
                (4, 15),
                (6, 60),
                (16, 25),
                (14, 150),
                (40, 80),
                (4, 300),
                (8, 400),
                (6, 800),
                (24, 300),
            ],
            *[(40, 600), (3, 1500), (8, 200, "gaussian"), (7, 150, "poisson")],
        ),
        2500,
    ),
    "best-arm": Course(
        _each(
            "BestArm",
            "n_arms family top",
            *[(3,), (4,), (7,), (12,), (24,), (4, "gaussian"), (9, "gaussian")],
            *[(6, "poisson"), (6, "exponential"), (6, "bernoulli", 2)],
        ),
        1200,
    ),
    "bayesian-best-arm": Course(
        _each(
            "BayesianBestArm",
            "n_arms budget family",
            *[(4, 400), (7, 600), (12, 400), (30, 700), (6, 400, "gaussian")],
        ),
        600,
    ),
    "fixed-budget": Course(
        _each(
            "FixedBudget",
            "n_arms budget family top",
            *[(4, 60), (7, 150), (12, 400), (24, 150), (40, 600), (8, 100, "gaussian")],
            (8, 150, "bernoulli", 3),
        ),
        2500,
    ),
    **{f"duels-{regret}": _duels(regret) for regret in ("weak", "strong", "top_two", "average")},
    **{f"duels-{winner}": _scores(winner) for winner in ("copeland", "borda")},
    "best-dueler": Course(
        _each(
            "BestDueler", "n_arms epsilon delta", (4, 0.1), (7, 0.2, 0.01), (12, 0.15), (32, 0.2)
        ),
        1000,
    ),
    "reservoir": Course(
        _each(
            "Reservoir",
            "alpha beta prior",
            *[(0.015,), (0.03,), (0.07,), (0.13,), (0.25,), (0.08, 0.01), (0.06, 0.2)],
            *[(0.025,), (0.04,), (0.16,), (0.4, 0.001)],
            *[(0.12, 0.05, "beta(1, 2)"), (0.04, 0.05, "beta(3, 1)"), (0.25, 0.05, "beta(3, 3)")],
            *[(0.55, 0.1, "beta(1, 4)"), (0.85, 0.1, "beta(1, 12)"), (0.35, 0.2, "beta(2, 4)")],
            (0.35, 0.05, "discrete([0.45, 0.7], [0.8, 0.2])"),
        ),
        8000,
        generations=540,
    ),
    "reservoir-regret": Course(
        _each(
            "ReservoirRegret",
            "horizon prior",
            *[
                (70,),
                (150,),
                (400,),
                (800,),
                (1500,),
                (2600,),
                (400, "beta(1, 2)"),
                (400, "beta(3, 1)"),
            ],
            (600, "discrete([0.4, 0.6], [0.9, 0.1])"),
        ),
        15_000,
        generations=360,
    ),
}
