"""Which files in a folder the recorder wrote, and so may replace.

recording.json lists them, each with its SHA-256. A file that was changed since is the user's.
"""

import hashlib
import itertools
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from etinspect import Error

MANIFEST = "recording.json"
COLD = "cold"
SCHEMA = 1
RECORDER = "etinspect-record"
# Before there was a schema, the recorder wrote exactly these keys, and no list of files.
KEYS_BEFORE_SCHEMA = {"program", "executorch", "machine", "threads", "inputs", "prompt_chunks"}


@dataclass
class Earlier:
    """The files of earlier recordings. Each list has its dumps first."""

    # Known to be the recorder's.
    files: list[Path] = field(default_factory=list)
    # The files of a recording that has no list of files. Only their names suggest that the recorder wrote
    # them, so they are moved, not deleted.
    unlisted: list[Path] = field(default_factory=list)
    manifests: list[Path] = field(default_factory=list)


def digest(path: Path) -> str:
    sha = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            sha.update(block)
    return sha.hexdigest()


def _own_manifest(folder: Path) -> dict[str, Any] | None:
    """The folder's recording.json. None if there is none, or if another tool wrote it."""
    path = folder / MANIFEST
    if not path.is_file():
        return None
    try:
        manifest = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(manifest, dict):
        return None
    lists_files = (
        manifest.get("recorder") == RECORDER
        and manifest.get("schema") == SCHEMA
        and isinstance(manifest.get("files"), dict)
    )
    return manifest if lists_files or manifest.keys() == KEYS_BEFORE_SCHEMA else None


def _listed_files(folder: Path, digests: dict[str, object]) -> list[Path]:
    def is_unchanged(name: str) -> bool:
        path = folder / name
        # Neither ".." nor a link may lead to a file somewhere else.
        is_inside = not Path(name).is_absolute() and path.resolve() == folder.resolve() / name
        return is_inside and path.is_file() and digest(path) == digests[name]

    names = sorted(digests, key=lambda name: not name.endswith(".etdp"))
    return [folder / name for name in names if "\0" not in name and is_unchanged(name)]


def _unlisted_files(folder: Path, needs_etrecord_name: bool) -> list[Path]:
    """Guesses the files of an early version of the recorder, which did not list them.

    That version numbered its dumps from 1 without a gap. Either all of them or none have a dump of the same
    name in cold/.
    """
    first = min(folder.glob("*1.etdp"), key=lambda path: (path.stem.lstrip("0") != "1", path), default=None)
    dumps: list[Path] = []
    if first and first.stem.lstrip("0") == "1":
        places = [folder, folder / COLD] if (folder / COLD / first.name).is_file() else [folder]
        for number in itertools.count(1):
            twins = [place / f"{number:0{len(first.stem)}}.etdp" for place in places]
            if not all(each.is_file() for each in twins):
                break
            dumps += twins
    program, etrecord = folder / "model.pte", folder / "model.etrecord"
    files = [*dumps, program] if program.is_file() else dumps
    if etrecord.is_file():
        # That version copied the ETRecord after the .pte and before it wrote its first dump. An ETRecord with
        # another modification time is the user's, and is moved only if its name is needed.
        written = [each.stat().st_mtime_ns for each in (program, etrecord, *dumps[:1]) if each.is_file()]
        if needs_etrecord_name or (len(written) == 3 and written == sorted(written)):
            files.append(etrecord)
    return files


def _parts(output: Path) -> list[Path]:
    """The builds of a pair or the points of a sweep. One that the user renamed is no longer a part."""
    folders = sorted(each for each in output.iterdir() if each.is_dir()) if output.is_dir() else []
    return [each for each in folders if (_own_manifest(each) or {}).get("part") == each.name]


def earlier_recordings(output: Path, folders: list[Path], wanted: set[Path]) -> Earlier:
    """What must make way for a recording in `output`, with dumps in `folders` and the files `wanted`.

    Raises if one of these folders is someone else's.
    """
    parts = _parts(output)
    earlier = Earlier()
    for folder in dict.fromkeys([output, *folders, *parts]):
        if os.path.lexists(folder) and not folder.is_dir():
            raise Error(f"{folder}: exists, and is no folder; name another with -o")
        if manifest := _own_manifest(folder):
            earlier.manifests.append(folder / MANIFEST)
            if "files" in manifest:
                earlier.files += _listed_files(folder, manifest["files"])
            else:
                earlier.unlisted += _unlisted_files(folder, folder / "model.etrecord" in wanted)
        elif os.path.lexists(folder / MANIFEST):
            raise Error(
                f"{folder / MANIFEST}: was not written by this recorder, so the folder is left alone; "
                "name another with -o"
            )
        elif folder in folders and folder.is_dir() and not (folder == output and parts):
            if any(not each.name.startswith(".") for each in folder.iterdir()):
                raise Error(f"{folder}: exists, and holds no earlier recording; name another folder with -o")
    return earlier
