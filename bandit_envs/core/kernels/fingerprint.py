"""Digests of loaded code and all that it refers to.

Numba takes globals as constants, and its cache notices edits to one file only. Naming compiled code
by these digests makes any change to a function, a constant or a table lead to a fresh compilation.
"""

import dis
import enum
import hashlib
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

import numpy as np

from bandit_envs.core.kernels.marks import is_helper, options_of
from bandit_envs.core.kernels.origins import is_library_module, is_our_module, is_users, module_of

_QUICK_BYTES = 2**16  # a larger table takes too long to compare at every step
_MISSING = sentinel("_MISSING")


def fingerprint(*values: object) -> str:
    """A digest that is the same in every process.

    Parameters
    ----------
    *values
        Numbers, strings, tuples, arrays and functions. A function counts with all the functions
        and constants that it refers to. Most other objects count by their type's name alone.

    Returns
    -------
    str
        Twenty hexadecimal digits.
    """
    return Survey(*values).digest


def class_fingerprint(cls: type) -> str:
    """A digest of a class's methods and numbers, inherited ones included."""
    return survey_of(cls).digest


class Readings:
    """Where some values were read from, so that a change to any of them can be noticed."""

    def __init__(self) -> None:
        self._readers: list[Callable[[], object]] = []
        self._values: list[object] = []
        self._tables: list[tuple[np.ndarray, bytes]] = []

    def take(self, reader: Callable[[], object]) -> Any:
        """What `reader` returns now."""
        self._readers.append(reader)
        self._values.append(reader())
        return self._values[-1]

    def take_contents(self, table: np.ndarray) -> None:
        """Remember what an array holds, since it can change in place."""
        self._tables.append((table, table.tobytes()))

    def still_hold(self) -> bool:
        """Whether everything would read the same again."""
        for table, contents in self._tables:
            if table.tobytes() != contents:
                return False
        return all(map(operator.is_, map(operator.call, self._readers), self._values, strict=True))


class Survey:
    """One walk through some values, and through all that their code refers to.

    Parameters
    ----------
    *values
        As for `fingerprint`.
    classes : iterable of type
        The classes whose methods and numbers an attribute's name in the code may mean.
    members : iterable of str
        Members of those classes to include, even if no code names them.

    Attributes
    ----------
    digest : str
        The fingerprint of all that was found.
    has_users_code : bool
        Whether any function or class among it comes from outside this project.
    quick : Readings
        What was read from a user's modules and classes, less the contents of large tables.
    """

    def __init__(
        self, *values: object, classes: Iterable[type] = (), members: Iterable[str] = ()
    ) -> None:
        self._classes = tuple(classes)
        # Members that no compiled code names may be plain Python, whose imports should stay lazy.
        self._loads_imports = not members
        self.has_users_code = any(map(is_users, self._classes))
        self.quick, self._others = Readings(), Readings()
        self._seen: set[object] = set()
        words = [*self._describe(values, False), *self._describe_members(members)]
        self.digest = hashlib.sha256("\0".join(words).encode(errors="replace")).hexdigest()[:20]

    def is_current(self) -> bool:
        """Whether nothing that was found has changed since."""
        return self.quick.still_hold() and self._others.still_hold()

    def _describe(self, value: Any, in_users_code: bool) -> Iterator[str]:
        if isinstance(value, enum.Enum):
            yield from self._describe((type(value), value.name, value.value), in_users_code)
        elif isinstance(value, _SPELT_OUT):
            yield repr(value)
        elif isinstance(value, tuple):
            yield f"({len(value)}{getattr(value, '_fields', '')}"
            for item in value:
                yield from self._describe(item, in_users_code)
        elif isinstance(value, frozenset):
            yield repr(sorted(map(repr, value)))
        elif isinstance(value, np.ndarray):
            if in_users_code:
                (self.quick if value.nbytes <= _QUICK_BYTES else self._others).take_contents(value)
            yield f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        elif isinstance(value, CodeType):
            parts = value.co_code, value.co_consts, value.co_names, value.co_varnames
            yield from self._describe((*parts, value.co_exceptiontable), in_users_code)
            if in_users_code:  # its compiled code holds error messages that name its lines
                yield repr((value.co_filename, value.co_firstlineno, value.co_linetable))
        elif isinstance(value, FunctionType):
            yield from self._describe_function(value)
        elif isinstance(value, type):
            yield from self._describe_class(value)
        elif callable(value) and hasattr(value, "__wrapped__"):  # such as Numba's dispatchers
            yield from self._describe(value.__wrapped__, in_users_code)
        elif type(value).__module__.startswith("numba.core.types"):
            yield str(value)
        else:
            yield f"{type(value).__name__} {getattr(value, '__name__', '')}"

    def _describe_class(self, cls: type) -> Iterator[str]:
        yield f"{cls.__module__}.{cls.__qualname__}"
        if issubclass(cls, enum.Enum):
            members = tuple((name, member.value) for name, member in cls.__members__.items())
            yield from self._describe(members, False)
        elif issubclass(cls, tuple):
            yield repr((getattr(cls, "_fields", None), getattr(cls, "_field_defaults", None)))

    def _describe_function(self, function: FunctionType) -> Iterator[str]:
        module = module_of(function)
        yield f"{module}.{function.__qualname__}"
        if function in self._seen or is_library_module(module):  # a version stands for a library
            return
        self._seen.add(function)
        users = is_users(function)
        self.has_users_code |= users
        readings = self.quick if users else self._others
        if users:  # a notebook's autoreload replaces these in place
            readings.take(partial(getattr, function, "__code__"))
            if function.__defaults__:
                readings.take(partial(getattr, function, "__defaults__"))
        marks = repr((is_helper(function), options_of(function)))
        yield from self._describe((function.__code__, function.__defaults__, marks), users)

        global_names, attributes = _names_in(function.__code__, users)
        values = [readings.take(partial(_contents, cell)) for cell in function.__closure__ or ()]
        values += self._look_up(function.__globals__, global_names)
        modules = set()
        for value in values:  # grows, to follow `module.name`
            yield from self._describe(value, users)
            is_module = isinstance(value, ModuleType) and not is_library_module(value.__name__)
            if is_module and value not in modules:
                modules.add(value)
                values += self._look_up(vars(value), attributes)
        yield from self._describe_members(attributes)

    def _look_up(self, namespace: dict[str, Any], names: Iterable[str]) -> list[Any]:
        is_ours = is_our_module(namespace.get("__name__") or "")
        readings = self._others if is_ours else self.quick
        present = [name for name in names if name in namespace]
        if self._loads_imports and not is_ours:
            # Python would load a lazy import on first use, but Numba does not.
            for name in present:
                if isinstance(namespace[name], LazyImportType):
                    namespace[name] = namespace[name].resolve()
        return [readings.take(partial(namespace.get, name)) for name in present]

    def _describe_members(self, names: Iterable[str]) -> Iterator[str]:
        for name in names:
            if name in self._seen or name.startswith("__"):
                continue
            self._seen.add(name)
            for cls in self._classes:
                if isinstance(getattr(cls, name, None), COMPILED_MEMBERS):
                    readings = self.quick if is_users(cls) else self._others
                    yield f"{cls.__qualname__}.{name}"
                    member = readings.take(partial(getattr, cls, name, None))
                    yield from self._describe(member, is_users(cls))


#: The kinds of class attribute that compiled code can use.
COMPILED_MEMBERS = (FunctionType, int, float, np.number, np.bool_)
_SPELT_OUT = (str, bytes, int, float, complex, slice, range, np.generic, np.dtype, type(None))
_SURVEYS: dict[object, Survey] = {}


def survey_of(subject: FunctionType | type) -> Survey:
    """The current survey of one function or class, which is only made again after a change."""
    members = tuple(dir(subject)) if isinstance(subject, type) else ()
    survey = _SURVEYS.get((subject, members))
    if survey is None or not survey.is_current():
        classes = [subject] if isinstance(subject, type) else []
        survey = _SURVEYS[subject, members] = Survey(subject, classes=classes, members=members)
    return survey


def _contents(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # the enclosing function has not yet assigned it
        return _MISSING


def _names_in(code: CodeType, exactly: bool) -> tuple[list[str], list[str]]:
    """The globals and the attributes that code names.

    Telling them apart is slow. It matters in a user's script, where a global such as `steps` may
    change all the time and have nothing to do with `self.steps`.
    """
    global_names, attributes = list(code.co_names), list(code.co_names)
    if exactly:
        steps = list(dis.get_instructions(code))
        global_names = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
        attributes = [step.argval for step in steps if step.opname == "LOAD_ATTR"]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner_globals, inner_attributes = _names_in(constant, exactly)
            global_names += inner_globals
            attributes += inner_attributes
    return list(dict.fromkeys(global_names)), list(dict.fromkeys(attributes))
