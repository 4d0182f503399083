import numpy as np
import pytest
import wfdb

from tests.models.samples import QUICK
from wardwatch_models import InputError, Plan, evaluate, predict, train
from wardwatch_models.ecg import quality
from wardwatch_models.ecg.beats import annotations, detect, read_beats
from wardwatch_models.ecg.evaluating import matched
from wardwatch_models.ecg.signal import RATE, read_trace, without_artefacts

FS = 250


def heartbeats(seed, seconds=90):
    """A signal, its peaks, and which of them are early, wide beats."""
    rng = np.random.default_rng(seed)
    abnormal = rng.random(seconds) < 0.15
    times = 1 + np.arange(seconds) * rng.uniform(0.75, 0.95) - 0.25 * abnormal
    clock = np.arange(seconds * FS)[:, None] / FS - times
    wave = np.exp(-((clock / np.where(abnormal, 0.035, 0.015)) ** 2)) + 0.2 * np.exp(-(((clock - 0.25) / 0.05) ** 2))
    wave = wave.sum(axis=1) * rng.uniform(0.8, 2) + rng.normal(0, 0.005, len(clock))
    return wave[: int((times[-1] + 1) * FS)], (times * FS).round().astype(int), abnormal


def write(path, wave, peaks=None, abnormal=None, unit="mV"):
    wfdb.write_signals(path, wave[:, None], fs=FS, kind="physical", formats=["16"], channel_names=["II"], units=[unit])
    if peaks is not None:
        marks = wfdb.Annotation(path.name, "atr", sample_indices=peaks, symbols=["NV"[int(bad)] for bad in abnormal])
        wfdb.write_annotations(path.with_suffix(".atr"), marks)
    return path.with_suffix(".hea")


@pytest.fixture(scope="module")
def ecg_bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ward")
    for patient in range(6):
        write(folder / f"p{patient}", *heartbeats(patient))
    return train(folder, plan=Plan("elm", refit=False, changes=QUICK | {"units": 100, "weigher": "rusboost"}))


def test_whole_patients_are_held_out(ecg_bundle):
    report = ecg_bundle.metrics["test"]
    assert "no patient on both sides" in report["split"]
    assert report["rows"] in (90, 180)
    assert report["attack"]["f1"] > 0.9


def test_a_record_without_annotations_gets_a_verdict_for_each_beat(ecg_bundle, tmp_path):
    wave, peaks, abnormal = heartbeats(9)
    verdicts = predict(ecg_bundle, write(tmp_path / "new", wave))
    np.testing.assert_allclose(verdicts["seconds"], peaks / FS, atol=0.05)
    assert ((verdicts["prediction"] == "abnormal").to_numpy() == abnormal).mean() > 0.95
    with pytest.raises(InputError, match=r"no new\.atr"):
        evaluate(ecg_bundle, tmp_path / "new")


def test_rejected_and_missed_beats_still_count(ecg_bundle, tmp_path):
    wave, peaks, abnormal = heartbeats(9)
    wave[20 * FS : 40 * FS] = 0
    header = write(tmp_path / "loose", wave, peaks, abnormal)
    annotated, detected = (evaluate(ecg_bundle, header, detect_peaks=own) for own in (False, True))
    assert annotated["rows"] == 90
    assert annotated["ecg"]["beats"]["failing_a_gate"] > 15
    assert detected["rows"] == 90 + detected["ecg"]["beats"]["false"]
    assert detected["ecg"]["beats"]["missed"] > 15


@pytest.mark.parametrize(
    ("gate", "spoil"),
    [
        ("flat line", lambda part: part * 0),
        ("gap", lambda part: np.where(np.arange(len(part)) % FS, part, np.nan)),
        ("noise", lambda part: part + 0.3 * np.sin(2 * np.pi * 50 * np.arange(len(part)) / FS)),
        ("amplitude", lambda part: part * 6),
        ("baseline drift", lambda part: part + 8 * np.sin(np.pi * np.arange(len(part)) / len(part)) ** 2),
    ],
)
def test_each_gate_rejects_its_own_fault(tmp_path, gate, spoil):
    wave, peaks, _ = heartbeats(1)
    wave[30 * FS : 34 * FS] = spoil(wave[30 * FS : 34 * FS])
    failed = np.flatnonzero(quality.gates(read_trace(write(tmp_path / "r", wave)), peaks * RATE // FS)[gate])
    assert len(failed)
    assert 27 <= failed.min() <= failed.max() <= 35


def test_ica_removes_motion_that_two_leads_share():
    heart = heartbeats(0)[0]
    motion = np.sin(np.arange(len(heart)) / 17)
    cleaned = without_artefacts(np.array([heart + motion, 0.5 * heart - motion]))
    assert np.corrcoef(cleaned[0], heart)[0, 1] > 0.99


def test_each_beat_is_matched_at_most_once():
    assert matched(np.array([98, 105, 260, 400]), np.array([100, 200, 401])).tolist() == [0, -1, -1, 2]


def test_unusable_records_are_named(tmp_path, table_bundle):
    (tmp_path / "junk.hea").write_text("not a header\n")
    wave = heartbeats(0)[0]
    cases = {
        "not a readable WFDB": tmp_path / "junk.hea",
        "at least 10 s": write(tmp_path / "short", wave[:FS]),
        "in volts": write(tmp_path / "pressure", wave, unit="mmHg"),
        "fewer than 3": write(tmp_path / "flat", np.arange(len(wave)) * 0.0),
    }
    for cause, header in cases.items():
        with pytest.raises(InputError, match=cause):
            read_beats(header, annotated=False)
    with pytest.raises(InputError, match="trained on a table"):
        predict(table_bundle, tmp_path / "short.hea")


@pytest.mark.parametrize("record", ["100", "101"])
def test_the_beats_of_real_records_are_found(data, record):
    header = data / f"mitdb/{record}.hea"
    trace = read_trace(header)
    marked, found = annotations(header, trace)[0], detect(trace)
    assert (matched(found, marked) >= 0).sum() > 0.995 * max(len(marked), len(found))
