from contextlib import nullcontext

import pytest

from benchmarks import faults
from tests.services import postgres_database


@pytest.fixture(scope="module")
def expected(client):
    return faults.undisturbed(client, 10)


@pytest.mark.parametrize("database", [nullcontext, postgres_database], ids=["sqlite", "postgresql"])
def test_no_job_is_lost_or_changed_when_processes_are_killed(expected, database):
    with database() as url:
        report = faults.disturb(10, lambda: expected, kills=5, database_url=url)
    assert (report.jobs, set(report.kills)) == (10, set(faults.VICTIMS))
    assert report.kills_under_load
    assert report.faults == dict.fromkeys(report.faults, 0)
