"""What a runner counts for Prometheus."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric

from tenfold.server.store import Job

DURATIONS = (0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3_600, 21_600)


class Telemetry:
    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        self._fits = Counter("tenfold_fits", "Models fitted for this runner.", registry=registry)
        self._fit_seconds = Counter("tenfold_fit_seconds", "Time that workers spent fitting.", registry=registry)
        self._jobs = Histogram(
            "tenfold_job_seconds",
            "Time from accepting a job to its end, for jobs that succeeded or failed on this runner.",
            ["kind", "status"],
            buckets=DURATIONS,
            registry=registry,
        )

    def count_fits(self, fits: int, seconds: float) -> None:
        self._fits.inc(fits)
        self._fit_seconds.inc(seconds)

    def count_job(self, job: Job) -> None:
        if job.finished_at:
            self._jobs.labels(job.kind, job.status).observe((job.finished_at - job.created_at).total_seconds())

    def collect(self) -> Iterable[Metric]:
        return self._registry.collect()
