"""What has been seen of the present arm, and the test that accepts it."""

import numpy as np

from bandit_envs.core.kernels import Kernel, outlined
from bandit_envs.reservoir.belief import Belief


class Record(Kernel):
    """The present arm's number, successes and failures."""

    def __init__(self) -> None:
        self.arm = self.successes = self.failures = 0

    def clear(self) -> None:
        """Go back to before the first arm."""
        self.arm = -1

    def next_arm(self) -> None:
        """Begin the record of a new arm."""
        self.arm += 1
        self.clear_arm()

    def clear_arm(self) -> None:
        """Forget the present arm's plays."""
        self.successes = self.failures = 0

    def add_failures(self, count: int) -> None:
        """Count a play's failures, which are 0 or 1."""
        self.failures += count


class AcceptanceRecord(Record):
    """A record that knows when its arm is accepted."""

    def __init__(self, belief: Belief) -> None:
        super().__init__()
        # The successes that acceptance takes. They only grow with the failures, so they are
        # brought up to date only when the successes catch up with them.
        self.needed = 0
        self.first_needed = int(belief.accept_at[0])
        self.path = np.zeros(0, np.int64)  # for pictures: the successes at each failure

    def clear_arm(self) -> None:
        self.successes = self.failures = 0
        self.needed = self.first_needed

    def add_failures(self, count: int) -> None:
        if self.failures < len(self.path):
            self.path[self.failures] = self.successes
        self.failures += count

    def accepts(self, belief: Belief) -> bool:
        """Whether the arm is accepted. If so, successes past that point are taken back."""
        return self.successes >= self.needed and self._has_enough(belief)

    @outlined
    def _has_enough(self, belief: Belief) -> bool:
        self.needed = belief.accepted_at(self.failures, self.needed)
        self.successes = min(self.successes, self.needed)
        return self.successes == self.needed
