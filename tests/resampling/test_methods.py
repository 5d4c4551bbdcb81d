import pickle
from dataclasses import replace

import numpy as np
import pytest
from pydantic import BaseModel
from sklearn.model_selection import TimeSeriesSplit

from tenfold.errors import InputError
from tenfold.resampling import Resampling, default_inner, default_resampling
from tenfold.schemas import validate
from tenfold.studies import run_study
from tenfold.tables.dataset import Dataset, Feature

ANY_ORDER = [
    {"method": "holdout"},
    {"method": "kfold", "k": 4, "repeats": 2},
    {"method": "subsampling", "repeats": 5},
    {"method": "loo"},
    {"method": "bootstrap", "rounds": 5},
]
IN_TIME = [{"method": "holdout"}, {"method": "time_series", "k": 3, "gap": 1}]


class Body(BaseModel):
    resampling: Resampling


def split(spec, data, seed=0):
    return validate(Body, {"resampling": spec}).resampling.split(data, seed)


def dataset(n=60, seed=0, share=0.3, **fields):
    y = np.random.default_rng(seed).permutation(np.arange(n) < share * n).astype(np.int64)
    return Dataset(np.zeros((n, 1)), y, (Feature("x"),), (0, 1), 1, **fields)


def as_lists(splits):
    return [(each.key, each.train.tolist(), each.test.tolist()) for each in splits]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("spec", ANY_ORDER + IN_TIME[1:])
def test_no_row_group_or_copy_is_on_both_sides(spec, seed):
    rng = np.random.default_rng(seed)
    plain, groups, sample = dataset(seed=seed), rng.integers(0, 20, 60), rng.integers(0, 60, 60)
    for data, units in [(plain, np.arange(60)), (replace(plain, groups=groups), groups), (plain.take(sample), sample)]:
        for each in split(spec, data, seed):
            assert len(each.train) and len(each.test)
            assert not set(units[each.train]) & set(units[each.test])


@pytest.mark.parametrize("spec", ANY_ORDER)
def test_splits_follow_from_the_seed_and_survive_slicing_and_pickling(spec):
    splits = split(spec, dataset())
    assert as_lists(pickle.loads(pickle.dumps(splits))) == as_lists(split(spec, dataset()))
    assert as_lists(splits[1:3]) == as_lists(splits)[1:3]
    assert spec["method"] == "loo" or as_lists(splits) != as_lists(split(spec, dataset(), seed=1))


def test_each_repeat_tests_every_row_once_and_keeps_the_class_shares():
    data = dataset(100, share=0.1)
    splits = split({"method": "kfold", "repeats": 3}, data)
    for start in (0, 10, 20):
        assert sorted(np.concatenate([each.test for each in splits[start : start + 10]])) == list(range(100))
    assert {(len(each.test), data.y[each.test].sum()) for each in splits} == {(10, 1)}
    assert as_lists(splits[:1])[0][2] != as_lists(splits[10:11])[0][2]


@pytest.mark.parametrize("size", [0.3, 30])
def test_holdout_has_the_asked_size_and_the_class_shares(size):
    data = dataset(100, share=0.1)
    (only,) = split({"method": "holdout", "test_size": size}, data)
    assert (len(only.test), data.y[only.test].sum()) == (30, 3)


@pytest.mark.parametrize(("n", "k", "gap"), [(60, 5, 0), (47, 3, 4)])
def test_time_series_equals_scikit_learn(n, k, gap):
    ours = split({"method": "time_series", "k": k, "gap": gap}, dataset(n))
    theirs = TimeSeriesSplit(k, gap=gap).split(np.zeros(n))
    assert [each[1:] for each in as_lists(ours)] == [(train.tolist(), test.tolist()) for train, test in theirs]


@pytest.mark.parametrize("spec", IN_TIME)
def test_a_panel_keeps_time_and_groups_apart_at_both_depths(spec):
    order = np.random.default_rng(0).permutation(40 * 12)
    data = dataset(len(order), time=(order // 12).astype(float), groups=order % 12)
    for outer in split(spec, data):
        learning = data.take(outer.train)
        for rows, each in [(data, outer), *((learning, inner) for inner in default_inner(data).split(learning, 0))]:
            assert rows.time[each.train].max() < rows.time[each.test].min()
            assert not set(rows.groups[each.train]) & set(rows.groups[each.test])


def test_a_bootstrap_sample_has_full_size_both_classes_and_omits_a_third():
    data = dataset(50, share=0.04)
    splits = list(split({"method": "bootstrap", "rounds": 300}, data))
    assert all(len(each.train) == 50 and data.y[each.train].any() for each in splits)
    assert np.mean([len(each.test) / 50 for each in splits]) == pytest.approx(0.364, abs=0.01)


def test_many_splits_of_many_rows_are_drawn_on_demand_or_refused():
    data = dataset(100_000)
    assert len(pickle.dumps(split({"method": "time_series", "k": 1000}, data))) < 100 * len(data)
    with pytest.raises(InputError, match="Give at most 300"):
        split({"method": "kfold", "repeats": 1000}, data)


def test_an_inner_bootstrap_takes_no_indices():
    inner = {"method": "bootstrap", "indices": [[0, 1, 60]]}
    with pytest.raises(InputError, match="not `indices`"):
        run_study("selection", {"dataset": "iris", "target": "target", "learners": ["lda", "knn"], "inner": inner})


def test_defaults_fit_small_data_and_follow_time():
    assert default_resampling(dataset(200)).describe() == {"method": "kfold", "k": 10, "repeats": 3, "stratify": True}
    assert [len(default_resampling(data).split(data, 0)) for data in map(dataset, (2_500, 20_000))] == [10, 5]
    assert len(default_resampling(dataset(6)).split(dataset(6), 0)) == 6
    assert default_resampling(dataset(time=np.arange(60.0))).method == "time_series"


MARKED = {"columns": {"/resampling/folds": np.arange(60) % 3, "/resampling/test": np.arange(60) % 3 == 0}}


@pytest.mark.parametrize(
    ("spec", "fields", "cause"),
    [
        ({"method": "kfold", "k": 61}, {}, "61 folds need 61 rows"),
        ({"method": "kfold"}, {"groups": np.arange(60) % 3}, "10 folds need 10 groups"),
        ({"method": "kfold"}, {"time": np.arange(60.0)}, "rows later than those it tests"),
        ({"method": "kfld"}, {}, "Did you mean 'kfold'"),
        ({"k": 5}, {}, "names its `method`"),
        ({"method": "holdout", "test_size": 60}, {}, "leaves none to train on"),
        ({"method": "holdout", "test_size": 0.2, "test": "t"}, {}, "only one of"),
        ({"method": "holdout", "test": "t"}, MARKED | {"time": np.arange(60.0)}, "Not every test row is later"),
        ({"method": "holdout", "test": "t"}, MARKED | {"groups": np.arange(60) // 2}, "Rows 1 and 2"),
        ({"method": "predefined", "folds": "f"}, MARKED | {"groups": np.arange(60) // 2}, "Rows 1 and 2"),
        ({"method": "time_series", "gap": 10}, {}, "A gap of 10"),
        ({"method": "time_series"}, {"groups": np.zeros(60, dtype=int)}, "One group fills both"),
        ({"method": "bootstrap", "indices": [[0, 60]]}, {}, "from 0 to 59"),
    ],
)
def test_what_cannot_be_split_honestly_is_refused(spec, fields, cause):
    with pytest.raises(InputError, match=cause):
        split(spec, dataset(**fields))
