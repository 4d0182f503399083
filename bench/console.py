"""How long each page of the console takes with a million incidents and 50,000 devices. Exits 1 past 300 ms.

The rows are made in bulk by the functions that make them in service. The real ledger then seals and anchors an event
for each incident, and the pages are fetched from `wardwatch up` over HTTP.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil
import sqlalchemy as sa

from tests.console.visitors import Visitor, signed_in
from tests.outside.installation import Process
from tests.outside.postgres import Postgres
from tests.outside.traffic import scanned
from tests.outside.waiting import free_port, until
from wardwatch.incident import Severity
from wardwatch.knowledge.inventory import address_of
from wardwatch.knowledge.tables import devices, links
from wardwatch.runtime import incident_index, outbox, tables
from wardwatch.runtime.database import Database
from wardwatch.runtime.revisions import digest_of

SITE, DAYS, LIMIT_MS, RUNS, AT_ONCE = "local", 365, 300, 20, 20_000
SERVERS, LINKS_EACH = 50, 4
# A queue that nobody has kept up with, which is harder than one that is tidy.
STANDINGS = {
    ("new", None): 45,
    ("acknowledged", None): 5,
    ("closed", "true_positive"): 20,
    ("closed", "false_positive"): 30,
}
VENDORS = (0x0009FB, 0x00A096, 0x001B63, 0x0050C2, 0x020000)


def device(number: int) -> dict[str, str]:
    mac = VENDORS[number % len(VENDORS)] << 24 | number
    return {"ip": f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}", "mac": mac.to_bytes(6).hex(":")}


def store_devices(database: Database, count: int) -> None:
    chance, now = random.Random(1), tables.now()
    seen = {"site": SITE, "first_seen": now - timedelta(DAYS), "last_seen": now, "updated_at": now}
    rows, talks = [], []
    for number in range(count):
        ip, mac = device(number).values()
        facts = {
            "name": f"Pump {number}",
            "location": f"Ward {number % 200}",
            "criticality": chance.choice([*Severity, None]),
        }
        rows.append(
            {"address": address_of(ip), "mac": int(mac.replace(":", ""), 16), "protocols": 0x43, **facts, **seen}
        )
        for server in (0, *chance.sample(range(1, SERVERS), LINKS_EACH - 1)):
            ends = {"client": address_of(ip), "server": address_of(device(server)["ip"])}
            talks.append({"protocol": 6, "port": 1883, **ends, **seen})
    with database.write() as connection:
        connection.execute(devices.insert(), rows)
        connection.execute(links.insert(), talks)


def store_incidents(database: Database, count: int, device_count: int) -> None:
    """A quarter are against device 0, so that one address has a great many."""
    chance, now, tally = random.Random(2), tables.now(), Counter[tuple[Any, ...]]()
    patterns = [incident.as_json() for incident in scanned(SITE)]
    for start in range(0, count, AT_ONCE):
        rows = defaultdict(list)
        for number in range(start, min(start + AT_ONCE, count)):
            source, target = chance.randrange(device_count), chance.randrange(device_count) * (number % 4 > 0)
            began = f"{now - timedelta(DAYS * (1 - number / count)):%Y-%m-%dT%H:%M:%SZ}"
            [(status, verdict)] = chance.choices(list(STANDINGS), list(STANDINGS.values()))
            pattern = chance.choice(patterns)
            content = pattern | {
                "id": chance.randbytes(8).hex(),
                "severity": chance.choice(list(Severity)),
                "first_seen": began,
                "last_seen": began,
                "sources": [device(source)],
                "targets": [device(target)],
                "source_count": 1,
                "target_count": 1,
                "summary": f"{device(source)['ip']} attacked {device(target)['ip']} with {number:,} packets.",
                "status": status,
                "verdict": verdict,
                "assignee": None if status == "new" else f"analyst-{number % 10}",
            }
            key, listed = {"site": SITE, "id": content["id"]}, incident_index.listed_columns(content)
            salt, body = chance.randbytes(16), json.dumps(content, sort_keys=True, separators=(",", ":"))
            signed = {"incident": content["id"], "digest": digest_of(salt, body), "author": "sensor"}
            made, place = {"site": SITE, "created_at": now}, {"position": number + 1}
            words = {"words": incident_index.words(content), "revision": 1, "updated_at": now}
            rows[tables.incidents].append(key | listed | place | words)
            rows[tables.revisions].append(made | signed | {"number": 1, "salt": salt, "body": body})
            rows[tables.outbox].append(
                made | place | {"topic": outbox.INCIDENT_REVISED, "payload": signed | {"revision": 1}}
            )
            for party in incident_index.parties(content):
                rows[tables.incident_parties].append(key | {"party": party, "first_seen": listed["first_seen"]})
            tally[SITE, listed["first_seen"].date(), listed["category"], listed["severity"], listed["state"]] += 1
        with database.write() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("PRAGMA cache_size=-500000")
            for table, values in rows.items():
                connection.execute(table.insert(), values)
    with database.write() as connection:
        names = tables.incident_counts.c.keys()
        counts = [dict(zip(names, (*key, total), strict=True)) for key, total in tally.items()]
        connection.execute(tables.incident_counts.insert(), counts)
        connection.execute(tables.outbox_head.update().values(position=count))


def furnish(admin: Visitor) -> None:
    for number in range(200):
        reason = {"source": f"203.0.113.{number}", "reason": "For the benchmark"}
        admin.api("POST", "/blocks", reason)
        admin.api("POST", "/allowlist", reason)


def pages(admin: Visitor) -> dict[str, str]:
    [incident] = admin.api("GET", "/incidents?page_size=1&q=10.0.0.0")["incidents"]
    middle = f"{tables.now() - timedelta(DAYS // 2):%Y-%m-%dT%H:%M:%SZ}"
    token = admin.api("GET", f"/incidents?until={middle}")["next_page_token"]
    return {
        "queue": "/incidents",
        "queue, all, half a year back": f"/incidents?status=all&sort=newest&page_token={token}",
        "queue, a category that none has": "/incidents?status=all&category=anomaly",
        "queue, an assignee who has none": "/incidents?status=all&assignee=admin",
        "queue, a category and an assignee (none)": "/incidents?status=all&category=recon&assignee=admin",
        "queue, open and unassigned": "/incidents?assignee=-",
        "queue, closed and unassigned (none)": "/incidents?status=closed&assignee=-",
        "search, a rare address": "/incidents?status=all&q=10.0.1.7",
        "search, the commonest address": "/incidents?q=10.0.0.0",
        "search, that address and a word that none has": "/incidents?status=all&q=10.0.0.0+nowhere",
        "search, a word that none has": "/incidents?status=all&q=nowhere",
        "search, an id": f"/incidents?q={incident['id']}",
        "incident": f"/incidents/{incident['id']}",
        "incident's ledger proof": f"/incidents/{incident['id']}/proof",
        "devices": "/devices",
        "devices, a search that finds none": "/devices?q=nowhere",
        "devices, still learning (none)": "/devices?only=learning",
        "device that all talk to": "/devices/10.0.0.0",
        "who talks to whom": "/network",
        "summary, 30 days": "/summary",
        "summary, a year": "/summary?days=365",
        "block": f"/blocks/{admin.api('GET', '/blocks')['blocks'][0]['id']}",
        "ledger, with incidents": "/ledger?incidents=true",
        "API, 100 incidents": "/api/incidents",
    } | {
        name: f"/{name}"
        for name in "blocks allowlist sensors models federations ledger uploads users account reference".split()  # noqa: SIM905
    }


def measure(admin: Visitor, server: psutil.Process) -> bool:
    print(f"{'page':48}{'first':>8}{'median':>8}{'slowest':>8}{'CPU':>8}  ms, of {RUNS} after the first")
    slowest = 0.0
    for name, path in pages(admin).items():
        taken, spent = [], sum(server.cpu_times()[:2])
        for _ in range(RUNS + 1):
            started = time.perf_counter()
            admin.get(path).raise_for_status()
            taken.append(1000 * (time.perf_counter() - started))
        cpu = 1000 * (sum(server.cpu_times()[:2]) - spent) / len(taken)  # of `up`, which holds SQLite too
        figures = taken[0], statistics.median(taken[1:]), max(taken[1:]), cpu
        print(f"{name:48}{''.join(f'{figure:8.0f}' for figure in figures)}", flush=True)
        slowest = max(slowest, *taken)
    return slowest <= LIMIT_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--incidents", type=int, default=1_000_000)
    parser.add_argument("--devices", type=int, default=50_000)
    parser.add_argument("--home", type=Path, help="Keep the SQLite database here, and use it again next time.")
    parser.add_argument("--postgres", action="store_true", help="Use a PostgreSQL server that this starts.")
    parser.add_argument("--database", help="Use the database at this URL, and fill it if it is empty.")
    options = parser.parse_args()
    with ExitStack() as stack:
        home = options.home or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(Postgres()).new_database() if options.postgres else options.database
        database = stack.enter_context(closing(Database(url := url or f"sqlite:///{home}/wardwatch.db")))
        database.migrate()
        with database.read() as connection:
            is_empty = not outbox.head(connection)
        if is_empty:
            print(f"storing {options.incidents:,} incidents and {options.devices:,} devices", file=sys.stderr)
            store_devices(database, options.devices)
            store_incidents(database, options.incidents, options.devices)
        listen = f"127.0.0.1:{free_port()}"
        up = Process(home, "up", database_url=url, console_listen=listen)
        stack.callback(up.kill)
        up.start()
        up.wait_until_ready()
        admin = signed_in(f"http://{listen}", database, {SITE: "admin"})
        if is_empty:
            furnish(admin)
        until(lambda: time.sleep(1) or not admin.api("GET", "/ledger")["waiting"], 3600)
        if database.engine.dialect.name == "postgresql":  # as its autovacuum would have, over a year
            with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                connection.execute(sa.text("VACUUM ANALYZE"))
        is_quick = measure(admin, psutil.Process(up.process.pid))
    sys.exit(0 if is_quick else 1)


if __name__ == "__main__":
    main()
