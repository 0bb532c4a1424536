"""Copies of a kernel that compiled code works on, and that follow assignments to the kernel."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from bandit_envs.core.kernels import views
from bandit_envs.core.kernels.entries import compiled
from bandit_envs.core.kernels.fingerprint import COMPILED_MEMBERS
from bandit_envs.core.kernels.kernel import Kernel, add_follower, move_out
from bandit_envs.core.kernels.layout import Array, Layout, kind_of
from bandit_envs.core.kernels.memory import Address, Memory
from bandit_envs.errors import InputError

K = TypeVar("K", bound=Kernel)


class Batch(Memory, Generic[K]):
    """Independent copies of a kernel. Running them never changes the kernel itself.

    A later assignment to the kernel reaches every copy. One that does not fit its field, such as
    an array of another shape, is refused.

    Parameters
    ----------
    template : Kernel
        What each copy starts as.
    count : int, default 1
        The number of copies.
    """

    template: K

    def __init__(self, template: K, count: int = 1) -> None:
        super().__init__(template, count)
        self._follow_template()

    @property
    def address(self) -> int:
        """What compiled code takes in place of the batch, and reads quicker."""
        return Address(self)

    def snapshot(self, index: int = 0) -> K:
        """One copy as a Python object.

        Parameters
        ----------
        index : int, default 0
            Which copy.

        Returns
        -------
        Kernel
            Its arrays are live views; its numbers are as of now.
        """
        return views.snapshot_of(self, range(self.count)[index])

    def bind(self, function: Callable[..., Any], *examples: object) -> Callable[..., Any]:
        """Compile a function whose first argument is this batch's first copy.

        Parameters
        ----------
        function : callable
            A function of a kernel, or a kernel's method.
        *examples
            Values of the types that the further arguments will have.

        Returns
        -------
        callable
            It takes the further arguments, and keeps the batch alive.
        """
        return functools.partial(compiled(function, self, *examples), self.address)

    def follow(self, kernel: Kernel, name: str, value: Any) -> None:
        """Take an assignment to the template, or to a kernel within it, into every copy."""
        for holder, layout, prefix in self._followed:
            if holder is not kernel:
                continue
            if name in layout.fields and self._fits(prefix + name, layout.fields[name][1], value):
                self.field(prefix + name)[:] = value
            elif name in layout.fields or self._would_be_used(layout, name, value):
                self._outgrown(prefix + name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for kernel, _, _ in self._followed:
            add_follower(kernel, self)

    def _follow_template(self) -> None:
        self._followed = list(_kernels(self.template, self.layout, ""))
        for kernel, _, _ in self._followed:
            add_follower(kernel, self)

    def _fits(self, path: str, kind: Any, value: Any) -> bool:
        given = kind_of(value)
        if isinstance(kind, Array):
            has_one_name = path not in (*self.aliases, *self.aliases.values())
            is_alike = isinstance(given, Array) and given.dtype == kind.dtype
            return has_one_name and is_alike and value.shape == self.field(path).shape[1:]
        return isinstance(kind, type) and isinstance(given, type) and np.can_cast(given, kind)

    def _would_be_used(self, layout: Layout, name: str, value: Any) -> bool:
        """Whether a new attribute hides one of the class's, which compiled code has built in."""
        return isinstance(getattr(layout.cls, name, None), COMPILED_MEMBERS)

    def _outgrown(self, path: str) -> None:
        raise InputError(
            f"This {type(self.template).__name__} is in play, so {path!r} can only take a value "
            "of the type and shape that __init__ gave it. Make a new one instead."
        )


class Renewable(Batch[K]):
    """A batch that any assignment to its kernel may outgrow. Its owner then calls `renewed`.

    Parameters
    ----------
    template : Kernel
        What each copy starts as.
    count : int, default 1
        The number of copies.

    Attributes
    ----------
    is_outgrown : bool
        Whether the template has changed in a way that the copies could not follow.
    """

    def __init__(self, template: K, count: int = 1) -> None:
        super().__init__(template, count)
        self._outgrown_paths: list[str] = []
        self.is_outgrown = False

    def renewed(self) -> "Renewable[K]":
        """A batch of the template as it is now, with the copies' state in all unchanged fields."""
        fresh = Renewable(self.template, self.count)
        changed = tuple(f"{path}." for path in self._outgrown_paths)
        for path in set(self.paths()) & set(fresh.paths()):
            if not f"{path}.".startswith(changed):
                fresh.field(path)[:] = self.field(path)
        return fresh

    def _outgrown(self, path: str) -> None:
        self._outgrown_paths.append(path)
        self.is_outgrown = True


class Residence(Batch[K]):
    """One copy of a kernel that *is* the kernel: its attributes read and write this memory.

    An assignment that does not fit makes them ordinary attributes again, and ends the residence.

    Parameters
    ----------
    kernel : Kernel
        Its arrays and inner kernels are replaced by live views.
    on_end : callable
        Called when the residence ends, so that its owner can stop using it.
    """

    def __init__(self, kernel: K, on_end: Callable[[], None]) -> None:
        Memory.__init__(self, kernel)
        views.move_template_in(self)
        self._follow_template()
        self._on_end = on_end

    def _fits(self, path: str, kind: Any, value: Any) -> bool:
        # To copy into the old array would also change it for whoever still holds it.
        return not isinstance(kind, Array) and super()._fits(path, kind, value)

    def _outgrown(self, path: str) -> None:
        for kernel, _, _ in self._followed:
            move_out(kernel)
        self._followed = []
        self._on_end()


def _kernels(kernel: Kernel, layout: Layout, prefix: str) -> Iterator[tuple[Kernel, Layout, str]]:
    yield kernel, layout, prefix
    for name, kind in layout.kinds:
        if isinstance(kind, Layout):
            yield from _kernels(vars(kernel)[name], kind, f"{prefix}{name}.")
