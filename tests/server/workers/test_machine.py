import psutil
import pytest

from tenfold.server.workers import machine

VERSION_1 = {
    "memory.limit_in_bytes": "1000000",
    "memory.stat": "rss 1\ntotal_rss 300000\ntotal_shmem 100000\ntotal_cache 9",
}
VERSION_2 = {"memory.max": "1000000\n", "memory.stat": "anon 300000\nfile 500000\nshmem 100000\n"}


@pytest.fixture
def cgroup(tmp_path, monkeypatch):
    def set_up(own, folder, files):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (tmp_path / folder / name).write_text(text)
        (tmp_path / "own").write_text(own)
        machine._limited_cgroups.cache_clear()

    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    yield set_up
    machine._limited_cgroups.cache_clear()


@pytest.mark.parametrize(
    ("own", "folder", "files"),
    [
        ("0::/", ".", VERSION_2),
        ("0::/system.slice/tenfold.service", "system.slice/tenfold.service", VERSION_2),
        ("0::/pod/container", "pod", VERSION_2),
        ("5:cpu:/other\n4:memory:/mine\n0::/", "memory/mine", VERSION_1),
        ("4:memory:/docker/abc", "memory", VERSION_1),
    ],
)
def test_memory_follows_the_limit_of_the_processs_own_cgroup_or_one_above(cgroup, own, folder, files):
    cgroup(own, folder, files)
    assert (machine.memory_bytes(), machine.free_bytes()) == (1_000_000, 600_000)


def test_without_a_limit_memory_is_the_machines(cgroup):
    cgroup("0::/", ".", {"memory.max": "max"})
    assert machine.memory_bytes() == psutil.virtual_memory().total
