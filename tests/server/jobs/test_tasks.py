import numpy as np
import pytest

from tenfold.errors import UnavailableError
from tenfold.server.jobs import tasks


def test_a_part_comes_back_exactly():
    part = {
        "matrix": np.arange(12.0).reshape(3, 4).T[::2],
        "notes": {"text": "a\nb é", "numbers": [np.int64(3), float("nan"), float("-inf"), 0.1 + 0.2], "none": None},
        "flags": np.array([True, False, True]),
        "empty": np.empty((0, 3), np.int16),
        "single": np.array(np.float32(1.5)),
        "last": np.empty(0),
    }
    decoded = tasks.decode(tasks.encode(part))
    np.testing.assert_equal(decoded, part)
    assert list(decoded) == list(part)
    for name in part.keys() - {"notes"}:
        assert (decoded[name].dtype, decoded[name].shape) == (part[name].dtype, part[name].shape)
        assert decoded[name].flags.writeable


def test_an_array_of_objects_is_never_stored():
    with pytest.raises(TypeError):
        tasks.encode({"things": np.array([object()])})


def test_parts_slice_like_a_list():
    parts = tasks.Parts(range(5), {number: tasks.encode({"n": number}) for number in range(9)}, None)
    assert [part["n"] for part in parts] == [0, 1, 2, 3, 4]
    assert ([part["n"] for part in parts[1::2]], parts[-1]) == ([1, 3], {"n": 4})


def test_a_worker_with_other_libraries_refuses_to_fit():
    with pytest.raises(UnavailableError, match="Install the same"):
        tasks.run([0], b"", {"numpy": "1.0"}, None)
