"""A few seeds of `python -m tests.fuzz`, and what longer runs of it have found."""

import json

import pytest

from tests.fuzz.targets import table_bundle, try_case, use_bundle
from wardwatch_models import InputError, archive


@pytest.mark.parametrize("target", ["captures", "logs", "bundles", "tables"])
def test_damaged_files_are_read_or_refused(target, tmp_path):
    assert {try_case(target, seed, tmp_path / "file") for seed in range(40)} == {True, False}


@pytest.mark.parametrize(
    ("member", "place", "value", "cause"),
    [
        ("manifest.json", ["classes", 1], None, "'classes.1' is malformed"),
        ("manifest.json", ["classes"], ["normal", "normal"], "names a class twice"),
        ("manifest.json", ["metadata", "records", "label"], 0.5, "'records.label' is malformed"),
        ("manifest.json", ["metadata", "records", "encoding", "numbers", "delay"], float("nan"), "finite"),
        ("manifest.json", ["metadata", "records", "encoding", "context", "resting"], [0] * 300, "malformed"),
        ("metrics.json", ["benign_anomaly"], {}, "it lacks '0.99'"),
        ("knowledge.json", ["features", 0, "weight"], "heavy", "features.0.weight' is malformed"),
    ],
)
def test_a_stored_value_of_the_wrong_kind_is_named(member, place, value, cause, tmp_path):
    members = archive.unpack(table_bundle().content)
    parent = stored = json.loads(members[member])
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    (tmp_path / "bundle").write_bytes(archive.pack(members | {member: json.dumps(stored).encode()}))
    with pytest.raises(InputError, match=cause):
        use_bundle(tmp_path / "bundle")
