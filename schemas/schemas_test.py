"""Real output fits the JSON Schemas, and holds no field that they do not describe."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from glob import glob
from pathlib import Path

import jsonschema


def linked(case, dump="run"):
    return [f"testdata/{case}/{dump}.etdp", "--etrecord", f"testdata/{case}/model.etrecord"]


def values(case):
    return [*linked(case, "debug"), "--debug-buffer", f"testdata/{case}/debug.bin"]


def closed(schema):
    """The published schemas allow fields that later releases add. Today's output must need none."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    return (
        {"additionalProperties": False, **result} if "properties" in schema and "type" in schema else result
    )


def validator(name):
    schema = json.loads(Path(f"schemas/{name}.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(closed(schema))


SIDES = ["--base", *glob("testdata/cnn/repeats/*"), "--new", *glob("testdata/cnn_slower/repeats/*")]
TRACE = "testdata/compile/chromium_events.json"
PROGRAMS = [f"testdata/programs/{case}" for case in ("llama_8da4w", "external", "two_methods")]
REPORTS = {
    "events": [
        *(linked(case) for case in ("npu", "cnn_xnnpack", "dynamic", "fails_midway", "two_methods")),
        [*linked("npu"), "--samples", "--stacks"],
        [*linked("npu"), "--columns", "name,self"],
        ["testdata/mlp/cycles.etdp", "--tick-unit", "cycles"],
    ],
    "rollup": [
        *([*linked("cnn_xnnpack"), "--by", key] for key in ("op", "module", "source", "backend")),
        [*linked("npu"), "--by", "module", "--samples", "--backend-unit", "DemoNpuBackend=cycles"],
    ],
    "work": [[*linked(case), "--by", "work", "--samples"] for case in ("cnn_xnnpack", "npu")],
    "advise": [["advise", "testdata/programs/whisper"], ["advise", "testdata/programs/convnext"]],
    "tokens": [
        ["tokens", "testdata/programs/llama_8da4w/run.etdp.gz"],
        ["tokens", "testdata/requests/multimodal"],
    ],
    "diff-programs": [["diff", "testdata/programs/cnn_xnnpack/model.pte", "testdata/mlp/model.pte"]],
    "trend": [["trend", "testdata/trend/history.ndjson"], ["trend", "testdata/requests/multimodal"]],
    "trend-by-part": [["trend", "testdata/trend/history.ndjson", "--by", "work"]],
    "runs": [["runs", *linked("fails_midway")]],
    "load": [["load", *linked("npu")]],
    "memory": [
        ["memory", "testdata/mlp/allocations.etdp", *more] for more in ([], ["testdata/mlp/model.pte"])
    ],
    "memory-by-tensor": [["memory", folder, "--by", "tensor"] for folder in PROGRAMS],
    "memory-by-module": [["memory", folder, "--by", "module"] for folder in PROGRAMS],
    "program": [["program", folder] for folder in PROGRAMS],
    "program-by-op": [["program", folder, "--by", "op"] for folder in PROGRAMS],
    "size": [["size", folder, "--by", key] for folder in PROGRAMS for key in ("module", "weight")],
    "graph": [
        ["graph", f"testdata/{case}/model.etrecord", "--stacks"] for case in ("transformer_xnnpack", "loop")
    ],
    "diff": [
        ["diff", *SIDES, "--samples"],
        ["diff", "testdata/cnn/repeats/01.etdp", *linked("cnn"), "--exact", "--fail-above", "5%"],
    ],
    "check": [["check", "testdata/programs/cnn_xnnpack", "--budget", "docs/budget.json"]],
    "tensors": [["tensors", *values("nan"), "--stacks"], ["tensors", "testdata/types/debug.etdp"]],
    "compare": [
        ["compare", *values("types"), "--atol", "0"],
        ["compare", *values("cnn_xnnpack_int8"), "--against", "testdata/cnn/eager.npz"],
    ],
    "compile": [["compile", TRACE]],
    "compile-by-name": [["compile", TRACE, "--by", "name"]],
}


class SchemasTest(unittest.TestCase):
    def test_every_report_fits_its_schema(self):
        self.assertEqual(
            {Path(path).name.split(".")[0] for path in glob("schemas/*.json")},
            {*REPORTS, "budget", "recording", "history"},
        )
        for name, commands in REPORTS.items():
            for arguments in commands:
                with self.subTest(arguments=arguments):
                    document = json.loads(
                        subprocess.run(
                            [os.environ["INSPECT"], *arguments, "--json"], capture_output=True
                        ).stdout
                    )
                    self.assertTrue(document["rows"])
                    validator(name).validate(document)

    def test_recordings_fit_their_schema_and_bad_calls_do_not(self):
        recording = validator("recording")
        paths = list(Path("testdata/requests").glob("*/recording.json"))
        self.assertTrue(paths)
        for path in paths:
            recording.validate(json.loads(path.read_text()))
        for call in ({"phase": "decode"}, {"method": "forward", "count": 0}):
            self.assertFalse(recording.is_valid({"schema": 1, "requests": [[call]]}))

    def test_histories_fit_their_schema(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "history.ndjson")
            operands = [
                "testdata/trend/history.ndjson",
                "testdata/requests/multimodal",
                "testdata/programs/convnext",
            ]
            subprocess.run(
                [os.environ["INSPECT"], "trend", *operands, "--save", path], check=True, capture_output=True
            )
            lines = path.read_text(encoding="utf-8").splitlines()
        self.assertEqual(len(lines), 9)
        for line in lines:
            validator("history").validate(json.loads(line))

    def test_budgets_fit_their_schema_and_typos_do_not(self):
        budget = validator("budget")
        budget.validate(json.loads(re.sub(r"//.*", "", Path("docs/budget.json").read_text())))
        written = subprocess.check_output(
            [
                os.environ["INSPECT"],
                "check",
                *linked("unlike_methods"),
                "--write-budget",
                "/dev/stdout",
                "-o",
                "/dev/null",
            ]
        )
        budget.validate(json.loads(written))
        self.assertFalse(budget.is_valid({"rules": [{"latency": "p50", "maximum": "1ms"}]}))
        self.assertFalse(budget.is_valid({"rules": [{"latency": "p50", "op": "x", "max": "1ms"}]}))


unittest.main()
