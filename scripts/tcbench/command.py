"""What every script does the same way: errors, exit statuses and output files."""

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn


class InputError(Exception):
    """A bad file or flag, or a missing dependency. The message names the cause."""


def printable(text: str) -> str:
    """`text` without the characters that a terminal would obey, or XML refuse."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def write_output(path: Path, content: str | bytes) -> None:
    """Writes all of `content`, to the standard output if `path` is "-"."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if str(path) == "-":
            with contextlib.suppress(BrokenPipeError):  # `| head` must not change the verdict.
                _write_to_stdout(data)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _write_to_stdout(data: bytes) -> None:
    left = memoryview(data)
    while left:
        left = left[os.write(sys.stdout.fileno(), left) :]


def run_script(main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except InputError as error:
        print(f"{Path(sys.argv[0]).name}: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
