"""Filling a template. Everything that a template is given is escaped."""

from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from wardwatch_models.pages.attack import technique_link, technique_name

_UNDEFINED = "\N{EN DASH}"


def score(value: float | None) -> str:
    return _UNDEFINED if value is None else f"{value:.4f}"


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return _UNDEFINED
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.01%" if share < 0.0001 else f"{min(share, 0.9999):.2%}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def render(package: str, template: str, **context: Any) -> str:
    """The template is looked up in the `templates` folder of `package`, and can extend `base.html`."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("wardwatch_models.pages")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {each.__name__: each for each in (score, percent, number, technique_name, technique_link)}
    # A file's name may hold bytes that are not text.
    return environment.get_template(template).render(context).encode(errors="replace").decode()
