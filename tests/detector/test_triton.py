from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from tests.outside import triton as outside
from tests.outside.bundles import broken, table_bundle, twin
from tests.outside.waiting import until
from wardwatch.detector.pairing import pair
from wardwatch.runtime.errors import PreconditionError, UnavailableError
from wardwatch.runtime.service import Runtime
from wardwatch.runtime.settings import Settings
from wardwatch_models import METHODS

triton = pytest.importorskip("wardwatch.detector.triton", reason="the 'triton' extra is not installed")


def credentials(folder):
    pair(folder / "credentials")
    return folder / "credentials"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triton")
    tls = credentials(folder)
    files = {"server-cert": "tls.crt", "server-key": "tls.key", "root-cert": "ca.crt"}
    options = [f"--grpc-{option}={tls / name}" for option, name in files.items()]
    with outside.Triton(folder, "--grpc-use-ssl-mutual=true", *options) as server:
        yield server


@pytest.fixture
def client(server):
    with closing(triton.Triton(server.address, server.folder / "credentials")) as client:
        yield client


def rows_for(bundle, count, seed=0):
    noise = np.random.default_rng(seed).lognormal(size=(count, bundle.schema.steps, len(bundle.usual)))
    return ((bundle.usual + 1) * noise).astype(np.float32)


def assert_as_embedded(client, bundle, rows):
    np.testing.assert_equal(client.run(bundle, rows), bundle.detector(rows))


@pytest.mark.parametrize("method", METHODS)
def test_each_method_gives_the_very_same_results_as_embedded(client, method):
    for count in (0, 1, 37, triton.MAX_BATCH + 5):
        assert_as_embedded(client, table_bundle(method), rows_for(table_bundle(method), count))


def test_concurrent_calls_are_batched_and_each_gets_its_own_rows(client):
    bundle = twin("batched")
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: assert_as_embedded(client, bundle, rows_for(bundle, 100 + n, n)), range(200)))
    [stats] = client._client.get_inference_statistics(triton.model_name(bundle)).model_stats
    assert stats.execution_count < stats.inference_stats.success.count


def test_a_graph_that_triton_refuses_leaves_the_others_serving(client):
    good = twin("batched")
    with pytest.raises(PreconditionError, match="Triton cannot run this bundle"):
        client.run(broken(), rows_for(good, 1))
    client.check()
    assert_as_embedded(client, good, rows_for(good, 3))


def test_the_model_used_longest_ago_is_unloaded(client, monkeypatch):
    monkeypatch.setattr(triton, "LOADED", 1)
    first, second = twin(1), twin(2)
    for bundle in (first, second):
        assert_as_embedded(client, bundle, rows_for(bundle, 2))
    until(lambda: not client._client.is_model_ready(triton.model_name(first)))
    assert_as_embedded(client, first, rows_for(first, 2))


def test_a_detector_is_ready_only_once_triton_has_run_a_graph(server, tmp_path, monkeypatch):
    settings = Settings(home=tmp_path, triton=server.address, triton_credentials=server.folder / "credentials")
    (shipped := tmp_path / "shipped.bundle").write_bytes(broken().content)
    monkeypatch.setattr("wardwatch.traffic.model.SHIPPED", shipped)
    with closing(Runtime(settings, ["detector"])) as runtime:
        runtime.build()
        with pytest.raises(PreconditionError):
            runtime.services["detector"].check()
        shipped.write_bytes(table_bundle().content)
        runtime.services["detector"].check()


def test_triton_admits_only_its_own_authority(server, tmp_path):
    for folder in (None, credentials(tmp_path)):
        with closing(triton.Triton(server.address, folder)) as stranger, pytest.raises(UnavailableError):
            stranger.check()


def test_plain_text_is_for_loopback_only():
    assert [triton._is_loopback(a) for a in ("[::1]:1", "localhost:1", "triton:1", "192.0.2.1:1")] == [1, 1, 0, 0]
