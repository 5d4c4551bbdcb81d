"""The cores and memory that this process may use, which in a container are less than the machine's."""

import ctypes
import platform
from functools import cache
from pathlib import Path

import psutil

OWN_CGROUPS, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cores() -> int:
    """joblib honours CPU affinity and the quota of either cgroup version."""
    import joblib  # It imports NumPy, and the server listens before that.

    return int(joblib.cpu_count())


def memory_bytes() -> int:
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _limited_cgroups())])


def free_bytes() -> int:
    """What can still be allocated before the kernel kills something."""
    return min([psutil.virtual_memory().available, *(limit - _used(folder) for limit, folder in _limited_cgroups())])


def reuse_freed_memory() -> None:
    """glibc returns large blocks to the system at once, and paging them in again costs more than reading an upload."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max, arena_max = -1, -4, -8
        for option, value in ((trim_threshold, 256 << 20), (mmap_max, 0), (arena_max, 1)):
            ctypes.CDLL(None).mallopt(option, value)


@cache
def _limited_cgroups() -> list[tuple[int, Path]]:
    """The limit and folder of this process's cgroup and of each above it that has a limit, in version 1 or 2."""
    files = []
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, own = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers):
            path = Path(own.lstrip("/"))
            files += [CGROUP_ROOT / controllers / folder / name for folder in (path, *path.parents)]
    limits = [(file.read_text().strip(), file.parent) for file in files if file.exists()]
    total = psutil.virtual_memory().total
    return [(int(limit), folder) for limit, folder in limits if limit.isdigit() and int(limit) < total]


def _used(folder: Path) -> int:
    """Anonymous and shared memory. The page cache does not count, since the kernel can drop it."""
    usage = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return sum(int(usage[name]) for name in (("anon", "shmem") if "anon" in usage else ("total_rss", "total_shmem")))
