"""What the recorder may replace in a folder, and that it publishes a recording whole or not at all."""

import contextlib
import hashlib
import io
import json
import os
import signal
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from etinspect import Error, _signals
from etinspect.files import _folder
from etinspect.running import _runtime

BEFORE_SCHEMA = json.dumps(
    {
        "program": "m.pte",
        "executorch": "1.6.0",
        "machine": "Linux",
        "threads": 1,
        "inputs": None,
        "prompt_chunks": [],
    }
)


def write(folder, files):
    """Each file is written a second after the one before it."""
    for second, (name, text) in enumerate(files.items()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        os.utime(folder / name, (second, second))


def read(folder):
    return {
        each.relative_to(folder).as_posix(): each.read_text() for each in folder.rglob("*") if each.is_file()
    }


class FolderTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.home = Path(folder.name)
        self.output = self.home / "runs/out"

    def publish(self, files, parts=("",)):
        """Returns what the recorder said."""
        with _folder.workspace(self.output) as workspace, contextlib.redirect_stderr(io.StringIO()) as said:
            write(workspace / "recording", files)
            _folder.publish(workspace / "recording", self.output, {part: {"threads": 1} for part in parts})
        return said.getvalue()

    def files(self):
        return {name: text for name, text in read(self.output).items() if not name.endswith("recording.json")}

    def assert_refused(self, saying, files, parts=("",)):
        before = read(self.home)
        with self.assertRaisesRegex(Error, saying):
            _folder.check_replaceable(self.output, list(parts), dict.fromkeys(map(Path, files)))
        with self.assertRaisesRegex(Error, saying):
            self.publish(files, parts)
        self.assertEqual(read(self.home), before)

    def test_the_manifest_lists_each_file(self):
        self.publish({"model.pte": "program", "cold/1.etdp": "cold"})
        manifest = json.loads((self.output / "recording.json").read_text())
        self.assertEqual((manifest["schema"], manifest["threads"]), (1, 1))
        self.assertEqual(list(manifest["files"]), ["cold/1.etdp", "model.pte"])
        self.assertEqual(manifest["program_sha256"], hashlib.sha256(b"program").hexdigest())
        self.assertEqual(os.listdir(self.home), ["runs"])

    def test_all_of_the_old_recording_goes_and_nothing_else(self):
        self.publish({"1.etdp": "old", "2.etdp": "old", "cold/1.etdp": "old", "model.pte": "old"})
        own = {"3.etdp": "phone", "cold/7.etdp": "phone", "model.etrecord": "mine", "notes.txt": "on battery"}
        write(self.output, own)
        said = self.publish({"1.etdp": "new", "model.pte": "new"})
        self.assertEqual(self.files(), {"1.etdp": "new", "model.pte": "new", **own})
        self.assertIn("3.etdp, cold/7.etdp, model.etrecord", said)

    def test_a_file_that_was_changed_is_the_users(self):
        self.publish({"1.etdp": "old", "2.etdp": "old"})
        write(self.output, {"2.etdp": "own"})
        self.assert_refused("2.etdp: is not as the recorder wrote it", {"1.etdp": "new", "2.etdp": "new"})
        self.publish({"1.etdp": "new"})
        self.assertEqual(self.files(), {"1.etdp": "new", "2.etdp": "own"})

    def test_the_users_own_copy_of_a_source_stays_the_users(self):
        self.publish({"1.etdp": "first"})
        write(self.output, {"model.etrecord": "exported here"})
        self.publish({"1.etdp": "second", "model.etrecord": "exported here"})
        self.publish({"1.etdp": "third"})
        self.assertEqual(self.files(), {"1.etdp": "third", "model.etrecord": "exported here"})

    def test_someone_elses_manifest_keeps_the_folder(self):
        newer = '{"schema": 2, "recorder": "etinspect-record", "files": {}}'
        for text in ('{"schema": 1, "threads": 1}', '{"title": "Interview"}', "[]", '{"cut', "", newer):
            with self.subTest(text):
                write(self.output, {"recording.json": text})
                self.assert_refused("recording.json: was not written by this recorder", {"1.etdp": "new"})
                self.assert_refused("was not written by this", {"base/1.etdp": "new"}, ["base"])

    def test_a_manifest_cannot_claim_a_file_elsewhere(self):
        write(self.home, {"runs/thesis.txt": "years", "runs/out/.keep": ""})
        (self.output / "link").symlink_to(self.home / "runs")
        names = ("../thesis.txt", "link/thesis.txt", str(self.home / "runs/thesis.txt"))
        files = dict.fromkeys(names, hashlib.sha256(b"years").hexdigest())
        manifest = {"schema": 1, "recorder": "etinspect-record", "files": files}
        write(self.output, {"recording.json": json.dumps(manifest)})
        self.publish({"1.etdp": "new"})
        self.assertEqual((self.home / "runs/thesis.txt").read_text(), "years")

    def test_a_sweep_or_a_pair_is_replaced_as_a_whole(self):
        self.publish(
            {"size-1/1.etdp": "a", "size-2/cold/1.etdp": "b", "size-3/1.etdp": "c"},
            ["size-1", "size-2", "size-3"],
        )
        (self.output / "size-3").rename(self.output / "kept")
        self.publish({"base/1.etdp": "d", "new/1.etdp": "e"}, ["base", "new"])
        self.assertEqual(sorted(os.listdir(self.output)), ["base", "kept", "new"])
        self.publish({"1.etdp": "f"})
        self.assertEqual(self.files(), {"1.etdp": "f", "kept/1.etdp": "c"})

    def test_a_recording_without_a_list_is_moved_and_not_deleted(self):
        old = {"model.pte": "old", "model.etrecord": "old", "cold/1.etdp": "old", "1.etdp": "old"}
        own = {"2.etdp": "phone", "2026-01.etdp": "phone", "cold/7.etdp": "phone", "previous": "a note"}
        write(self.output, {**old, "recording.json": BEFORE_SCHEMA, **own})
        said = self.publish({"1.etdp": "new", "model.pte": "new"})
        moved = {f"previous2/{name}": text for name, text in old.items()}
        self.assertEqual(self.files(), {"1.etdp": "new", "model.pte": "new", **own, **moved})
        self.assertIn(f"moved to {self.output / 'previous2'}", said)

    def test_an_etrecord_that_was_added_to_such_a_recording_stays(self):
        dumps = {f"{number:02}.etdp": "old" for number in range(1, 12)}
        write(
            self.output,
            {"model.pte": "old", **dumps, "recording.json": BEFORE_SCHEMA, "model.etrecord": "mine"},
        )
        self.publish({"1.etdp": "new"})
        self.assertEqual(
            sorted(os.listdir(self.output)), ["1.etdp", "model.etrecord", "previous", "recording.json"]
        )

    def test_a_failure_at_any_step_leaves_the_old_recording(self):
        self.publish({"base/1.etdp": "old", "new/1.etdp": "old"}, ["base", "new"])
        before, rename = read(self.home), Path.rename
        # Four files go, and five come.
        for failing in range(9):
            steps = iter(range(100))

            def full_disk(source, target, steps=steps, failing=failing):
                if next(steps) == failing:
                    raise OSError(28, "No space left on device")
                return rename(source, target)

            with self.subTest(failing), mock.patch.object(Path, "rename", full_disk):
                with self.assertRaises(OSError):
                    self.publish(
                        {"base/1.etdp": "new", "base/cold/1.etdp": "new", "new/1.etdp": "new"},
                        ["base", "new"],
                    )
                self.assertEqual(read(self.home), before)
                self.assertFalse((self.output / "base/cold").exists())

    def test_a_signal_waits_until_all_is_published(self):
        self.publish({"1.etdp": "old", "model.pte": "old"})
        rename = Path.rename

        def interrupted(source, target):
            signal.raise_signal(signal.SIGTERM)
            return rename(source, target)

        with (
            mock.patch.object(Path, "rename", interrupted),
            self.assertRaises(_signals.Stopped),
            _signals.raising(),
        ):
            self.publish({"1.etdp": "new", "model.pte": "new"})
        self.assertEqual(self.files(), {"1.etdp": "new", "model.pte": "new"})

    def test_an_output_that_cannot_be_made_is_refused_at_the_start(self):
        write(self.home, {"runs": "a file"})
        with self.assertRaisesRegex(Error, "out: cannot be written"), _folder.workspace(self.output):
            self.fail("the recording began")

    def test_a_dump_that_was_cut_is_noticed(self):
        whole, path = Path("testdata/programs/cnn_xnnpack/run.etdp").read_bytes(), self.home / "1.etdp"
        path.write_bytes(whole)
        _runtime.check_dump_is_whole(path)
        for length in (0, 2, 4096, len(whole) - 1):
            path.write_bytes(whole[:length])
            with self.assertRaisesRegex(Error, f"cut short after {length} bytes"):
                _runtime.check_dump_is_whole(path)


unittest.main()
