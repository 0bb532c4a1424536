"""The errors that mean "the caller's mistake"; the command line shows them without a traceback."""

import difflib
import importlib.util
from collections.abc import Iterable


class InputError(ValueError):
    """A setting, option, action or file that cannot be used. The message names the cause."""


class UnexpectedKeywordError(InputError, TypeError):
    """A setting or option that does not exist. It is also Python's usual error for that."""


class MissingExtraError(ImportError):
    """A feature needs an optional part of the installation."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest right one."""
    choices = list(choices)
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(choices if len(choices) <= 40 else [*choices[:40], "..."])
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed or 'none'}.")


def unexpected_keyword(kind: str, name: str, choices: Iterable[str], taker: str) -> InputError:
    """The same for a keyword, with Python's own words too: libraries such as TorchRL look for them."""
    python_words = f"{taker} got an unexpected keyword argument {name!r}"
    return UnexpectedKeywordError(f"{unknown(kind, name, choices)} ({python_words})")


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Raise unless `module`, which the extra installs, can be imported."""
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(
            f"{purpose} needs the {extra!r} extra: in the project's folder, "
            f'run pip install ".[{extra}]"'
        )


def listed(names: list[str]) -> str:
    """Names as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
