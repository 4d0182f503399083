"""The report of a simulated federation."""

from typing import Any

from wardwatch_models.pages.rendering import render


def render_federation(result: dict[str, Any]) -> str:
    """`result` is what `wardwatch federate simulate --json` prints."""
    return render("wardwatch_models.pages", "federation.html", result=result)
