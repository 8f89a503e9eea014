"""The one error type for anything that a user can put right, and help in wording it."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from engine.base.text import spelled

# A drive with no disk in it, and a name with a wildcard that matched nothing.
_WINDOWS_MISSING = (21, 123)


class HuememoError(ValueError):
    """Bad input. The message says where, what was found, and what to do next."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` (a file, a step) before the message of any input or system error inside."""
    try:
        yield
    except HuememoError as error:
        raise HuememoError(f"{place}: {error}") from error
    except OSError as error:
        raise HuememoError(f"{place}: {explain(error)}") from error


def explain(error: OSError) -> str:
    """A system error as a sentence with advice, without its number or path."""
    if isinstance(error, FileNotFoundError) or getattr(error, "winerror", 0) in _WINDOWS_MISSING:
        return "no such file or folder. Check the name and the path."
    if isinstance(error, IsADirectoryError):
        return "this is a folder. Name a file."
    if isinstance(error, PermissionError):
        return "permission denied. Check its permissions, and that no other program has it open."
    if error.errno == errno.ENOSPC:
        return "the disk is full. Make room on it."
    if isinstance(error, NotADirectoryError | FileExistsError):
        return "a file stands where a folder is needed. Check the path."
    return f"{error.strerror or error}."


def system_message(error: OSError | MemoryError) -> str:
    """The whole message for a system error that ends a command or a request."""
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs and try again."
    return f"{error.filename or 'engine'}: {explain(error)}"


def suggest(given: object, valid: Iterable[str]) -> str:
    """A sentence that offers the valid word nearest to `given`, or else lists them all."""
    from difflib import get_close_matches

    words = list(valid)
    if nearest := get_close_matches(str(given).lower(), words, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Use one of: {', '.join(words)}."


def choose(name: str, given: object, valid: Iterable[str]) -> str:
    """The valid word that `given` spells in any letter case and with any separators."""
    words = list(valid)
    word = spelled(str(given), words)
    if word not in words:
        raise HuememoError(f"{name} is {given!r}, which is not known. {suggest(given, words)}")
    return word
