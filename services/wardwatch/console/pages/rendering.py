"""Filling the console's templates. Everything that a template is given is escaped."""

import math
import re
from datetime import UTC, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from wardwatch.console.advice import ADVICE
from wardwatch.runtime.tables import now
from wardwatch.traffic.behaviour.features import LEARNING, LONG, RECENT
from wardwatch.traffic.records import SECOND, WINDOW
from wardwatch_models.pages.attack import technique_link, technique_name
from wardwatch_models.pages.rendering import number

_UNITS = ((86_400, "day"), (3600, "h"), (60, "min"), (1, "s"))
_HORIZONS = {"now": "1 s", "recent": f"{RECENT} s", "long": f"{LONG // 60} min"}


def moment(time: datetime | str) -> datetime:
    return datetime.fromisoformat(time).astimezone(UTC) if isinstance(time, str) else time


def stamp(time: datetime | str) -> str:
    return f"{moment(time):%Y-%m-%d %H:%M:%S}"


def whole(count: int) -> str:
    return f"{count:,}"


def likelihood(probability: float) -> str:
    """Incidents round it to three places, and nothing is certain."""
    return "over 99.9%" if probability > 0.999 else f"{probability:.1%}"


def ceiling(value: float) -> float:
    """The top of an axis: a round number whose half is one too."""
    unit = 10 ** math.floor(math.log10(value) - 1e-9) if value > 0 else 1
    return next(factor * unit for factor in (2, 4, 6, 8, 10, 20) if factor * unit >= value)


def sentence(text: object) -> str:
    """Errors begin in lower case, and some with the name of a field."""
    said = str(text).removeprefix("password: ")
    return f"{said[:1].upper()}{said[1:].removesuffix('.')}."


def duration(seconds: float) -> str:
    size, unit = next(((size, unit) for size, unit in _UNITS if seconds >= size), _UNITS[-1])
    count = round(seconds / size)
    return counted(count, unit) if unit == "day" else f"{count} {unit}"


def ago(time: datetime | str) -> str:
    seconds = (now() - moment(time)).total_seconds()
    if abs(seconds) >= 30 * 86_400:
        return f"{moment(time):%Y-%m-%d}"
    if abs(seconds) < 60:
        return "just now" if seconds > -5 else "within a minute"
    return f"{duration(seconds)} ago" if seconds > 0 else f"in {duration(-seconds)}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def share(part: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{part:.0%}" if part in (0, 1) else "<0.1%" if part < 0.001 else f"{min(part, 0.999):.1%}"


def category(name: str) -> str:
    return ADVICE[name].title if name in ADVICE else name


def words(name: str) -> str:
    return name.replace("_", " ")


def feature(name: str) -> str:
    """`mqtt_idle_recent` as `MQTT idle, in 30 s`."""
    stem, _, horizon = name.rpartition("_")
    said = f"{words(stem)}, in {_HORIZONS[horizon]}" if stem and horizon in _HORIZONS else words(name)
    return re.sub(r"\b(mqtt|arp|tcp|udp|mac)\b|^.", lambda found: found[0].upper(), said)


def short(digest: str) -> str:
    return digest.removeprefix("sha256:")[:12]


_TEMPLATES = Environment(
    loader=PackageLoader("wardwatch.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_OF_TIMES = (moment, stamp, duration, ago)
_OF_NUMBERS = (whole, number, counted, share, likelihood, ceiling)
_OF_TEXT = (sentence, category, feature, words, short, technique_link, technique_name)
_TEMPLATES.filters |= {each.__name__: each for each in (*_OF_TIMES, *_OF_NUMBERS, *_OF_TEXT)}
_TEMPLATES.globals |= {"now": now, "categories": ADVICE, "learning_seconds": LEARNING * WINDOW // SECOND}


def render(template: str, **context: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(context).encode(errors="replace")
