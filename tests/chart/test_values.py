import json
import tomllib

import jsonschema
import kubernetes_validate
import pytest
import yaml

from tests.chart.rendering import CHART, EVERYTHING, ROOT, refusal, render, run
from wardwatch.runtime.settings import PORTS

OPERATORS = {"Certificate", "Issuer", "PrometheusRule", "ServiceMonitor"}  # Kubernetes has no schema for these kinds.
FREE = {"settings", "podAnnotations", "nodeSelector", "annotations", "labels", "roles", "requests", "limits", "outputs"}


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_the_chart_lints_and_fits_the_oldest_kubernetes_that_it_admits(values):
    run("helm", "lint", "--strict", CHART, "--values=-", input=json.dumps(values))
    for kind, named in render(values).items():
        for manifest in named.values() if kind not in OPERATORS else ():
            kubernetes_validate.validate(manifest, "1.30", strict=True)


def test_the_chart_and_the_program_agree_on_version_and_ports():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version
    services = yaml.safe_load((CHART / "files/services.yaml").read_text())
    assert {name: service["port"] for name, service in services.items()} == PORTS


def test_a_misspelt_key_is_refused_at_every_level():
    def misspelt(values):
        yield values | {"replcas": {}}
        for key, inner in values.items():
            if isinstance(inner, dict) and key not in FREE:
                yield from (values | {key: changed} for changed in misspelt(inner))

    schema = jsonschema.Draft7Validator(json.loads((CHART / "values.schema.json").read_text()))
    defaults = yaml.safe_load((CHART / "values.yaml").read_text())
    assert schema.is_valid(defaults)
    assert [schema.is_valid(values) for values in misspelt(defaults)].count(True) == 0
    assert "replcas" in refusal({"ingest": {"replcas": 2}})


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"gpu": {"enabled": True}, "triton": {"enabled": False}}, "needs triton.enabled"),
        ({"certificates": {"serviceSecret": "a"}}, "needs certificates.authoritySecret"),
        ({"certificates": {"authoritySecret": "a"}}, "needs certificates.serviceSecret"),
        ({"certificates": {"serviceSecret": "a", "certManager": True}}, "not both"),
        ({"gateway": {"type": "LoadBalancer"}}, "gateway.host must"),
        ({"gateway": {"type": "NodePort", "host": "a"}}, "must be node ports"),
        ({"gateway": {"ports": {"ledger": 7443}}}, "must differ"),
        ({"gateway": {"sourceRanges": ["10.0.0.0/8"]}}, "needs gateway.type"),
        ({"gateway": {"host": "https://a"}}, "host"),
        ({"web": {"ingress": {"enabled": True}}}, "need web.host"),
        ({"web": {"host": "a", "oidc": {"issuer": "https://b"}}}, "needs web.oidc.clientId"),
        ({"fabric": {"enabled": True}}, "needs fabric.peer"),
        ({"fabric": {"peer": "a:7051"}}, "embedded ledger would be used"),
        ({"chaincode": {"enabled": True}}, "needs chaincode.secret"),
        ({"sensor": {"enabled": True}}, "needs sensor.interface"),
        ({"outputs": {"siem": {"url": "tls://a:6514"}}}, "site"),
        ({"telemetry": {"tritonEndpoint": "http://a"}}, "needs telemetry.otlpEndpoint"),
        ({"ledger": {"autoscaling": {"minReplicas": 9}}}, "ledger.autoscaling.minReplicas"),
    ],
)
def test_values_that_cannot_work_are_refused_by_name(values, cause):
    assert cause in refusal(values)


def test_a_service_overrides_the_defaults_even_with_zero_and_false():
    kinds = render(EVERYTHING)
    replicas = {name: deployment["spec"].get("replicas") for name, deployment in kinds["Deployment"].items()}
    assert (replicas["ledger"], replicas["likelihood"], replicas["ingest"]) == (2, 0, None)
    assert set(kinds["HorizontalPodAutoscaler"]) == {"ingest"}
    assert set(kinds["PodDisruptionBudget"]) == set(PORTS) - {"likelihood"}


def test_a_paused_release_runs_no_service():
    kinds = render(EVERYTHING | {"paused": True})
    assert {kinds["Deployment"][name]["spec"]["replicas"] for name in PORTS} == {0}
    assert not kinds.keys() & {"HorizontalPodAutoscaler", "Job"}
