"""The sites that an installation knows."""

from typing import Any

import sqlalchemy as sa

from wardwatch.console.access.roles import ALL_SITES, Grants
from wardwatch.runtime.tables import incidents, members


def _distinct(table: sa.Table) -> sa.Select[Any]:
    """Hops along the index from one site to the next, where DISTINCT would read a million rows."""
    found = sa.select(sa.func.min(table.c.site).label("site")).cte(recursive=True)
    following = sa.select(sa.func.min(table.c.site)).where(table.c.site > found.c.site).scalar_subquery()
    found = found.union_all(sa.select(following).where(found.c.site.is_not(None)))
    return sa.select(found.c.site).where(found.c.site.is_not(None))


_KNOWN = [_distinct(members), _distinct(incidents)]


def sites_of(connection: sa.Connection, grants: Grants, home: str) -> list[str]:
    """The sites that these grants open, the installation's own first."""
    sites = set(grants) - {ALL_SITES}
    if ALL_SITES in grants:
        sites = sites.union(*map(connection.scalars, _KNOWN)) or {home}
    return sorted(sites, key=lambda site: (site != home, site))
