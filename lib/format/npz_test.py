"""NumPy reads back what `inspect tensors --save` writes, and `inspect compare` what NumPy writes."""

import json
import os
import subprocess
import tempfile
import unittest

import numpy


def inspect(command, case, *more):
    folder = f"testdata/{case}"
    files = [
        f"{folder}/debug.etdp",
        "--etrecord",
        f"{folder}/model.etrecord",
        "--debug-buffer",
        f"{folder}/debug.bin",
    ]
    return json.loads(subprocess.check_output([os.environ["INSPECT"], command, *files, "--json", *more]))


class NpzTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = f"{folder.name}/values.npz"

    def test_a_channels_last_tensor_has_its_elements_in_place(self):
        inspect("tensors", "channels_last", "--save", self.path)
        with numpy.load(self.path) as saved:
            # The sum is contiguous and the result is channels-last.
            numpy.testing.assert_array_equal(saved["output_0"], numpy.maximum(saved["aten_add_tensor"], 0))

    def test_every_dtype_and_scalar_shape_survives(self):
        rows = inspect("tensors", "types", "--save", self.path)["rows"]
        with numpy.load(self.path) as saved:
            for row in rows:
                array = saved[row["name"]]
                self.assertEqual(
                    (str(array.dtype), list(array.shape), array.max()),
                    (row["dtype"], row["shape"], row["max"]),
                )

    def test_compressed_and_column_major_archives_are_read(self):
        with numpy.load("testdata/cnn/eager.npz") as eager:
            numpy.savez_compressed(self.path, **{name: numpy.asfortranarray(eager[name]) for name in eager})
        self.assertEqual(
            inspect("compare", "cnn", "--against", self.path)["rows"],
            inspect("compare", "cnn", "--against", "testdata/cnn/eager.npz")["rows"],
        )


unittest.main()
