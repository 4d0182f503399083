import json
import re

import pytest
import yaml

from tests.chart.rendering import EVERYTHING, ROOT, render, run

# By alert: a series, values each minute that must leave it quiet, and values that must raise it within half an hour.
CASES = {
    "IsNotWatching": ('wardwatch_ready{component="ingest",%s}', "1x40", "1x10 _x30"),
    "ReplicaNotReady": ("wardwatch_ready{%s}", "1x25 0x15", "0x40"),
    "SensorSilent": ("wardwatch_silent_sensors{%s}", "0x40", "1x40"),
    "SensorDropsPackets": ("wardwatch_sensor_dropped_packets_total{%s}", "9x40", "0+9x40"),
    "OutputFailing": ("wardwatch_output_failing{%s}", "0x40", "1x40"),
    "Backlog": ("wardwatch_outbox_backlog{%s}", "500x40", "200000x40"),
    "LedgerStalled": ("wardwatch_ledger_anchored_records_total{%s}", "0+5x40", "5x40"),
    "SlowBatches": ('wardwatch_batch_seconds_bucket{le="1.0",%s}', "0+99x40", "0+80x40"),
    "InternalErrors": ('wardwatch_calls_total{code="INTERNAL",%s}', "3x40", "0+1x40"),
    "JobFailing": ("wardwatch_job_failures_total{%s}", "3x40", "0+1x40"),
    "CertificateExpires": ("wardwatch_certificate_expiry_timestamp_seconds{%s}", "9000000x40", "900000x40"),
}
BESIDE = {
    "wardwatch_ledger_waiting_records{%s}": "5x40",
    'wardwatch_batch_seconds_bucket{le="2.5",%s}': "0+100x40",
    'wardwatch_batch_seconds_bucket{le="+Inf",%s}': "0+100x40",
}


@pytest.fixture
def kinds():
    return render(EVERYTHING)


def rules(kinds):
    return kinds["PrometheusRule"]["alerts"]["spec"]


def queries(kinds):
    panels = json.loads(kinds["ConfigMap"]["dashboard"]["data"]["wardwatch.json"])["panels"]
    assert {(panel["type"], panel["datasource"]["uid"]) for panel in panels} == {("timeseries", "$source")}
    return [target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]]


def test_each_alert_fires_when_it_should_and_not_otherwise(kinds, tmp_path):
    assert {rule["alert"] for rule in rules(kinds)["groups"][0]["rules"]} == {f"Wardwatch{name}" for name in CASES}
    [labelling, _] = kinds["ServiceMonitor"]["metrics"]["spec"]["endpoints"][0]["relabelings"]
    label = f'{labelling["targetLabel"]}="{labelling["replacement"]}"'
    tests = [
        {
            "interval": "1m",
            "input_series": [
                {"series": key % label, "values": one} for key, one in (BESIDE | {series: values}).items()
            ],
            "promql_expr_test": [
                {
                    "expr": f'count(ALERTS{{alertname="Wardwatch{name}",alertstate="firing"}}) or vector(0)',
                    "eval_time": "30m",
                    "exp_samples": [{"labels": "{}", "value": firing}],
                }
            ],
        }
        for name, (series, *both) in CASES.items()
        for firing, values in enumerate(both)
    ]
    (tmp_path / "rules").write_text(yaml.safe_dump(rules(kinds)))
    (tmp_path / "tests").write_text(yaml.safe_dump({"rule_files": ["rules"], "tests": tests}))
    run("promtool", "check", "rules", "--lint-fatal", tmp_path / "rules")
    run("promtool", "test", "rules", tmp_path / "tests")


def test_the_dashboards_queries_parse(kinds, tmp_path):
    records = [{"record": f"panel{number}", "expr": query} for number, query in enumerate(queries(kinds))]
    (tmp_path / "rules").write_text(yaml.safe_dump({"groups": [{"name": "panels", "rules": records}]}))
    assert "12 rules found" in run("promtool", "check", "rules", tmp_path / "rules").stdout


def test_alerts_and_panels_use_only_metrics_that_the_services_define(kinds):
    source = "".join(file.read_text() for file in (ROOT / "services").rglob("*.py"))
    defined = set(re.findall(r'(?:Counter|Gauge|Histogram)\(\s*"(\w+)"', source))
    used = re.findall(r"(wardwatch_\w+?)(?:_total|_bucket)?\{", json.dumps([rules(kinds), queries(kinds)]))
    assert len(used) > 20
    assert set(used) - defined == set()
