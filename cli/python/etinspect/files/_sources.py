"""Finds the files of one export, checks that they belong together, and copies them into a recording."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from etinspect import Error, report
from etinspect._terminal import say
from etinspect.files import _weights

PROGRAM = "model.pte"
ETRECORD = "model.etrecord"
WEIGHTS = "model.ptd"


@dataclass(frozen=True)
class Sources:
    program: Path
    # The report of `inspect program`.
    facts: dict[str, Any]
    etrecord: Path | None
    weights: tuple[Path, ...]

    def copies(self) -> dict[str, Path]:
        """Each file, by the name that it has in a recording."""
        files = {PROGRAM: self.program}
        if self.etrecord:
            files[ETRECORD] = self.etrecord
        if len(self.weights) == 1:
            return {**files, WEIGHTS: self.weights[0]}
        return files | {f"weights{number}.ptd": file for number, file in enumerate(self.weights, 1)}

    def copy_to(self, folder: Path) -> None:
        """Copies the files into `folder`. A link would not do, since the next export overwrites them."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, file in self.copies().items():
            try:
                shutil.copyfile(file, folder / name)
            except OSError as problem:
                raise Error(f"{file}: its copy cannot be written: {problem.strerror}") from None


def _check_is_plain_program(program: Path) -> None:
    """Refuses a bundled, compressed or encoded program, which `inspect` reads but the runtime does not."""
    with program.open("rb") as file:
        identifier = file.read(6)[4:]
    if identifier == b"BP":
        raise Error(f"{program}: is bundled with test cases; record the .pte that it was made from")
    if identifier != b"ET":
        raise Error(f"{program}: is compressed or encoded; record the .pte that it was made from")


def _check_etrecord(program: Path, etrecord: Path) -> None:
    for warning in report("program", "--etrecord", etrecord, "--", program)["warnings"]:
        if warning["code"] == "record-mismatch":
            raise Error(warning["message"])


def _etrecord_beside(program: Path) -> Path | None:
    for etrecord in (program.with_suffix(".etrecord"), program.with_name("etrecord.bin")):
        if etrecord.is_file():
            try:
                _check_etrecord(program, etrecord)
                return etrecord
            except Error as problem:
                say(f"{etrecord} is left out: {problem}")
    return None


def find(program: Path, etrecord: Path | None, weights: list[Path]) -> Sources:
    """Collects a program's files. An ETRecord or a .ptd that is not given is looked for beside the .pte."""
    if program.is_dir():
        raise Error(f"{program}: is a folder; name a .pte")
    facts = report("program", "--", program)
    _check_is_plain_program(program)
    if etrecord:
        _check_etrecord(program, etrecord)
    if facts["external_bytes"] and not weights:
        weights = _weights.beside(program, facts["external_bytes"])
    return Sources(program, facts, etrecord or _etrecord_beside(program), tuple(dict.fromkeys(weights)))
