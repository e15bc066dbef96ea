"""Messages and the progress bar, on standard error."""

import os
import sys


def printable(text: str) -> str:
    """Replaces control characters with "?", so that a name from a file cannot send escape codes."""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


def _draw(line: str) -> None:
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        print(f"\r{line:60}\r", end="", file=sys.stderr, flush=True)


def clear_progress() -> None:
    _draw("")


def show_progress(finished: int, processes: int, fraction: float) -> None:
    """`fraction` is how far the process after the `finished` ones has come."""
    done = (finished + fraction) / processes
    _draw(f"[{'#' * round(done * 24):24}] {done:4.0%}  process {finished + 1} of {processes}")


def say(message: str) -> None:
    clear_progress()
    print(f"etinspect-record: {printable(message)}", file=sys.stderr)
