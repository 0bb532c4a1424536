"""The copies in a batch's memory, as Python objects."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_envs.core.kernels.kernel import Kernel, attributes_of, home_of, move_in
from bandit_envs.core.kernels.layout import Array, Layout, assignment_fault
from bandit_envs.core.kernels.memory import Memory
from bandit_envs.core.kernels.origins import place_of_assignment, refusal


class Numbers:
    """The home of one kernel's numbers, within one copy.

    Parameters
    ----------
    memory : Memory
    index : int
        Which copy.
    layout : Layout
        The kernel's layout.
    prefix : str
        What the paths of its fields start with.
    order : list of str
        The names of all its attributes.
    """

    def __init__(
        self, memory: Memory, index: int, layout: Layout, prefix: str, order: list[str]
    ) -> None:
        self.memory, self.layout, self.order = memory, layout, order
        self.numbers = {
            name: memory.field(prefix + name)[index : index + 1]
            for name, kind in layout.kinds
            if isinstance(kind, type)
        }

    def read(self, name: str) -> Any:
        """A number, as Python's own type where there is one."""
        cell = self.numbers[name]
        return cell[0] if cell.dtype == np.uint64 else cell.item()

    def write(self, name: str, value: Any) -> bool:
        """Whether `name` is a number here. If so, the batch has already followed the assignment."""
        return name in self.numbers


class _RunningNumbers(Numbers):
    """The same, for methods that run as plain Python and must act as they do when compiled."""

    def read(self, name: str) -> Any:
        """A fraction is NumPy's, since Python's refuses division by zero and yields to float32."""
        cell = self.numbers[name]
        return cell[0] if cell.dtype.kind in "uf" else cell.item()

    def write(self, name: str, value: Any) -> bool:
        """Convert the value to its field's type, and store it."""
        kind = self.layout.fields.get(name, (0, None))[1]
        if fault := assignment_fault(name, kind, isinstance(value, float | np.floating)):
            raise refusal(place_of_assignment(), fault)
        if kind in (np.int64, np.uint64):
            self.numbers[name].view(np.uint64)[0] = int(value) % 2**64
        else:
            self.numbers[name][0] = value
        return True


def snapshot_of(memory: Memory, index: int) -> Any:
    """One copy. Its arrays are live views; its numbers are as of now."""
    return _build(memory, index, _blank_like(memory.template), _copy_numbers, Numbers)


def running_copy(memory: Memory, index: int) -> Any:
    """One copy, whose methods run as plain Python on the memory itself."""
    if index not in memory.running:
        root = _blank_like(memory.template)
        memory.running[index] = _build(memory, index, root, move_in, _RunningNumbers)
    return memory.running[index]


def move_template_in(memory: Memory) -> None:
    """Make the template itself a live view of the first copy."""
    _build(memory, 0, memory.template, move_in, Numbers)


def nth[K](first: K, index: int) -> K:
    """Another copy in the same batch, for compiled functions that step many.

    Parameters
    ----------
    first : Kernel
        The batch's first copy, which is what a compiled function gets for a batch.
    index : int
        The number of the copy. It is not checked.

    Returns
    -------
    Kernel
    """
    return running_copy(home_of(first).memory, index)  # type: ignore[arg-type]


def _build(
    memory: Memory,
    index: int,
    root: Kernel,
    settle: Callable[[Kernel, Numbers], None],
    home: type[Numbers],
) -> Kernel:
    """Point `root`'s arrays and inner kernels at one copy, and `settle` each kernel's numbers."""
    built: dict[str, Any] = {}

    def fill(kernel: Kernel, layout: Layout, prefix: str) -> Kernel:
        order = list(attributes_of(kernel))
        for name, kind in layout.kinds:
            path = prefix + name
            if path in memory.aliases:
                built[path] = built[memory.aliases[path]]
            elif isinstance(kind, Layout):  # a new object, since others may hold the old one
                built[path] = fill(_blank_like(vars(kernel)[name]), kind, f"{path}.")
            elif isinstance(kind, Array):
                built[path] = memory.field(path)[index]
                built[path].flags.writeable = kind.writable
            else:
                continue
            vars(kernel)[name] = built[path]
        settle(kernel, home(memory, index, layout, prefix, order))
        return kernel

    return fill(root, memory.layout, "")


def _blank_like(kernel: Kernel) -> Kernel:
    """A shallow copy, made without running any of the class's own code."""
    twin = object.__new__(type(kernel))
    vars(twin).update(attributes_of(kernel))
    return twin


def _copy_numbers(kernel: Kernel, home: Numbers) -> None:
    vars(kernel).update({name: home.read(name) for name in home.numbers})
