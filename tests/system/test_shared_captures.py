import pytest

from tests.outside.installation import Embedded
from wardwatch.edge.files import send_files
from wardwatch.scanning import scan
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.timeline import read_flows
from wardwatch_models.errors import InputError


def outcome(work):
    try:
        return work()
    except InputError as error:
        return str(error)


@pytest.mark.slow
def test_the_sensor_gives_the_incidents_of_scan_on_every_capture_and_log(data, tmp_path):
    files = sorted(path for name in ("captures", "logs") for path in (data / name).rglob("*") if path.is_file())
    model, found = TrafficModel.load(), 0
    with Embedded(tmp_path) as services:
        for path in files:
            client = services.client()

            def served(client=client, path=path):
                send_files(client, [path], 1 << 30, ReadStats())
                return list(client.incidents())

            expected = outcome(lambda site=client.site, path=path: scan(read_flows([path], ReadStats()), model, site))
            assert outcome(served) == expected, path
            found += len(expected) * isinstance(expected, list)
    print(f"{len(files)} files, {found} incidents")
    assert found
