"""Holds one platform's build to another's answers on the recordings in testdata/.

same_answers.py write ANSWERS inspect
same_answers.py check ANSWERS wine inspect.exe
"""

import difflib
import gzip
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTDATA = Path(__file__).absolute().parent.parent / "testdata"
# These go through log, exp or erfc, whose last digit depends on the C library. The rest may not differ.
ROUNDED = re.compile(r'("(?:snr|snr_capped|snr_drop|level|kl|p_value)":)(-?\d[\d.e+-]*)')


def cases_with(pattern: str) -> list[str]:
    return sorted({path.parent.relative_to(TESTDATA).as_posix() for path in TESTDATA.rglob(pattern)})


def json_commands() -> Iterator[list[str]]:
    for release in sorted(TESTDATA.glob("released/*.ndjson.gz")):
        for line in gzip.decompress(release.read_bytes()).splitlines():
            yield json.loads(line)["arguments"]
    for case in cases_with("run.etdp*"):
        yield [case]
        yield ["advise", case]
    for case in cases_with("model.pte"):
        yield ["program", case]
        yield ["size", case, "--by", "module"]
        yield ["memory", "--pte", f"{case}/model.pte", "--by", "tensor"]
    for case in cases_with("eager.npz"):
        values = [f"{case}/debug.etdp", f"{case}/model.etrecord", "--debug-buffer", f"{case}/debug.bin"]
        yield ["tensors", *values]
        yield ["compare", *values, "--against", f"{case}/eager.npz"]
    yield [
        "tokens",
        "programs/llama_8da4w/chat.etdp.gz",
        "programs/llama_8da4w/model.pte",
        "--tokens",
        "127,13",
    ]
    yield ["diff", "cnn/repeats", "cnn_slower/repeats", "--fail-above", "5%"]
    yield ["odd_names", "--filter", "层"]


def run(program: list[str], arguments: list[str], folder: Path = TESTDATA, stdin: bytes = b"") -> str:
    done = subprocess.run([*program, *arguments], cwd=folder, input=stdin, capture_output=True)
    return f"status {done.returncode}\n{done.stdout.decode()}"


def answers_through_the_system(program: list[str]) -> dict[str, str]:
    """What depends on the system's handling of streams and names."""
    dump = TESTDATA / "cnn/run.etdp"
    answers = {"binary standard input": run(program, ["-", "--json"], stdin=dump.read_bytes())}
    is_windows = os.name == "nt" or program[-1].endswith(".exe")
    answers["the null device"] = run(program, [str(dump), "-o", "NUL" if is_windows else "/dev/null"])
    # Elsewhere the shell expands a wildcard.
    matches = [f"cnn/repeats/{path.name}" for path in sorted(TESTDATA.glob("cnn/repeats/0?.etdp"))]
    answers["a wildcard"] = run(
        program, ["runs", *(["cnn/repeats/0?.etdp"] if is_windows else matches), "--json"]
    )
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "größe")
        folder.mkdir()
        shutil.copy(dump, folder / "层.etdp")
        for attempt in ("first", "second"):
            status = run(program, ["größe", "--json", "-o", "größe/层.json"], folder.parent)
            written = {path.name: path.read_bytes().decode() for path in folder.glob("*.json*")}
            answers[f"the {attempt} report into a folder with a UTF-8 name"] = f"{status}{written}"
    return answers


def all_answers(program: list[str]) -> dict[str, str]:
    commands = [[*arguments, "--json"] for arguments in json_commands()]
    commands += [
        ["odd_names", "--format", form] for form in ("table", "csv", "markdown", "trace", "folded", "html")
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outputs = pool.map(lambda arguments: run(program, arguments), commands)
    return dict(zip(map(" ".join, commands), outputs, strict=True)) | answers_through_the_system(program)


def is_same(first: str, second: str) -> bool:
    numbers = zip(ROUNDED.findall(first), ROUNDED.findall(second), strict=True)
    return ROUNDED.sub(r"\1", first) == ROUNDED.sub(r"\1", second) and all(
        math.isclose(float(one), float(other), rel_tol=1e-12, abs_tol=1e-12)
        for (_, one), (_, other) in numbers
    )


def main() -> int:
    mode, file, *program = sys.argv[1:]
    answers = all_answers(program)
    if mode == "write":
        Path(file).write_text(json.dumps(answers))
        # Builds that refused everything would agree too.
        refused = [command for command, answer in answers.items() if answer.startswith("status 2")]
        print(f"{len(answers)} answers, of which {len(refused)} are refusals")
        return int(len(refused) > len(answers) // 10)
    expected = json.loads(Path(file).read_text())
    different = [command for command in expected if not is_same(answers[command], expected[command])]
    for command in different:
        pieces = (each[command].replace(",", ",\n").split("\n") for each in (expected, answers))
        lines = list(difflib.unified_diff(next(pieces), next(pieces), n=1, lineterm=""))[2:10]
        print("\n  ".join(map(ascii, [command, *lines])))
    exact = sum(answers[command] == answer for command, answer in expected.items())
    print(f"{len(expected) - len(different)} of {len(expected)} answers are the same, {exact} byte for byte")
    return int(bool(different))


if __name__ == "__main__":
    sys.exit(main())
