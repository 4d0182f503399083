import json
import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema

from tests.outputs.receivers import incidents, store
from wardwatch.incident import Severity
from wardwatch.outputs import cef, ocsf
from wardwatch.outputs.alerts import Alert, alert_of
from wardwatch.runtime import outbox
from wardwatch.runtime.database import Database
from wardwatch.runtime.tables import now
from wardwatch.runtime.triage import Triage, triage

ODD_PARTIES = {"sources": [{"ip": None, "mac": "02:00:00:00:00:09"}], "targets": [{"ip": "fd00::20", "mac": None}]}


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/test.db")
    database.migrate()
    with database.write() as connection:
        outbox.subscribe(connection, "test")
    yield database
    database.close()


def alerts(database, floor=Severity.MEDIUM):
    with database.read() as connection:
        return list(filter(None, (alert_of(connection, event, floor) for event in outbox.pending(connection, "test"))))


@cache
def schema():
    whole = OcsfJsonSchemaEmbedded(get_ocsf_schema(version=ocsf.SCHEMA_VERSION))
    return Draft202012Validator(whole.get_class_schema(class_name="detection_finding", profiles=[]))


def parsed(line):
    """The header's fields and the extension's pairs, by the rules of the CEF specification."""
    header = re.match(r"(?:(?:\\.|[^\\|])*\|){7}", line)[0]
    fields = [re.sub(r"\\(.)", r"\1", field) for field in re.findall(r"((?:\\.|[^\\|])*)\|", header)]
    pairs = re.findall(r"(\w+)=((?:\\.|[^\\=])*)(?= \w+=|$)", line[len(header) :])
    return fields, {key: re.sub(r"\\(.)", r"\1", value) for key, value in pairs}


def test_every_kind_of_alert_is_a_valid_detection_finding(database):
    first = incidents()[0]
    store(
        database, *incidents(), first | ODD_PARTIES | {"id": "odd", "techniques": [], "ports": [], "upload": "a.pcap"}
    )
    with database.write() as connection:
        for change in (Triage(status="acknowledged", assignee="analyst"), Triage(verdict="false_positive")):
            triage(connection, "site-a", first["id"], "analyst", change)
        for topic in (outbox.SENSOR_SILENT, outbox.SENSOR_HEARD, outbox.SENSOR_RETIRED):
            outbox.publish(connection, topic, "site-a", {"sensor": "ward-1"})
    findings = [json.loads(ocsf.render(alert)) for alert in alerts(database)]
    assert len(findings) == len(incidents()) + 6
    assert [error.message for finding in findings for error in schema().iter_errors(finding)] == []
    assert not schema().is_valid(findings[0] | {"severity_id": 7})
    assert [(f["type_uid"], f["status"]) for f in findings[-5:-1]] == [
        (200402, "In Progress"),
        (200403, "Resolved"),
        (200401, "New"),
        (200403, "Resolved"),
    ]
    assert findings[0]["evidences"][0]["dst_endpoint"]["ip"] == first["targets"][0]["ip"]


def test_cef_puts_each_fact_in_its_field(database):
    incident = incidents()[0] | ODD_PARTIES | {"severity": "high", "ports": [22], "first_seen": "1970-01-01T00:00:02Z"}
    store(database, incident)
    header, fields = parsed(cef.render(*alerts(database)))
    assert (header[0], *header[4:]) == ("CEF:0", incident["category"], incident["summary"], "8")
    wanted = {"smac": "02:00:00:00:00:09", "c6a3": "fd00::20", "dpt": "22", "start": "2000", "cs2": incident["id"]}
    assert wanted.items() <= fields.items() and not {"src", "dst"} & fields.keys()


@given(st.text("a |=\\\n\r\0\u2028", min_size=1).map("x{}x".format))
def test_text_stays_text_in_cef(text):
    line = cef.render(Alert("1", "2", "site-a", now(), "create", "recon", Severity.LOW, text, sensor=text))
    header, fields = parsed(line)
    plain = parsed(cef.render(Alert("1", "2", "site-a", now(), "create", "recon", Severity.LOW, "x", sensor="x")))[1]
    assert len(line.splitlines()) == 1 and fields.keys() == plain.keys()
    assert header[5] == fields["deviceExternalId"] == re.sub("[\n\r\0\u2028]", " ", text)


def test_a_growing_attack_is_sent_when_it_becomes_news(database):
    incident = incidents()[0]
    steps = [("low", 5), ("low", 50), ("high", 60), ("high", 70), ("high", 99), ("high", 100), ("critical", 101)]
    store(database, *(incident | {"severity": severity, "packets": packets} for severity, packets in steps))
    sent = [(alert.activity, alert.incident["packets"]) for alert in alerts(database)]
    assert sent == [("create", 60), ("update", 100), ("update", 101)]
    assert [alert.activity for alert in alerts(database, Severity.CRITICAL)] == ["create"]


def test_comments_never_leave(database):
    store(database, incidents()[0])
    with database.write() as connection:
        triage(connection, "site-a", incidents()[0]["id"], "analyst", Triage(comment="Bed 4", verdict="true_positive"))
    closing = alerts(database)[1]
    assert closing.activity == "close"
    assert "Bed 4" not in ocsf.render(closing) + cef.render(closing)
