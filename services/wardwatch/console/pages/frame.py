"""What every page of a site has around it: the menu, and the alerts."""

from typing import Any
from urllib.parse import urlencode

from fastapi.responses import HTMLResponse

from wardwatch.console import queue
from wardwatch.console.desk import Desk, sites
from wardwatch.console.pages.rendering import render
from wardwatch.incident import Severity
from wardwatch.runtime.tables import silences
from wardwatch.runtime.triage import OPEN


def page(desk: Desk, template: str, **context: Any) -> HTMLResponse:
    def url(path: str, **query: Any) -> str:
        """Every link names its site, so that two tabs can show two sites."""
        return f"{path}?{urlencode({'site': desk.site} | {name: value for name, value in query.items() if value})}"

    with desk.parts.database.read() as connection:
        backlog = queue.tally(connection, desk.site, OPEN)
        silent = connection.execute(silences.select().filter_by(site=desk.site, retired=False)).all()
    frame = {
        "desk": desk,
        "url": url,
        "sites": sites(desk.parts, desk.person),
        "silent": silent,
        "new": sum(backlog["new", severity.rank] for severity in Severity),
        "open": {severity: sum(backlog[state, severity.rank] for state in OPEN) for severity in reversed(Severity)},
    }
    return HTMLResponse(render(template, **frame, **context))
