"""Segments and the search for weak ones beside their peers. Tenfold's time is the whole HTTP round trip."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from fairlearn.metrics import MetricFrame, selection_rate
from sklearn import metrics as sk
from sliceline.slicefinder import Slicefinder

from benchmarks.harness import Timing, compare, print_timings
from benchmarks.metrics_speed import parquet, scored, upload
from tests.servers import Server, serve

ROWS = 100_000
ROUNDS, ROUNDS_TIMED = 200, 4
PEER_METRICS = {
    "accuracy": sk.accuracy_score,
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "selection_rate": selection_rate,
}


def segments(server: Server) -> Iterator[Timing]:
    truth, scores = scored(ROWS)
    predicted, segment = (scores >= 0.5).astype(np.int64), np.random.default_rng(1).integers(20, size=ROWS)

    def theirs() -> Any:
        return MetricFrame(
            metrics=PEER_METRICS,
            y_true=truth,
            y_pred=predicted,
            sensitive_features=segment,
            n_boot=ROUNDS_TIMED,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        ).by_group

    def agree(ours: dict[str, Any], frame: Any) -> None:
        figures = [[each["metrics"][name]["value"] for name in frame] for each in ours["segments"]]
        np.testing.assert_allclose(figures, frame.to_numpy(), rtol=1e-12)

    ours = upload(server, parquet(y_true=truth, y_score=scores, segment=segment), {"by": ["segment"]})
    peer = f"fairlearn, 4 metrics, {ROUNDS} bootstrap rounds (scaled from {ROUNDS_TIMED})"
    work = "100,000 rows in 20 segments, all default metrics with intervals"
    timing = compare(work, ours, peer, theirs, agree=agree, target=500, repeats=3)
    # It computes the figures once on the rows themselves, and once in each round.
    yield replace(timing, peer_seconds=timing.peer_seconds * (ROUNDS + 1) / (ROUNDS_TIMED + 1))


def search(server: Server) -> Iterator[Timing]:
    rng, (truth, scores) = np.random.default_rng(2), scored(ROWS)
    columns = rng.integers(5, size=(ROWS, 10))
    scores = np.where((columns[:, 0] == 1) & (columns[:, 1] == 2), rng.permutation(scores), scores)
    named = {f"c{place}": column for place, column in enumerate(columns.T)}

    def theirs() -> Any:
        finder = Slicefinder(alpha=0.99, k=5, max_l=2, min_sup=30, verbose=False)
        return finder.fit(columns, (truth - scores) ** 2).top_slices_

    def agree(ours: dict[str, Any], slices: Any) -> None:
        assert ours["weak_segments"][0]["description"] == "c0 1 and c1 2" and list(slices[0][:2]) == [1, 2]

    ours = upload(server, parquet(y_true=truth, y_score=scores, **named), {"by": list(named), "weak_segments": True})
    work = "Weak segments in 100,000 rows and 10 columns, with the figures of all 50 segments"
    yield compare(work, ours, "sliceline at depth 2", theirs, agree=agree, target=5, repeats=3)


def main() -> None:
    with serve("--no-worker") as server:
        print_timings(timing for section in (segments, search) for timing in section(server))


if __name__ == "__main__":
    main()
