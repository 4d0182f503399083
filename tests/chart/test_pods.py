import os
from base64 import b64decode
from datetime import timedelta
from importlib import import_module

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.x509.verification import PolicyBuilder, Store

from tests.chart.rendering import EVERYTHING, containers, pods, render
from wardwatch.runtime.certificates import Authority, identity_of, load_key, new_key
from wardwatch.runtime.identity import EVERY_SITE, Identity, Role
from wardwatch.runtime.settings import PORTS, EnvironmentSettings, Settings


def variables(pod):
    return {variable["name"]: variable.get("value") for variable in pod["spec"]["containers"][0]["env"]}


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_every_container_is_confined_and_only_the_sensor_has_a_privilege(values):
    for name, pod in pods(render(values)).items():
        assert pod["spec"]["securityContext"]["runAsNonRoot"] == (name != "sensor")
        assert pod["spec"]["automountServiceAccountToken"] is pod["spec"]["enableServiceLinks"] is False
        for container in containers(pod).values():
            added = {"add": ["NET_RAW"]} if container["name"] == "sensor" else {}
            assert container["securityContext"] == {
                "readOnlyRootFilesystem": True,
                "allowPrivilegeEscalation": False,
                "capabilities": {"drop": ["ALL"], **added},
            }
            assert container["resources"]["requests"]["cpu"]
            assert container["resources"]["limits"]["memory"]


def test_each_key_reaches_only_the_containers_that_need_it():
    holders = {}
    for name, pod in pods(render()).items():
        secrets = {volume["name"]: volume["secret"] for volume in pod["spec"]["volumes"] if "secret" in volume}
        for container in containers(pod).values():
            for secret in filter(None, (secrets.get(mount["name"]) for mount in container["volumeMounts"])):
                if secret.get("items") != [{"key": "ca.crt", "path": "ca.crt"}]:
                    holders.setdefault(secret["secretName"], set()).add((name, container["name"]))
    assert holders == {
        "trial-wardwatch-authority": {("ingest", "ingest")},
        "trial-wardwatch-keys": {("ledger", "ledger")},
        "trial-wardwatch-postgres": {("postgres", "postgres")},
        "trial-wardwatch-tls": {("test", "enrol"), *((name, name) for name in PORTS)},
    }


def test_one_value_turns_on_gpus_for_triton_alone():
    for enabled in (False, True):
        found = pods(render({"gpu": {"enabled": enabled}}))
        asking = [
            container["name"]
            for pod in found.values()
            for container in containers(pod).values()
            if container["resources"]["limits"].get("nvidia.com/gpu") == 1
        ]
        placed = {
            name: (pod["spec"]["runtimeClassName"], pod["spec"]["tolerations"][0]["key"])
            for name, pod in found.items()
            if pod["spec"].keys() & {"runtimeClassName", "tolerations"}
        }
        assert (asking, placed) == ((["triton"], {"detector": ("nvidia", "nvidia.com/gpu")}) if enabled else ([], {}))


def test_the_program_knows_every_setting_and_reads_them_as_meant(monkeypatch):
    for package in ("console", "ledger", "outputs"):
        import_module(f"wardwatch.{package}.settings")
    known = {
        f"WARDWATCH_{name.upper()}" for group in EnvironmentSettings.__subclasses__() for name in group.model_fields
    }
    found = pods(render(EVERYTHING))
    given = {name.partition("__")[0] for service in PORTS for name in variables(found[service])}
    assert {name for name in given if name.startswith("WARDWATCH_")} - known == set()

    monkeypatch.setattr(os, "environ", {name: value for name, value in variables(found["ingest"]).items() if value})
    settings = Settings.load()
    assert (settings.retention_days, settings.max_devices) == (90, 2_000_000)
    assert list(map(str, settings.networks)) == ["198.51.100.0/24"]
    assert (settings.address, settings.public_ports) == ("192.0.2.10:7443", {"ledger": 7447, "aggregator": 7448})
    assert settings.peer("detector") == "trial-wardwatch-detector.ward.svc.cluster.local.:7444"


def test_helms_keys_and_certificates_serve_the_program():
    def secrets(host):
        made = render({"gateway": {"host": host}})["Secret"]
        return {name: {key: b64decode(value) for key, value in one["data"].items()} for name, one in made.items()}

    made, other = secrets("192.0.2.10"), secrets("192.0.2.11")
    assert not [
        key for name in made for key in made[name] if made[name][key] == other[name][key] and key != "renew-after"
    ]
    assert isinstance(load_key(made["keys"]["ledger-key.pem"]), Ed25519PrivateKey)
    authority = Authority(x509.load_pem_x509_certificate(made["tls"]["ca.crt"]), load_key(made["authority"]["tls.key"]))
    service = x509.load_pem_x509_certificate(made["tls"]["tls.crt"])
    service.verify_directly_issued_by(authority.certificate)
    assert identity_of(service) == Identity(EVERY_SITE, Role.SERVICE, "wardwatch")
    assert "192.0.2.10" in str(service.extensions.get_extension_for_class(x509.SubjectAlternativeName).value)
    sensor = authority.issue(Identity("site-a", Role.SENSOR, "icu"), new_key().public_key(), timedelta(1))
    PolicyBuilder().store(Store([authority.certificate])).build_client_verifier().verify(sensor, [])
    with pytest.raises(ValueError, match="not enough values"):
        identity_of(x509.load_pem_x509_certificate(made["postgres"]["tls.crt"]))


def test_no_secret_is_made_where_they_are_given():
    assert "Secret" not in render(EVERYTHING)
