import numpy as np
import polars as pl
import pytest

from tests.browser import HOSTILE, fits_a_phone
from wardwatch_models.evaluation.evaluating import evaluate
from wardwatch_models.pages.evaluation import render_evaluation
from wardwatch_models.pages.rendering import percent
from wardwatch_models.records.training import Plan, train


def rows(seed, *classes):
    random = np.random.default_rng(seed)
    y = random.integers(0, len(classes), 400)
    return pl.DataFrame({HOSTILE: random.normal(y * 2), "rate": random.normal(y), "label": np.array(classes)[y]})


@pytest.fixture(scope="module")
def bundle():
    return train(rows(0, "normal", HOSTILE), plan=Plan("elm", test_share=0, changes={"trees": 5, "folds": 1}))


def test_the_page_shows_the_results_own_figures_and_names_stay_text(show, bundle):
    result = evaluate(bundle, rows(1, "normal", HOSTILE, "Smurf"))
    page = show(render_evaluation(result))
    assert page.inner_text(".tile b") == f"{result['macro_f1']:.4f}"
    assert page.locator(".matrix td").all_inner_texts() == [str(n) for row in result["confusion"] for n in row]
    assert page.locator(".matrix th[scope=row]").all_inner_texts() == ["normal", HOSTILE, "Smurf"]
    assert page.locator("polyline").count() == 3
    assert page.locator("circle").count() == len(result["calibration"]["bins"])
    unseen = page.inner_text("section:has-text('never saw') tbody").split()
    assert unseen[:3] == [
        "Smurf",
        str(result["unseen_families"]["Smurf"]["rows"]),
        percent(result["unseen_families"]["Smurf"]["detected"]),
    ]
    assert all(rival["name"] in page.inner_text("main") for rival in result["comparison"])
    assert fits_a_phone(page)


def test_figures_that_one_class_leaves_undefined_are_shown_as_such(show, bundle):
    text = show(render_evaluation(evaluate(bundle, rows(2, "normal")))).inner_text("main")
    assert "There is no curve" in text
    assert "\N{EN DASH}\nof attack rows raise an alarm" in text


def test_a_share_is_never_rounded_to_all_or_none():
    assert list(map(percent, (0, 1e-7, 0.5, 0.9999999, 1))) == ["0%", "<0.01%", "50.00%", "99.99%", "100%"]
