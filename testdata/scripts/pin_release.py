"""Stores what a release answers, for cli/released_test.py to hold later releases to.

Usage, from testdata/: python3 scripts/pin_release.py INSPECT NAME
"""

import gzip
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def linked(case: str, dump: str = "run") -> list[str]:
    return [f"{case}/{dump}.etdp", "--etrecord", f"{case}/model.etrecord"]


def values(case: str) -> list[str]:
    return [*linked(case, "debug"), "--debug-buffer", f"{case}/debug.bin"]


def side(name: str, case: str) -> list[str]:
    dumps = (f"{case}/repeats/0{number}.etdp" for number in range(1, 6))
    return [f"--{name}", *dumps, f"--{name}-etrecord", f"{case}/model.etrecord"]


def command_lines() -> Iterator[list[str]]:
    cases = ["mlp", "cnn", "cnn_xnnpack", "npu", "loop", "branch", "dynamic", "odd_names", "unlike_methods"]
    for case in [*cases, "fails_midway", "v0_4_cnn_xnnpack"]:
        yield linked(case)
        yield [f"{case}/run.etdp"]
        yield ["runs", *linked(case)]
        yield ["load", *linked(case)]
        yield ["graph", f"{case}/model.etrecord"]
    for key in ("op", "module", "class", "source", "backend", "kind", "name", "shape"):
        for case in ("cnn", "cnn_xnnpack", "npu"):
            yield [*linked(case), "--by", key]
    yield [*linked("cnn"), "--fold", "--depth", "2", "--samples"]
    yield [
        *linked("npu"),
        "--strict",
        "--warmup",
        "1",
        "--samples",
        "--stacks",
        "--unit",
        "us",
        "--tag",
        "a=b",
    ]
    yield [*linked("cnn"), "--sort", "self", "--top", "3", "--filter", "^(?!OPER).*(conv|relu)"]
    yield [*linked("cnn"), "--phase", "a=:2", "--phase", "b=2:", "--columns", "name,phase,avg"]
    yield ["mlp/cycles.etdp", "--frequency", "250MHz"]
    yield ["memory", "mlp/allocations.etdp"]
    yield ["diff", *side("base", "cnn"), *side("new", "cnn_slower"), "--warmup", "1", "--fail-above", "5%"]
    yield ["diff", *side("base", "cnn"), *side("new", "cnn_slower"), "--by", "module", "--samples"]
    yield ["diff", "cnn/run.etdp", "cnn_slower/run.etdp", "--exact", "--fail-above", "5%"]
    for budget in sorted(Path("released").glob("*.budget.json")):
        yield ["check", *linked("cnn_xnnpack"), "--warmup", "1", "--budget", str(budget)]
    for case in ("nan", "types", "cnn_xnnpack"):
        yield ["tensors", *values(case), "--fail-on-nan"]
    yield ["compare", *values("mlp"), "--atol", "1e-4"]
    yield ["compare", *values("cnn_xnnpack_int8"), "--against", "cnn/eager.npz", "--stacks"]
    yield ["compile", "compile/chromium_events.json"]
    yield ["compile", "compile/torch_trace.log.gz", "--by", "name"]


def answer(program: str, arguments: list[str]) -> dict[str, object]:
    report = subprocess.run([program, *arguments, "--json"], capture_output=True, text=True)
    table = subprocess.run([program, *arguments, "--format", "csv"], capture_output=True, text=True)
    return {
        "arguments": arguments,
        "status": report.returncode,
        "json": json.loads(report.stdout),
        "csv_header": table.stdout.splitlines()[0],
    }


def main() -> None:
    program, name = sys.argv[1:]
    lines = "".join(json.dumps(answer(program, arguments)) + "\n" for arguments in command_lines())
    Path(f"released/{name}.ndjson.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))


if __name__ == "__main__":
    main()
