import json
import logging
import subprocess
import sys

from wardwatch.runtime.telemetry import JsonFormatter, span, trace_headers


def test_a_log_line_has_the_trace_and_the_stack_but_not_the_text_of_an_error(caplog):
    caplog.handler.setFormatter(JsonFormatter())
    with span("ingest", "call"):
        trace = trace_headers()["traceparent"].split("-")[1]
        try:
            float("Jane Roe")
        except ValueError:
            logging.getLogger("wardwatch").exception("a call failed", extra={"sensor": "two\nlines"})
    [entry] = map(json.loads, caplog.text.splitlines())
    assert (entry["trace_id"], entry["error"], entry["sensor"]) == (trace, "ValueError", "two\nlines")
    assert __file__ in entry["stack"][0]
    assert "Jane" not in caplog.text


def test_commands_that_need_no_service_do_not_load_the_frame():
    program = "import sys; from wardwatch.cli.app import build; build(); import wardwatch.scanning; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert loaded.isdisjoint({"grpc", "sqlalchemy", "opentelemetry", "cryptography"})
