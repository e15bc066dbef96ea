"""The folder that a recording is written to."""

import json
import shutil
from pathlib import Path
from typing import Any

from etinspect import Error

# Says how the recording was made, and marks the folder as one whose dumps may be replaced.
MANIFEST = "recording.json"
COLD = "cold"
OWN_FILES = ("[0-9]*.etdp", f"{COLD}/[0-9]*.etdp", "model.pte", "model.etrecord")


def check_replaceable(folder: Path) -> None:
    if (
        folder.exists()
        and not (folder / MANIFEST).is_file()
        and (not folder.is_dir() or any(folder.iterdir()))
    ):
        raise Error(f"{folder}: exists, and holds no earlier recording; name another folder with -o")


def add_sources(staged: Path, program: Path, record: Path | None) -> None:
    """They are copied, since the next export will overwrite the originals."""
    staged.mkdir()
    shutil.copyfile(program, staged / "model.pte")
    if record:
        shutil.copyfile(record, staged / "model.etrecord")


def publish(staged: Path, folder: Path, manifest: dict[str, Any]) -> None:
    """Replaces all of an earlier recording, whose dumps would else be pooled with these. Other files stay."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    for pattern in OWN_FILES:
        for old in folder.glob(pattern):
            old.unlink()
        for new in staged.glob(pattern):
            target = folder / new.relative_to(staged)
            target.parent.mkdir(exist_ok=True)
            shutil.move(new, target)
