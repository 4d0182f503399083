import numpy as np
import polars as pl
import pytest

from tests.models.samples import episodes, table
from wardwatch_models import Choices, InputError
from wardwatch_models.records.labels import benign_label, techniques
from wardwatch_models.records.leaks import leak
from wardwatch_models.records.sampling import draw
from wardwatch_models.records.training import load

ROWS = 2000
RNG = np.random.default_rng(0)
Y = RNG.choice(3, ROWS, p=[0.7, 0.2, 0.1])
NOISE = RNG.lognormal(3, 1, ROWS)


def dataset(source, label=None, **choices):
    return load(source, label, Choices(**choices), lambda message: None)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("a", [f"192.168.1.{label}" for label in Y], "identity"),
        ("a", [f"84:3A:4B:0F:5B:0{label}" for label in Y], "identity"),
        ("a", [f"fe80::{label}" for label in Y], "identity"),
        ("a", [f"C{value:.9f}" for value in NOISE], "identity"),
        ("deviceId", RNG.integers(9, size=ROWS), "identity"),
        ("id.orig_h", RNG.integers(9, size=ROWS), "identity"),
        ("a", [f"2024-03-0{label + 1} 10:00" for label in Y], "clock"),
        ("a", [f"{label + 1}/3/24" for label in Y], "clock"),
        ("a", 1.7e12 + NOISE * 1e4, "clock"),
        ("a", NOISE.cumsum(), "clock"),
        ("frame.time_relative", NOISE, "clock"),
        ("a", np.arange(ROWS) % 500, "counter"),
        ("a", RNG.permutation(5 * ROWS)[:ROWS], "counter"),
        ("Unnamed: 0", NOISE, "counter"),
        ("tcp.srcport", RNG.integers(32768, 61000, ROWS), "counter"),
        ("a", (Y > 0).astype(int), "label"),
        ("a", Y * 10, "label"),
        ("a", [f"v{label}{label and row % 2}" for row, label in enumerate(Y)], "label"),
        ("attack_cat", RNG.integers(3, size=ROWS), "label"),
        ("a", [f"message {value}" for value in RNG.integers(500, size=ROWS)], "free text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_leak_is_found_in_a_table_never_seen(name, values, reason):
    assert leak(pl.Series(name, values), Y, 0) == reason


@pytest.mark.parametrize(
    "name",
    [
        "Time_To_Live",
        "ip.ttl",
        "frame.time_delta",
        "response_time",
        "fin_flag_number",
        "Number",
        "dst_port",
        "y",
        "IAT",
    ],
)
def test_a_measurement_is_kept_whatever_it_is_called(name):
    assert leak(pl.Series(name, NOISE), Y, 0) is None


@pytest.mark.parametrize(
    "values",
    [
        (NOISE * 1e7).round(),
        RNG.integers(10**6, size=ROWS),
        37 + RNG.normal(0, 0.01, ROWS).cumsum(),
        NOISE + 1000 * Y,
        np.where(Y == 1, "ICMP", "TCP"),
    ],
    ids=["large", "uniform", "drifting", "telling", "protocol"],
)
def test_a_measurement_is_kept_whatever_it_holds(values):
    assert leak(pl.Series("a", values), Y, 0) is None


def test_leaks_are_named_and_can_be_overruled():
    leaks = {"n": "counter", "seen": "clock", "from": "identity", "constant": "constant", "bad": "label"}
    assert dataset(table(), "kind").left_out == leaks
    changed = dataset(table(), "kind", keep=["FROM"], drop=["noise"])
    assert "from" in changed.inputs.columns
    assert changed.left_out["noise"] == "dropped"
    assert any("'from' alone predicts the label" in warning for warning in changed.warnings)
    assert dataset(table(), "kind", protocol="paper").left_out == {"constant": "constant", "bad": "label"}
    with pytest.raises(InputError, match="--drop names 'nose'"):
        dataset(table(), "kind", drop=["nose"])
    with pytest.raises(InputError, match=r"no column is left.*n \(counter\)"):
        dataset(table().select("n", "kind"), "kind")


def test_wustls_leaks_are_found_without_its_layout(data):
    frame = pl.read_csv(data / "tables/wustl-ehms-2020.csv.gz", infer_schema=False)
    names = dict(zip(frame.columns, (f"c{at}" for at in range(frame.width)), strict=True))
    left_out = dataset(frame.rename(names), names["Attack Category"]).left_out
    found = {name for name, alias in names.items() if left_out.get(alias, "constant") != "constant"}
    assert found == {"SrcAddr", "DstAddr", "SrcMac", "DstMac", "Sport", "Packet_num", "Label"}


def test_a_table_sorted_by_class_gets_no_context():
    assert dataset(episodes(), ordered=True).ordered
    sorted_by_class = dataset(episodes().sort("label"), ordered=True)
    assert not sorted_by_class.ordered
    assert "sorted by class" in sorted_by_class.warnings[0]


def test_ordered_rows_are_split_by_time():
    assert draw(dataset(episodes(1000), ordered=True), 10**6, 0.3, 0).test.tolist() == [False] * 700 + [True] * 300


def test_duplicates_and_patients_stay_on_one_side():
    twice = pl.concat([table(), table()])
    test = draw(dataset(twice, "kind"), 10**6, 0.2, 0).test
    assert 0.15 < test.mean() < 0.25
    assert np.array_equal(test[:900], test[900:])
    patients = RNG.integers(20, size=900)
    test = draw(dataset(table().with_columns(PatientID=patients), "kind"), 10**6, 0.2, 0).test
    assert test.any()
    assert not set(patients[test]) & set(patients[~test])


def test_a_large_table_keeps_its_rare_classes_and_its_proportions():
    whole = dataset(table(), "kind")
    sample = draw(whole, 400, 0.2, 0)
    assert 398 <= len(sample.rows) <= 400
    assert (whole.y[sample.rows] == 2).sum() == (whole.y == 2).sum()
    shares = np.bincount(whole.y[sample.rows], sample.weight) / len(sample.rows)
    np.testing.assert_allclose(shares, np.bincount(whole.y) / 900, rtol=1e-5)


@pytest.mark.parametrize("benign", ["BENIGN", "Normal.", "No Attack", "non-malicious", "0", "0.0", "False"])
def test_the_benign_label_is_recognised(benign):
    assert benign_label(["abnormal", benign, "1"], None) == benign


@pytest.mark.parametrize("labels", [["cat", "dog"], ["benign", "normal", "dos"], ["-1", "1"]])
def test_a_doubtful_benign_label_is_asked_for(labels):
    with pytest.raises(InputError, match="--benign"):
        benign_label(labels, None)
    assert benign_label(labels, labels[1].upper()) == labels[1]


def test_class_names_suggest_techniques():
    found = [techniques(name) for name in ("ARP_Spoofing", "TCP_IP-DDoS-SYN", "DoS", "Recon", "windows")]
    assert found == [["T1557.002"], ["T1498"], ["T1499"], ["T1046"], []]
