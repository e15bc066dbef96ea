"""Chooses the values to tap: those in the user's modules that can be logged and change no result.

A tap makes a value inside an XNNPACK partition an output, so that the runtime logs it. See _taps.py.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from etinspect import Error, report
from etinspect.values import _taps
from etinspect.values._taps import Tap

# Each trial loads and runs the program once.
MOST_TRIALS = 48
NAMES_SHOWN = 8


@dataclass(frozen=True)
class _Node:
    name: str
    module: str
    is_quantization: bool

    def is_within(self, module: str) -> bool:
        return f"{self.module}.".startswith(f"{module}.")


class Nodes:
    """What an ETRecord says of the nodes behind taps. Without one, it knows none."""

    def __init__(self, etrecord: Path | None) -> None:
        self._by_handle: dict[tuple[str, int | None], list[_Node]] = {}
        self._by_instruction: dict[tuple[str, int], list[_Node]] = {}
        for row in report("graph", "--", etrecord)["rows"] if etrecord else []:
            node = _Node(row["name"], row["module"] or "", row["op"].startswith("quantized_decomposed."))
            self._by_handle.setdefault((row["method"], row["debug_handle"]), []).append(node)
            for instruction in row["instructions"]:
                self._by_instruction.setdefault((row["method"], instruction), []).append(node)

    def _of_handle(self, tap: Tap) -> list[_Node]:
        return [] if tap.value.handle is None else self._by_handle.get((tap.method, tap.value.handle), [])

    def check_modules(self, modules: Sequence[str]) -> None:
        nodes = [node for group in self._by_handle.values() for node in group]
        if modules and not nodes:
            raise Error("--module needs the program's ETRecord; give it with --etrecord")
        for module in modules:
            if not any(node.is_within(module) for node in nodes):
                known = dict.fromkeys(node.module.partition(".")[0] for node in nodes if node.module)
                raise Error(f"has no module '{module}'; its outermost ones are {_first_few(list(known))}")

    def may_be_within(self, tap: Tap, modules: Sequence[str]) -> bool:
        """Whether the tap may be in one of `modules`. Without a handle, any node of its partition counts."""
        nodes = self._of_handle(tap) or self._by_instruction.get((tap.method, tap.instructions[0]), [])
        return any(node.is_within(module) for node in nodes for module in modules)

    def name(self, tap: Tap) -> str:
        # Quantize and dequantize nodes share the handle of the operator beside them.
        nodes = sorted(self._of_handle(tap), key=lambda node: node.is_quantization)
        if not nodes:
            return f"node {tap.value.node} of instruction {tap.instructions[0]} in {tap.method}"
        return f"{nodes[0].name} in {nodes[0].module}" if nodes[0].module else nodes[0].name


def _first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more


def wanted_taps(
    program: _taps.Program, methods: Sequence[str], nodes: Nodes, modules: Sequence[str]
) -> list[Tap]:
    """The taps in `modules`, or all taps. Unusable ones are included, so that messages can name them."""
    if program.is_rewritten():
        raise Error("is tapped already; name the program that it was made from")
    nodes.check_modules(modules)
    taps = [tap for method in methods for tap in program.possible_taps(method)]
    return [tap for tap in taps if not modules or nodes.may_be_within(tap, modules)]


def usable(taps: Sequence[Tap]) -> list[Tap]:
    return [tap for tap in taps if not tap.obstacle]


def mark_unsafe(taps: Sequence[Tap], keeps_results: Callable[[list[Tap]], bool]) -> list[Tap]:
    """Finds by bisection which taps change the results, and marks them. Together they are known to.

    A tap stops XNNPACK from fusing the nodes on either side of it, and two kernels may round unlike one.
    """
    kept: list[Tap] = []
    obstacles: dict[Tap, str] = {}
    trials = 0

    def settle(group: list[Tap], is_known_to_fail: bool = False) -> bool:
        nonlocal trials
        if not is_known_to_fail and trials < MOST_TRIALS:
            trials += 1
            if keeps_results(kept + group):
                kept.extend(group)
                return True
        if len(group) > 1 and trials < MOST_TRIALS:
            half = len(group) // 2
            settle(group[half:], is_known_to_fail=settle(group[:half]))
        elif trials < MOST_TRIALS:
            obstacles.update(dict.fromkeys(group, "tapping changes the program's results"))
        else:
            obstacles.update(dict.fromkeys(group, f"{MOST_TRIALS} trials did not show that tapping is safe"))
        return False

    settle(usable(taps), is_known_to_fail=True)
    return [replace(tap, obstacle=obstacles.get(tap, tap.obstacle)) for tap in taps]


def omissions(taps: Sequence[Tap], nodes: Nodes) -> list[str]:
    """A sentence for each reason why some were left out."""
    names: dict[str, list[str]] = {}
    for tap in taps:
        if tap.obstacle:
            names.setdefault(tap.obstacle, []).append(nodes.name(tap))
    return [f"not logged, since {obstacle}: {_first_few(each)}" for obstacle, each in names.items()]
