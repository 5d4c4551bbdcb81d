"""Training models from the home page."""

import json

import numpy as np
import pytest

from tests.reports.pages import MARKUP
from tests.servers import ROOT


def visits():
    """Only a patient's own visits tell the outcome, so a study that splits patients is always right."""
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(30), 4)
    outcome = np.where(random.random(30) < 0.5, "sick", "well")[patients]
    marker = random.normal(size=30)[patients] + random.normal(scale=1e-4, size=120)
    return {"outcome": outcome, "who": [f"p{each}" for each in patients], "marker": marker, "noise": marker * 2}


def test_a_first_look_takes_one_click(home):
    home.click("A table to learn from")
    home.upload(ROOT / "examples/penguins.csv")
    home.choose("Column to predict", "body_mass_g")
    assert home.fits_the_screen()
    home.click("Take a first look")
    result = home.job()["result"]
    assert (result["data"]["task"], len(result["candidates"])) == ("regression", 3)
    assert home.fits_the_screen()


def test_going_back_finds_the_form_as_it_was_left(home):
    home.learn_from(visits())
    home.choose("Rows belong together by", "who")
    home.click("Use noise")
    first = home.study("Nearest neighbours")
    assert (first["data"]["groups"], first["data"]["features"]) == ("who", ["marker"])
    home.driver.back()
    home.until(lambda: home.chosen("Rows belong together by") == "who")
    home.driver.refresh()  # As where the browser has not kept the page alive.
    assert home.study()["candidates"] == first["candidates"]
    assert first["candidates"][0]["metrics"]["accuracy"]["value"] < 0.8


def test_one_box_holds_every_missing_value(home):
    x = np.arange(40)
    y = [*map(str, 2 * x[:36] + x[:36] % 3), "-999", "-999", "unknown", "unknown"]
    home.learn_from({"x": x * 1.5, "y": y})
    home.see("'unknown'", "#settings")
    home.fill("Values that mean missing", "-999")
    home.click("Use -999, unknown")
    result = home.study("Linear regression")
    assert result["data"]["rows_without_target"] == 4
    assert result["candidates"][0]["metrics"]["mse"]["value"] < 2


def test_a_column_is_used_or_else_unticked_with_the_reason(home):
    random = np.random.default_rng(0)
    home.learn_from(
        {"store_id": np.repeat(np.arange(30), 4), "x": random.normal(size=120), "y": random.normal(size=120)}
    )
    assert not home.control("Use store_id").is_selected()
    assert "store_id It keeps rows together." in home.text("#columns")
    assert home.chosen("Rows belong together by") == "store_id (found automatically)"
    for used in (True, False, True):
        home.click("Use store_id")
        assert home.control("Use store_id").is_selected() == used
        assert (home.chosen("Rows belong together by") == "nothing") == used
    assert home.study("Decision tree")["data"]["features"] == ["store_id", "x"]


def test_the_target_is_read_as_the_api_reads_it(home):
    counts = [0] * 5 + [*range(9)] * 5
    home.learn_from({"x": np.linspace(0, 9, 50), "visits": counts, "stage": [1, 2] * 25})
    assert (home.chosen("Column to predict"), home.chosen("It holds")) == ("stage", "classes")
    home.choose("Positive class", "2")
    home.choose("Column to predict", "visits")
    assert home.chosen("It holds") == "Choose…"
    home.see("could be classes or amounts", "#settings")
    home.choose("It holds", "amounts")
    home.click("More settings")
    home.choose("Cells are separated by", "commas")  # The file is sent and read again.
    assert (home.chosen("Column to predict"), home.chosen("It holds")) == ("visits", "amounts")
    assert home.study("Baseline")["data"]["task"] == "regression"


def test_predictions_are_not_trained_on_by_accident(home):
    home.learn_from({"churn": [0, 1] * 20, "score": np.linspace(0.01, 0.99, 40)})
    home.see("seems to hold a model's predictions: score")
    assert not home.control("Take a first look").is_enabled()
    home.click("Train new models on them anyway")
    assert home.control("Take a first look").is_enabled()
    home.click("Score these predictions instead")
    assert (home.chosen("True values"), home.chosen("Score")) == ("churn", "score")


@pytest.mark.parametrize(
    "remedy", [("Rows are ordered in time by", "day"), ("Test the models by", "one held-out part")]
)
def test_a_drifting_target_asks_how_to_split(home, remedy):
    home.learn_from(
        {"day": np.datetime64("2024-01-01") + np.arange(90), "x": np.arange(90) % 7, "y": np.arange(90) * 1.5}
    )
    home.see("The target drifts with 'day'", "#settings")
    home.choose(*remedy)
    assert "drifts" not in home.text("#settings")


def test_only_installed_learners_of_the_task_are_offered(home, client):
    catalog = [each | {"installed": each["type"] != "xgboost"} for each in client.get("/v1/catalog/learners").json()]
    stub = home.driver.script.pin(f"""() => {{
        const real = fetch;
        window.fetch = async (address, ...rest) =>
            address.endsWith("/learners") ? Response.json({json.dumps(catalog)}) : real(address, ...rest);
    }}""")
    home.open("/")
    home.driver.script.unpin(stub)
    home.click("A table to learn from")
    home.choose("Or a sample", "iris")
    home.click("Learners")
    expected = {each["title"] for each in catalog if each["installed"] and "classification" in each["tasks"]}
    assert set(home.find("#learners .ticks").text.splitlines()) == expected > {"Random forest"}


def test_markup_in_a_file_stays_text(home):
    home.learn_from({name: [MARKUP[1], MARKUP[3]] * 5 for name in MARKUP}, f"{MARKUP[0]}.csv")
    for text in MARKUP:
        assert text in home.text("#columns")
    home.choose(f"Type of {MARKUP[3]}", "read as text")
    assert home.chosen(f"Type of {MARKUP[3]}") == "read as text"
    assert MARKUP[0] in home.text("#table")
