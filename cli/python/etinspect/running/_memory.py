"""How much memory this process uses, and how much the machine has left. Only Linux with glibc says."""

import contextlib
import ctypes
import re
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Memory:
    """Both count only what was added since the `Meter` was made."""

    heap_bytes: int
    peak_rss_bytes: int


class _MallocTotals(ctypes.Structure):
    """glibc's `struct mallinfo2`, of which two fields matter."""

    _fields_ = (
        ("before", ctypes.c_size_t * 4),
        ("mapped_bytes", ctypes.c_size_t),
        ("between", ctypes.c_size_t * 2),
        ("allocated_bytes", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def _bytes_in(file: Path, key: str) -> int | None:
    """Of a line such as "VmRSS:  1234 kB"."""
    found = re.search(rf"^{key}:\s*(\d+) kB", file.read_text(errors="replace"), re.M)
    return int(found[1]) * 1024 if found else None


class Meter:
    STATUS = Path("/proc/self/status")

    def __init__(self) -> None:
        self._totals = getattr(ctypes.CDLL(None), "mallinfo2", None) if sys.platform == "linux" else None
        if self._totals is None:
            return
        self._totals.restype = _MallocTotals
        # This resets the peak. Where that is not allowed, the peak so far is hardly above the present use.
        with contextlib.suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
        self._rss_before = _bytes_in(self.STATUS, "VmRSS")
        self._heap_before = self._heap()

    def _heap(self) -> int:
        assert self._totals is not None
        totals = self._totals()
        return int(totals.allocated_bytes + totals.mapped_bytes)

    def read(self) -> Memory | None:
        if self._totals is None:
            return None
        heap, peak = self._heap() - self._heap_before, _bytes_in(self.STATUS, "VmHWM")
        # With another allocator preloaded, such as tcmalloc, glibc's totals never move.
        if heap <= 0 or peak is None or self._rss_before is None:
            return None
        return Memory(heap, max(0, peak - self._rss_before))


def available_bytes(root: Path = Path("/")) -> int | None:
    """The least of what the machine has free and a container's limit."""
    amounts = []
    with contextlib.suppress(OSError):
        amounts.append(_bytes_in(root / "proc/meminfo", "MemAvailable"))
    for limit in ("sys/fs/cgroup/memory.max", "sys/fs/cgroup/memory/memory.limit_in_bytes"):
        # Without a limit, the file is missing or says "max".
        with contextlib.suppress(OSError, ValueError):
            amounts.append(int((root / limit).read_text()))
    return min((each for each in amounts if each is not None), default=None)
