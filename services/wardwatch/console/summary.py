"""A period's incidents in figures."""

from collections import Counter
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from wardwatch.incident import Severity
from wardwatch.runtime.tables import incident_counts, now


def summarise(connection: sa.Connection, site: str, days: int) -> dict[str, Any]:
    """Of the incidents that began in the last `days` UTC days, today included."""
    last = now().date()
    first, counts, names = last - timedelta(days - 1), incident_counts.c, list(Severity)

    def grouped(*columns: Any, back: int = 0) -> Any:
        period = counts.day.between(first - timedelta(back), last - timedelta(back))
        query = sa.select(*columns, sa.cast(sa.func.sum(counts.incidents), sa.BigInteger)).filter_by(site=site)
        return connection.execute(query.where(period).group_by(*columns))

    daily = {first + timedelta(number): dict.fromkeys(names, 0) for number in range(days)}
    for day, severity, count in grouped(counts.day, counts.severity):
        daily[day][names[severity]] = count
    categories: Counter[str] = Counter()
    states: Counter[str] = Counter()
    for category, state, count in grouped(counts.category, counts.state):
        categories[category] += count
        states[state] += count
    return {
        "first_day": first,
        "last_day": last,
        "incidents": states.total(),
        "period_before": grouped(back=days).scalar() or 0,
        "by_severity": {name: sum(day[name] for day in daily.values()) for name in reversed(names)},
        "by_category": dict((+categories).most_common()),
        "by_state": dict(+states),
        "by_day": daily,
    }
