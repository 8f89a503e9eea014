"""The `engine` command: one parser, and one place where errors become exit statuses.

Each command's module adds its own parser and imports the engine only once it is chosen.
"""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from engine.base.errors import HuememoError, system_message
from engine.base.text import printable
from engine.base.version import __version__
from engine.cli.parsing import Parser
from engine.cli.progress import explain_compiling

# In the order of `--help`. Each adds the command of its own name, or else several others.
_MODULES = ("learn", "match", "run", "watch", "quantize", "step", "show", "pack", "export")
_OTHER_MODULES = ("library", "install")

_EXAMPLES = """\
examples:
  engine learn before.png after.png -o look.huememo
  engine run look.huememo photos/ -o graded/
  engine run skin portrait.jpg
  engine quantize sprite.png --k 16

`engine COMMAND --help` tells more. Exit status: 0 all done, 1 some file failed, 2 wrong call.
"""


def console() -> int:
    """`main` in a process of its own, which may be tuned for a quick start and end."""
    # The engine has its own threads. Idle BLAS threads would spin on their cores at start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Loading numba makes many objects, and no garbage.
    statuses: list[int] = []
    atexit.register(_end_at_once, statuses)  # The first to be registered is the last to be called.
    statuses.append(main())
    return statuses[0]


def _end_at_once(statuses: list[int]) -> None:
    """All is cleaned up by now, and taking Python's modules apart would only cost time."""
    for status in statuses:
        with suppress(OSError, ValueError, AttributeError):  # Python's own exit deals with that.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. Returns 0 when all is done, 1 when a file failed, 2 for a wrong call."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = build_parser(*(sys.argv[1:] if arguments is None else arguments)[:1])
    parser.set_defaults(owns_process=arguments is None)
    call = parser.parse_args(arguments)
    if "handler" not in call:
        parser.print_help()
        return 2
    explain_compiling()
    try:
        return int(call.handler(call))
    except HuememoError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return _fail("Stopped.", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (OSError, MemoryError) as error:
        return _fail(system_message(error), 1)


def build_parser(first_word: str = "") -> argparse.ArgumentParser:
    """For all commands, or only for the one that a call begins with, which starts it sooner."""
    parser = Parser(
        prog="engine",
        description="Huememo learns an edit from one picture and repeats it on others.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"Huememo {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in [first_word] if first_word in _MODULES else (*_MODULES, *_OTHER_MODULES):
        import_module(f"engine.cli.{name}").add_commands(commands)
    return parser


def _fail(message: str, status: int) -> int:
    print(printable(message), file=sys.stderr)
    return status
