"""Measures this process's memory, and how much more the machine or container can give.

This works only on Linux, and `Meter` also needs glibc 2.33 or later. Elsewhere the results are None.
"""

import contextlib
import ctypes
import re
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Memory:
    """How much the heap and the peak resident set size have grown since the `Meter` was made."""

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
    """Reads a line such as "VmRSS:  1234 kB" from a file in /proc, as bytes. None if the key is missing."""
    found = re.search(rf"^{key}:\s*(\d+) kB", file.read_text(errors="replace"), re.M)
    return int(found[1]) * 1024 if found else None


class Meter:
    STATUS = Path("/proc/self/status")

    def __init__(self) -> None:
        self._totals = getattr(ctypes.CDLL(None), "mallinfo2", None) if sys.platform == "linux" else None
        if self._totals is None:
            return
        self._totals.restype = _MallocTotals
        # Writing 5 resets the kernel's peak RSS (VmHWM) to the current RSS. If the write is not allowed, the
        # error is small: the process has only just started, so its peak is hardly above its current RSS.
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


def _container_room(folder: Path, limit_file: str, usage_file: str, stat_prefix: str) -> int | None:
    """A cgroup's memory limit less its current use. None if it has no limit."""
    try:
        limit = int((folder / limit_file).read_text())
    except (OSError, ValueError):
        # Without a limit, the file is missing or says "max".
        return None
    used = 0
    with contextlib.suppress(OSError, ValueError):
        used = int((folder / usage_file).read_text())
        # The use includes the page cache, such as the .pte that was just copied. The kernel frees that on
        # demand, so it counts as available, as it does in MemAvailable.
        stat = (folder / "memory.stat").read_text()
        used -= sum(map(int, re.findall(rf"^{stat_prefix}(?:in)?active_file (\d+)$", stat, re.M)))
    return max(0, limit - max(0, used))


def available_bytes(root: Path = Path("/")) -> int | None:
    """What the machine has available, or what is left of a container's limit if that is less."""
    cgroup = root / "sys/fs/cgroup"
    # The files of cgroup v2, and then those of v1.
    amounts = [
        _container_room(cgroup, "memory.max", "memory.current", ""),
        _container_room(cgroup / "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    ]
    with contextlib.suppress(OSError):
        amounts.append(_bytes_in(root / "proc/meminfo", "MemAvailable"))
    return min((each for each in amounts if each is not None), default=None)
