"""Copies of a kernel that compiled code works on, and that follow assignments to the kernel."""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bandit_envs.core.kernels import views
from bandit_envs.core.kernels.entries import compiled
from bandit_envs.core.kernels.fingerprint import COMPILED_MEMBERS
from bandit_envs.core.kernels.kernel import Kernel, followers_of, move_out
from bandit_envs.core.kernels.layout import Array, Layout, kind_of
from bandit_envs.core.kernels.memory import Address, Memory


class Batch[K: Kernel](Memory):
    """Independent copies of a kernel. Running them never changes the kernel itself.

    A later assignment to the kernel reaches every copy, if it fits the field.

    Parameters
    ----------
    template : Kernel
        What each copy starts as.
    count : int, default 1
        The number of copies.

    Attributes
    ----------
    is_outgrown : bool
        Whether an assignment did not fit, such as an array of another shape. The batch's owner
        should then replace it by `renewed()`.
    """

    template: K

    def __init__(self, template: K, count: int = 1) -> None:
        super().__init__(template, count)
        self.is_outgrown = False
        self._outgrown_paths: set[str] = set()
        self.follow_template()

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

    def renewed(self) -> Batch[K]:
        """A batch of the kernel as it is now, whose copies keep their state in all other fields."""
        fresh = Batch(self.template, self.count)
        changed = tuple(f"{path}." for path in self._outgrown_paths)
        for path in set(self.paths()) & set(fresh.paths()):
            if not f"{path}.".startswith(changed):
                fresh.field(path)[:] = self.field(path)
        return fresh

    def follow(self, kernel: Kernel, name: str, value: Any) -> None:
        """Take an assignment to the template, or to a kernel within it, into every copy."""
        for holder, layout, prefix in list(_kernels(self.template, self.layout)):
            if holder is not kernel:
                continue
            path = prefix + name
            if name in layout.fields and self._fits(path, layout.fields[name][1], value):
                self.field(path)[:] = value
            elif name in layout.fields or _hides_member(layout.cls, name):
                self._outgrow(path)

    def follow_template(self) -> None:
        """Be told of assignments to the template, and to the kernels that it now holds."""
        for kernel, _, _ in _kernels(self.template, self.layout):
            followers_of(kernel).add(self)

    def __getstate__(self) -> dict[str, Any]:
        # Listed now, since an unpickled template may still be empty when its batch is restored.
        followed = [kernel for kernel, _, _ in _kernels(self.template, self.layout)]
        return super().__getstate__() | {"followed": followed}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for kernel in state.pop("followed"):
            followers_of(kernel).add(self)
        super().__setstate__(state)

    def _fits(self, path: str, kind: Any, value: Any) -> bool:
        given = kind_of(value)
        if isinstance(kind, Array):
            has_one_name = path not in (*self.aliases, *self.aliases.values())
            is_alike = isinstance(given, Array) and given.dtype == kind.dtype
            return has_one_name and is_alike and value.shape == self.field(path).shape[1:]
        return isinstance(kind, type) and isinstance(given, type) and np.can_cast(given, kind)

    def _outgrow(self, path: str) -> None:
        self._outgrown_paths.add(path)
        self.is_outgrown = True


class Residence[K: Kernel](Batch[K]):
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
        super().__init__(kernel)
        self._on_end = on_end
        views.move_template_in(self)
        for batch in list(followers_of(kernel)):
            batch.follow_template()

    def _fits(self, path: str, kind: Any, value: Any) -> bool:
        if isinstance(kind, Array):  # a copy into the old one would reach whoever still holds it
            return value is operator.attrgetter(path)(self.template)  # as after `+=`
        return super()._fits(path, kind, value)

    def _outgrow(self, path: str) -> None:
        super()._outgrow(path)
        for kernel, _, _ in _kernels(self.template, self.layout):
            followers_of(kernel).discard(self)
            move_out(kernel)
        self._on_end()


def _hides_member(cls: type, name: str) -> bool:
    """Whether an attribute hides one of the class's, which compiled code has built in."""
    return isinstance(getattr(cls, name, None), COMPILED_MEMBERS)


def _kernels(
    kernel: Kernel, layout: Layout, prefix: str = ""
) -> Iterator[tuple[Kernel, Layout, str]]:
    yield kernel, layout, prefix
    for name, kind in layout.kinds:
        if isinstance(kind, Layout) and isinstance(vars(kernel).get(name), Kernel):
            yield from _kernels(vars(kernel)[name], kind, f"{prefix}{name}.")
