"""Tests on the cluster that KUBECONFIG names. docs/kubernetes.md says what it needs."""

import pytest

from tests.cluster.release import Release, Toolbox


def pytest_configure(config):
    config.addinivalue_line("markers", "long: a cluster test that `make test-cluster` runs and CI leaves out")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        releases = {value for value in item.funcargs.values() if isinstance(value, Release)}
        report.sections += [(release.namespace, release.report()) for release in releases]
    return report


@pytest.fixture(scope="session")
def namespace():
    with Release() as release:
        yield release


@pytest.fixture(scope="session")
def release(namespace):
    """The chart's defaults, with small requests, traces, and streams that move on sooner."""
    namespace.apply(
        telemetry={"otlpEndpoint": "http://toolbox:4317", "tritonEndpoint": "http://toolbox:4318/v1/traces"},
        ingest={"settings": {"STREAM_SECONDS": 15}},
    )
    return namespace


@pytest.fixture(scope="session")
def toolbox(release):
    return Toolbox(release)
