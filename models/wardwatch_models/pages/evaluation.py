"""The evaluation report."""

from typing import Any

from wardwatch_models.pages.rendering import render


def render_evaluation(result: dict[str, Any]) -> str:
    """`result` is what `wardwatch evaluate --json` prints."""
    return render("wardwatch_models.pages", "evaluation.html", result=result)
