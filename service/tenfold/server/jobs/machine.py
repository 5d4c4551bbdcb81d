"""What the container has, which may be less than the machine."""

from pathlib import Path

import joblib
import psutil

MEMORY_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def cores() -> int:
    """joblib honours CPU affinity and the quota of either cgroup version."""
    return int(joblib.cpu_count())


def memory_bytes() -> int:
    limits = [path.read_text().strip() for path in MEMORY_LIMITS if path.exists()]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())])
