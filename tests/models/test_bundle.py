import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.samples import CLASSES, FEATURES, arrays, quick, table
from wardwatch_models import Bundle, InputError, Schema, archive, fit, predict


def edited(bundle, member, change):
    members = archive.unpack(bundle.content)
    stored = json.loads(members[member])
    change(stored)
    return archive.pack(members | {member: json.dumps(stored).encode()})


def test_a_saved_bundle_keeps_its_hash_extras_and_answers(bundle, tmp_path):
    richer = bundle.attach({"gate.bin": b"\x00\x01"}, {"ward": "icu"}, {"recall": 0.5})
    richer.save(tmp_path / "m")
    loaded, (x, _) = Bundle.load(tmp_path / "m"), arrays(50)
    assert loaded.id == richer.id != bundle.id
    assert (loaded.extra("gate.bin"), loaded.metadata["ward"], loaded.metrics["recall"]) == (b"\x00\x01", "icu", 0.5)
    assert np.array_equal(loaded.score(x), bundle.score(x))


def test_the_seed_alone_decides_the_bytes(bundle):
    same, other = (
        fit("ae-lstm", *arrays(), FEATURES, CLASSES, "benign", quick("ae-lstm"), seed, techniques={"scan": ["T1046"]})
        for seed in (0, 1)
    )
    assert same.content == bundle.content
    assert other.onnx != bundle.onnx


def test_a_bundle_of_format_1_still_gives_its_answers():
    stored = Bundle.load(Path(__file__).with_name("format-1.bundle"))
    records = table(200, seed=5)
    assert predict(stored, records)["prediction"].to_list() == records["kind"].to_list()


def test_records_of_another_schema_are_refused(bundle):
    bundle.require(Schema.of(FEATURES, 3))
    for other in (Schema.of(FEATURES, 2), Schema.of(FEATURES[::-1], 3)):
        with pytest.raises(InputError, match="other features"):
            bundle.require(other)
    with pytest.raises(InputError, match="shape"):
        bundle.score(np.zeros((4, 3, 5)))
    with pytest.raises(InputError, match=r"'ports'.*finite"):
        bundle.score(np.where(np.arange(6) == 1, np.nan, np.zeros((4, 3, 6))))


@given(st.data())
def test_a_damaged_file_is_refused_or_unharmed(bundle, data):
    content = bytearray(bundle.content)
    at = data.draw(st.integers(0, len(content) - 1) | st.integers(len(content) - 400, len(content) - 1))
    content[at] ^= data.draw(st.integers(1, 255))
    x, _ = arrays(5)
    try:
        scores = Bundle(bytes(content[: data.draw(st.sampled_from([at, len(content)]))])).score(x)
    except InputError:
        return
    assert np.array_equal(scores, bundle.score(x))


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("manifest.json", lambda stored: stored.update(version=2), "newer Wardwatch"),
        ("manifest.json", lambda stored: stored["features"].reverse(), "schema hash"),
        ("manifest.json", lambda stored: stored.pop("classes"), "lacks 'classes'"),
        ("manifest.json", lambda stored: stored["classes"].append("more"), "malformed"),
        ("trees.json", lambda stored: stored["trees"][0]["column"].__setitem__(0, 99), "do not fit"),
        ("trees.json", lambda stored: stored["trees"][0].update({"class": 3}), "malformed"),
        ("trees.json", lambda stored: stored["trees"][0]["value"].pop(), "malformed"),
    ],
)
def test_a_malformed_member_is_named(bundle, member, change, cause):
    with pytest.raises(InputError, match=cause):
        Bundle(edited(bundle, member, change)).score(arrays(5)[0])


def test_a_file_that_expands_hugely_is_refused_unexpanded():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file, file.open("big", "w") as member:
        for _ in range(257):
            member.write(bytes(1 << 20))
    with pytest.raises(InputError, match="expands to more than 256 MiB"):
        Bundle(buffer.getvalue())


def test_serving_loads_no_training_library(table_bundle, tmp_path):
    table_bundle.save(tmp_path / "m")
    table().write_csv(tmp_path / "t.csv")
    script = (
        "import sys, wardwatch_models as m; b = m.Bundle.load('m'); m.predict(b, 't.csv'); m.evaluate(b, 't.csv');"
        "print(*{'torch', 'sklearn', 'xgboost', 'scipy', 'pandas', 'networkx', 'onnx', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == ""


def test_the_graph_links_each_class_to_what_reveals_it(bundle):
    assert [bundle.graph.reveals(name)[0].feature for name in ("flood", "scan")] == ["packets", "ports"]
    assert bundle.graph.reveals("scan")[0].direction == 1
    assert bundle.graph.techniques("scan") == ("T1046",)
    assert (bundle.usual[0], bundle.usual[5], bundle.weights[5]) == (7, 7, 0)
    graph = nx.parse_graphml(bundle.graph.graphml())
    assert graph["feature:ports"]["class:scan"]["weight"] == 1
    assert nx.has_path(graph, "dataset:training data", "technique:T1046")
