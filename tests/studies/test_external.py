"""A model that the caller fits, over plain HTTP."""

import io

import numpy as np
import polars as pl
import pytest

from tests.servers import finish, serve, study

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 2))
Y = X @ [1, -2] + RNG.normal(size=60)
MINE = {"type": "external", "name": "mine"}
REQUEST = {"X": X.tolist(), "y": Y.tolist(), "learners": [MINE], "resampling": {"method": "kfold", "k": 3}}


def least_squares(client, kind, request):
    lines, design = {"split": [], "row": [], "y_pred": []}, np.column_stack([X, np.ones(60)])
    for split in client.post(f"/v1/studies/{kind}/splits", json=request).raise_for_status().json()["splits"]:
        weights = np.linalg.lstsq(design[split["train"]], Y[split["train"]])[0]
        lines["split"] += [split["id"]] * len(split["predict"])
        lines["row"] += split["predict"]
        lines["y_pred"] += (design[split["predict"]] @ weights).tolist()
    return lines


def sending(request, predictions):
    return request | {"learners": [MINE | {"predictions": predictions}]}


def estimates(value):
    """Every value and bound in a result, but for those of the catalogue's own advice."""
    if isinstance(value, dict) and "lower" in value and "value" in value:
        return [value[name] for name in ("value", "lower", "upper") if value[name] is not None]
    advice = ("diagnosis", "noise_bound")
    inner = [item for key, item in value.items() if key not in advice] if isinstance(value, dict) else value
    return [number for item in inner for number in estimates(item)] if isinstance(inner, list) else []


@pytest.mark.parametrize("kind", ["error", "selection", "bias-variance", "learning-curve"])
def test_least_squares_has_the_figures_of_the_catalogue_with_no_settings(client, kind):
    request = {name: value for name, value in REQUEST.items() if name != "resampling"}
    own = study(client, kind, sending(request, least_squares(client, kind, request)))
    listed = study(client, kind, request | {"learners": ["linear"]})
    assert estimates(own) == pytest.approx(estimates(listed), rel=1e-7)
    assert "cannot vouch" in next(each for each in own["warnings"] if each["code"] == "external_fits")["message"]


def test_each_fault_in_the_predictions_is_named(client):
    good = pl.DataFrame(least_squares(client, "error", REQUEST))
    split, row = good.row(0)[:2]
    unlisted = min(set(range(60)) - set(good.filter(split=split)["row"]))
    other_seed = pl.DataFrame(least_squares(client, "error", REQUEST | {"seed": 1}))
    for lines, words in [
        (good[1:], f"split '{split}' lacks row {row}"),
        (good.filter(pl.col("split") != split), f"split '{split}' is missing"),
        (good.vstack(good[:1]), f"has row {row} more than once"),
        (good.vstack(good[:1].with_columns(row=pl.Series([unlisted]))), f"has row {unlisted}, which is not in"),
        (good.vstack(good[:1].with_columns(split=pl.lit("other"))), "split 'other' is not in this study's plan"),
        (other_seed, "is not in this study's plan"),
        (good.with_columns(good["y_pred"].clone().scatter(0, None)), f"infinite for row {row} of split '{split}'"),
        (good.drop("y_pred"), "no column 'y_pred'"),
    ]:
        refusal = client.post("/v1/studies/error", json=sending(REQUEST, lines.to_dict(as_series=False)))
        assert (refusal.status_code, refusal.json()["errors"][0]["pointer"]) == (422, "/learners/0/predictions")
        assert words in refusal.json()["detail"]


def test_predictions_for_a_reordered_table_are_refused(client):
    request = sending(REQUEST, least_squares(client, "error", REQUEST)) | {"X": X[::-1].tolist(), "y": Y[::-1].tolist()}
    assert "not in this study's plan" in client.post("/v1/studies/error", json=request).json()["detail"]


@pytest.mark.parametrize(
    ("path", "changes", "words"),
    [
        ("error", {}, "/v1/studies/error/splits"),
        ("error/splits", {"learners": ["linear"]}, "No learner is external"),
        ("criteria", {}, "takes no external learner"),
        ("bias-variance/splits", {"precision": 0.1}, "With `precision`"),
    ],
)
def test_what_cannot_work_is_refused(client, path, changes, words):
    request = {name: REQUEST[name] for name in ("X", "y", "learners")} | changes
    assert words in client.post(f"/v1/studies/{path}", json=request).json()["detail"]


def test_splits_come_as_parquet_too(client):
    url, accept = "/v1/studies/error/splits", {"Accept": "application/vnd.apache.parquet"}
    table = pl.read_parquet(client.post(url, json=REQUEST, headers=accept).content)
    assert table.to_dicts() == client.post(url, json=REQUEST).json()["splits"]


def test_a_queued_job_keeps_its_stored_predictions(client, tmp_path):
    lines = least_squares(client, "error", REQUEST)
    pl.DataFrame(lines).write_csv(file := io.BytesIO())
    with serve("--no-worker", data_dir=tmp_path) as server:
        stored = server.client.post("/v1/datasets", files={"file": file.getvalue()}).json()["id"]
        job = server.client.post("/v1/studies/error", json=sending(REQUEST, stored), headers={"Prefer": "wait=0"})
        server.client.delete(f"/v1/datasets/{stored}").raise_for_status()
    with serve(data_dir=tmp_path) as server:
        assert finish(server.client, job)["result"] == study(client, "error", sending(REQUEST, lines))
