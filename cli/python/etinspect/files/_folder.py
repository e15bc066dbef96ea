"""Builds a recording in a temporary folder, and then moves all of it into the output, or none of it."""

import contextlib
import filecmp
import itertools
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from etinspect import Error, _signals
from etinspect._terminal import say
from etinspect.files import _ownership
from etinspect.files._ownership import MANIFEST

# The name of a recording's folder inside the output, such as "base". A single recording's is "".
Part = str
# Each file of a recording by its path inside the output, and where its content is, if it exists yet.
Contents = Mapping[Path, Path | None]


def _make_way(output: Path, parts: list[Part], contents: Contents) -> tuple[_ownership.Earlier, set[Path]]:
    """Returns the earlier recordings' files, and those of `contents` that are in `output` already.

    Raises if a file of the user's has a name that the new recording needs, and other content.
    """
    earlier = _ownership.earlier_recordings(
        output, [output / part for part in parts], {output / name for name in contents}
    )
    replaced = {*earlier.files, *earlier.unlisted}
    present = set()
    for name, source in contents.items():
        target = output / name
        if os.path.lexists(target) and target not in replaced:
            if not (source and target.is_file() and filecmp.cmp(source, target, shallow=False)):
                raise Error(
                    f"{target}: is not as the recorder wrote it, and the new recording needs its name; "
                    "move it, or name another folder with -o"
                )
            present.add(name)
    return earlier, present


def check_replaceable(output: Path, parts: list[Part], contents: Contents) -> None:
    """Raises now, before any time is spent on recording, if `publish` would refuse the output later."""
    _make_way(output, parts, contents)


@contextlib.contextmanager
def workspace(output: Path) -> Iterator[Path]:
    """A hidden folder on the output's file system, from which files can be renamed into the output."""
    home = next(each for each in (output.absolute(), *output.absolute().parents) if os.path.lexists(each))
    folder = None
    try:
        with _signals.deferred():
            try:
                folder = Path(tempfile.mkdtemp(prefix=".etinspect-", dir=home))
            except OSError as problem:
                raise Error(f"{output}: cannot be written: {problem.strerror}") from None
        yield folder
    finally:
        with _signals.deferred():
            if folder:
                shutil.rmtree(folder, ignore_errors=True)


def _files_in(folder: Path) -> list[Path]:
    return sorted(each.relative_to(folder) for each in folder.rglob("*") if each.is_file())


def _flush(path: Path) -> None:
    """Writes the file to disk. Some file systems report a full disk only then."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _manifest_text(manifest: dict[str, Any]) -> str:
    """The JSON of a recording.json, with a line for each key, call and file, so that it diffs well."""

    def spelled(key: str, value: Any) -> str:  # noqa: ANN401
        if key == "requests":
            requests = ("[" + ",\n     ".join(map(json.dumps, calls)) + "]" for calls in value)
            return "[\n    " + ",\n    ".join(requests) + "\n  ]"
        return json.dumps(value, indent=2).replace("\n", "\n  ") if key == "files" else json.dumps(value)

    lines = (f"  {json.dumps(key)}: {spelled(key, value)}" for key, value in manifest.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _write_manifest(
    folder: Path, part: Part, description: dict[str, Any], program_digest: str | None
) -> None:
    files = {name.as_posix(): _ownership.digest(folder / name) for name in _files_in(folder)}
    manifest = {"schema": _ownership.SCHEMA, "recorder": _ownership.RECORDER, **description}
    if part:
        manifest["part"] = part
    if digest := files.get("model.pte", program_digest):
        manifest["program_sha256"] = digest
    (folder / MANIFEST).write_text(_manifest_text({**manifest, "files": files}), encoding="utf-8")
    for name in (*files, MANIFEST):
        _flush(folder / name)


@contextlib.contextmanager
def described(staged: Path, descriptions: Mapping[Part, dict[str, Any]]) -> Iterator[None]:
    """Gives each unfinished recording a temporary recording.json, so that `inspect` can read it."""
    for part, description in descriptions.items():
        (staged / part / MANIFEST).write_text(json.dumps({"schema": _ownership.SCHEMA, **description}))
    yield
    for part in descriptions:
        (staged / part / MANIFEST).unlink()


def _rename_all(moves: list[tuple[Path, Path]]) -> None:
    """Renames each (source, target) pair. If one rename fails, those before it are undone."""
    with contextlib.ExitStack() as undo:
        for source, target in moves:
            for folder in reversed([each for each in target.parents if not each.exists()]):
                folder.mkdir()
                undo.callback(folder.rmdir)
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()


def _moves_aside(earlier: _ownership.Earlier) -> list[tuple[Path, Path]]:
    """The renames that move an earlier recording's unlisted files into a new previous/ folder."""
    moves = []
    for folder in (manifest.parent for manifest in earlier.manifests):
        names = (
            folder / ("previous" if number == 1 else f"previous{number}") for number in itertools.count(1)
        )
        aside = next(each for each in names if not os.path.lexists(each))
        files = [each for each in earlier.unlisted if each.parent in (folder, folder / _ownership.COLD)]
        moves += [(each, aside / each.relative_to(folder)) for each in files]
    return moves


def _say_what_stayed(folder: Path, written: set[Path]) -> None:
    patterns = ("*.etdp*", "*.etdump*", "*.etrecord", "*.pte", f"{_ownership.COLD}/*.etdp*")
    others = sorted({each for pattern in patterns for each in folder.glob(pattern)} - written)
    if others:
        names = ", ".join(each.relative_to(folder).as_posix() for each in others)
        say(f"{folder} also holds files of your own, which inspect will read with the recording: {names}")


def publish(staged: Path, output: Path, descriptions: Mapping[Part, dict[str, Any]]) -> None:
    """Moves `staged`, a folder in the workspace, to `output`, with a recording.json in each part.

    All of an earlier recording goes, since its dumps would be pooled with the new ones. Other files stay.
    """
    contents = {name: staged / name for name in _files_in(staged)}
    earlier, present = _make_way(output, list(descriptions), contents)
    for part, description in descriptions.items():
        program = Path(part, "model.pte")
        program_digest = _ownership.digest(staged / program) if program in present else None
        for name in present:
            if name.parent == Path(part):
                (staged / name).unlink()
        _write_manifest(staged / part, part, description, program_digest)

    # Each recording.json moves in first, and the dumps last. If the process is killed half way, no dump is
    # left beside the recording.json or the .pte of another recording.
    names = sorted(_files_in(staged), key=lambda name: (name.name != MANIFEST, name.suffix == ".etdp"))
    aside = _moves_aside(earlier)
    dropped = [*earlier.files, *earlier.manifests]
    moves = [
        *aside,
        *((each, staged.with_name(f"dropped{number}")) for number, each in enumerate(dropped)),
        *((staged / name, output / name) for name in names),
    ]
    with _signals.deferred():
        _rename_all(moves if output.exists() else [(staged, output)])
        for folder in sorted({each.parent for each in (*dropped, *earlier.unlisted)}, reverse=True):
            with contextlib.suppress(OSError):
                folder.rmdir()

    for folder in dict.fromkeys(
        target.parent for _, target in aside if target.parent.name != _ownership.COLD
    ):
        say(f"the earlier recording did not list its files, so they were not deleted, but moved to {folder}")
    for part in descriptions:
        _say_what_stayed(output / part, {output / name for name in contents})
