"""Decides how many processes the comparison of two builds gets.

The recorder asks the gate after some processes, and doubles them while it has no clear answer. Each look is a
chance for noise to fail an unchanged build, so stopping at the first failure would add up those chances.
Before the last look, a failure therefore ends the recording only if it also holds at a far higher threshold.
A narrower one is tried again on more processes, and only the verdict on all of them stands.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from etinspect import Error, report

Answer = Literal["pass", "fail", "undecided", "unusable"]
# What the gate answers for the dumps so far, at a threshold such as 0.02.
Gate = Callable[[float], Answer]

# A look is a number of processes after which the gate is asked. The last is the maximum.
PAIRED_LOOKS = (5, 10, 20)
SEPARATE_LOOKS = (7, 14, 28)
DEFAULT_THRESHOLD = 0.02


def percent(share: float) -> str:
    return f"{share * 100:.6g}%"


def clear_failure_threshold(threshold: float) -> float:
    return max(2 * threshold, threshold + 0.02)


def is_settled(gate: Gate, threshold: float) -> bool:
    """Whether to stop before the last look."""
    answer = gate(threshold)
    if answer == "fail":
        return gate(clear_failure_threshold(threshold)) == "fail"
    return answer != "undecided"


def gate_of(base: Path, new: Path) -> Gate:
    def answer(threshold: float) -> Answer:
        try:
            document = report("diff", "--fail-above", percent(threshold), "--top", 1, "--", base, new)
        except Error:
            # More processes would not make the builds comparable. The user's own diff will say why.
            return "unusable"
        if document["pass"] is None:
            return "undecided"
        return "pass" if document["pass"] else "fail"

    return answer
