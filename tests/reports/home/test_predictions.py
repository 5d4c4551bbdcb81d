"""Scoring one's own predictions on the home page, and settling what a file leaves open."""

from io import BytesIO

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import recall_score, roc_auc_score
from xlsxwriter import Workbook

from tests.reports.pages import MARKUP
from tests.servers import ROOT

SCORE = "Score the predictions"


def test_scores_give_a_report_that_can_be_saved_and_printed(home):
    table = pl.read_csv(file := ROOT / "examples/two_class_example.csv")
    home.upload(file)
    home.choose("Positive class", "Class2")
    home.click(SCORE)
    assert home.figure("ROC AUC") == pytest.approx(roc_auc_score(table["truth"], table["Class2"]), abs=1e-3)
    recall = recall_score(table["truth"], table["predicted"], pos_label="Class2")
    assert home.figure("Sensitivity") == pytest.approx(recall, abs=1e-3)
    assert "Calibration" in home.text("#report")
    assert home.fits_the_screen()
    finding, printed = home.text("#finding"), home.printed()
    assert "ROCAUC" in printed and "Whatdoyouhave" not in printed
    saved = home.download("Save this report", home.folder)
    home.choose("Positive class", "Class1")
    assert finding not in home.text()
    home.open(saved.as_uri())
    assert home.text("#finding") == finding


def test_two_models_are_compared_each_in_its_own_coding(home):
    truth = np.arange(40) % 2
    wrong = np.where(np.arange(40) < 10, 1 - truth, truth)
    home.give({"truth": truth, "pred_old": wrong, MARKUP[0]: truth + 1})
    home.click("Add a model to compare")
    home.choose("Predicted class", MARKUP[0], within="fieldset:nth-child(2)")
    home.click("Compare the models")
    home.choose("1 stands for", "0")
    home.choose("2 stands for", "1")
    home.click("Compare the models")
    assert home.figure(f"pred_old − {MARKUP[0]}") == -0.25


def test_figures_are_broken_down_by_a_column(home):
    truth, north = np.arange(400) * 1.5, np.arange(400) % 2 == 0
    errors = np.where(north, 5, 1) * np.random.default_rng(0).normal(size=400)
    home.give({"actual": truth, "forecast": truth + errors, "area": np.where(north, "north", "south")})
    home.click("Break down by area")
    home.click("Also search")
    home.click(SCORE)
    assert "north" in home.text("#finding")
    assert '"weak_segments": true' in home.text("#report pre")


def test_a_table_that_stacks_models_asks_for_their_column(home):
    truth = np.random.default_rng(0).normal(size=30)
    home.give({"model": ["a"] * 30 + ["b"] * 30, "y_true": [*truth, *truth], "y_pred": [*truth + 1, *truth + 3]})
    home.click(SCORE)
    home.see("“Each line's model”", "#settings")
    home.click("Use model")
    home.click("Compare the models")
    assert home.figure("MAE") == 1


@pytest.mark.parametrize("models", [["a"], ["a", "b"]])
def test_a_column_whose_menu_says_none_is_not_used(home, models):
    truth = np.tile(np.arange(20) % 2, len(models))
    home.give({"model": np.repeat(models, 20), "y_true": truth, "y_pred": truth | 1, "y_score": 0.2 + 0.6 * truth})
    if len(models) > 1:
        home.click("More settings")
        home.choose("Each line's model", "model")
    run = "Compare the models" if len(models) > 1 else SCORE
    home.choose("Predicted class", "none")
    home.click(run)
    assert home.figure("Accuracy") == 1
    home.choose("Predicted class", "y_pred")
    home.choose("Score", "none")
    home.click(run)
    assert home.figure("Accuracy") == 0.5 and "AUC" not in home.text("#report")


def test_the_menus_show_what_the_download_of_a_study_implies(home):
    rows = np.arange(20)
    own = {"row": rows, "split": rows % 4, "candidate": ["a"] * 20, "group": rows % 8, "weight": rows % 3 + 1}
    home.give(own | {"y_true": rows / 3, "y_pred": rows / 4})
    home.click("More settings")
    menus = ("Rows belong together by", "Each row's weight", "Each row's cross-validation fold")
    assert [*map(home.chosen, menus)] == [f"{name} (found automatically)" for name in ("group", "weight", "split")]


def test_a_corrected_file_is_read_again(home):
    home.give("y_true,y_pred\n1.5,2\n2.5,3,oops\n4,4\n")
    home.see("Line 3 has 3 cells", "#settings")
    for last, error in ((4, 1 / 3), (6, 1)):
        home.give(f"y_true,y_pred\n1.5,2\n2.5,3\n4,{last}\n")
        home.click(SCORE)
        assert home.figure("MAE") == pytest.approx(error, abs=1e-3)


def test_the_decimal_mark_of_one_file_is_not_that_of_the_next(home):
    home.give('y_true,y_pred\n"1,250",1\n"2,250",2\n"3,250",3\n', "first.csv")
    home.choose("Decimal mark", "comma: 1.234,5")
    home.click(SCORE)
    assert home.figure("MAE") == 0.25
    home.give('y_true,y_pred\n"1,250",1000\n"2,250",2000\n"3,250",3000\n', "second.csv")
    assert home.chosen("Decimal mark") == "automatic"
    home.choose("Decimal mark", "point: 1,234.5")
    home.click(SCORE)
    assert home.figure("MAE") == 250


def test_a_sheet_a_header_and_an_encoding_can_be_chosen(home):
    with Workbook(file := BytesIO()) as workbook:
        for name, rows in (("Old", 3), ("New", 5)):
            pl.DataFrame({"y_true": range(rows), "y_pred": range(rows)}).write_excel(workbook, name)
    home.give(file.getvalue(), "book.xlsx")
    home.choose("Sheet", "New")
    assert "5 rows" in home.text("#table")
    home.give("1.5,2\n2.5,3\n4,4\n", "bare.csv")
    home.fill("Line with the column names", "0")
    assert "3 rows" in home.text("#table")
    home.give("цена,прогноз\n1,2\n".encode("cp1251"), "russian.csv")
    home.click("More settings")
    home.choose("Text encoding", "Cyrillic (Windows-1251)")
    assert "прогноз" in home.text("#columns")


def test_each_refusal_brings_out_its_control(home):
    truth, days = ["cat", "dog, big"] * 11 + ["NA", "cat"], [f"{1 + row // 2:02}/01/2024" for row in range(24)]
    answers = ["cat", "dog, big"] * 11 + ["cat", "I would say that it is a cat."]
    home.give({"truth": truth, "predicted": answers, "day": days})
    home.click("Use NA")
    home.click(SCORE)
    home.click('Use cat, "dog, big"')
    home.click(SCORE)
    home.choose("Rows with a missing value", "leave them out")
    home.choose("Rows are ordered in time by", "day")
    home.click(SCORE)
    home.choose("Order of dates", "day, month, year")
    home.click(SCORE)
    assert home.figure("Accuracy") == pytest.approx(22 / 23, abs=1e-3)


def test_the_score_of_the_predicted_class_is_asked_about(home):
    truth = np.arange(40) % 2
    home.give({"label": truth, "prediction_label": truth, "prediction_score": np.linspace(0.6, 0.99, 40)})
    home.click(SCORE)
    home.see("seems to be the score of the predicted class", "#settings")
    home.choose("The score is that of", "the predicted class")
    home.click(SCORE)
    assert home.figure("ROC AUC") == 1
