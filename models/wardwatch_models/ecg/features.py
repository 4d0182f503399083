"""Describing each beat against its own record, so that what is learned carries over to other patients."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, percentile_filter, uniform_filter1d

from wardwatch_models.ecg.signal import RATE, Wave
from wardwatch_models.schema import Integers

# Samples before and after the R peak, at 128 Hz.
_PARTS = {"P wave": (-32, -8), "QRS": (-8, 10), "T wave": (10, 48), "beat": (-24, 40)}
_BEFORE, _AFTER = 32, 48
_SLIP = 3  # samples by which a peak may be moved to fit the usual beat
_NEAR, _FAR = 31, 301  # beats
_RR = (0.2, 2.0)  # seconds; what lies outside is a false peak or a pause


def describe(wave: Wave, peaks: Integers) -> dict[str, Wave]:
    """Features of rhythm and of shape, for at least three beats."""
    rhythm, early = _rhythm(peaks)
    features = rhythm | _shape(wave, peaks, early)
    return features | _in_proportion(features)


def _rhythm(peaks: Integers) -> tuple[dict[str, Wave], np.ndarray]:
    intervals = np.maximum(np.diff(peaks), 1) / RATE
    before, after = np.append(np.median(intervals), intervals), np.append(intervals, np.median(intervals))
    # Pairs of intervals, so that alternating early and late beats leave the pace where it was.
    pace = median_filter((before + after) / 2, _NEAR, mode="mirror")
    jumps = np.abs(np.log(after / before))
    # Means and a high percentile, because within a run of early beats a median would take them for the norm.
    ratios = {
        "RR before / recent mean": before / uniform_filter1d(before, 11, mode="mirror"),
        "RR before / minute's RMS": before / np.sqrt(uniform_filter1d(before**2, 61, mode="mirror")),
        "RR before / long mean": before / uniform_filter1d(before, _FAR, mode="mirror"),
        "RR before / long RR": before / percentile_filter(before, 90, _FAR, mode="mirror"),
        "RR before / record's mean": before / before.mean(),
        "RR before / RR after": before / after,
        "RR before / the one before": before / _shifted(before, 1),
        "RR after / pace": after / pace,
        "RR around / pace": (before + after) / 2 / pace,
        "RR two back / pace": _shifted(before, 1) / pace,
        "RR before / longest of the last nine": before / maximum_filter1d(before, 9, origin=4, mode="mirror"),
        "RR before / longest of the next nine": before / maximum_filter1d(after, 9, origin=-4, mode="mirror"),
        "RR before / nearby long RR": before / percentile_filter(before, 75, _NEAR, mode="mirror"),
        "RR before / record's median": before / np.median(before),
    }
    features = {name: np.log(ratio).clip(-1, 1) for name, ratio in ratios.items()}
    features["irregularity"] = np.log(percentile_filter(jumps, 30, _NEAR, mode="mirror") + 0.01)
    features |= {"RR before": np.log(before.clip(*_RR)), "RR after": np.log(after.clip(*_RR))}
    return features, before < 0.92 * pace


def _shape(wave: Wave, peaks: Integers, early: np.ndarray) -> dict[str, Wave]:
    padded = np.pad(wave, (_BEFORE + _SLIP, _AFTER + _SLIP))

    def cut(centres: Integers) -> Wave:
        beats = padded[centres[:, None] + _SLIP + np.arange(_BEFORE + _AFTER)]
        return beats - np.median(beats, axis=1, keepdims=True)

    def part(beats: Wave, name: str) -> Wave:
        return beats[..., _BEFORE + _PARTS[name][0] : _BEFORE + _PARTS[name][1]]

    on_time = ~early if (~early).any() else early
    usual = np.median(cut(peaks)[on_time], axis=0)
    fits = [part(cut(peaks + slip), "QRS") @ part(usual, "QRS") for slip in range(-_SLIP, _SLIP + 1)]
    beats = cut(peaks + np.argmax(fits, axis=0) - _SLIP)
    usual = np.median(beats[on_time], axis=0)
    size = np.ptp(usual) + 1e-9
    # A lead's view of the heart drifts with posture, so beats are also held against their neighbours.
    nearby = np.empty_like(beats)
    for start in range(0, len(beats), _NEAR):
        around = slice(max(0, start - 2 * _NEAR), start + 3 * _NEAR)
        nearby[start : start + _NEAR] = np.median(np.vstack([beats[around][on_time[around]], usual]), axis=0)

    features = {}
    for name in _PARTS:
        for whose, model in (("usual", usual), ("nearby", nearby)):
            own, other = _centred(part(beats, name)), _centred(part(model, name))
            distance = np.log(_length(own - other) / size + 1e-3)
            unlike = np.log(1.001 - (own * other).mean(axis=1) / (_length(own) * _length(other) + 1e-12))
            features[f"{name}: unlike {whose}"] = unlike
            features[f"{name}: distance from {whose}"] = distance
            features[f"{name}: distance from {whose}, over the common one"] = distance - percentile_filter(
                distance, 30, 2 * _NEAR + 1, mode="mirror"
            )
    own, other = part(beats, "QRS"), part(nearby, "QRS")
    features["QRS: width / nearby"] = np.log(_width(own) / _width(other))
    features["QRS: width"] = np.log(_width(own))
    features["QRS: height / nearby"] = np.log((np.ptp(own, axis=1) + size / 100) / (np.ptp(other, axis=1) + size / 100))
    features["T wave: size / nearby"] = np.log(
        (_length(part(beats, "T wave")) + size / 10) / (_length(part(nearby, "T wave")) + size / 10)
    )
    return features


def _in_proportion(features: dict[str, Wave]) -> dict[str, Wave]:
    """An early or odd beat means little in fibrillation or noise, where all beats are so."""
    more = {}
    for other in ("recent mean", "minute's RMS", "the one before", "RR after", "long RR"):
        earliness = features[f"RR before / {other}"] / (np.exp(features["irregularity"]) + 0.01)
        more[f"RR before / {other}, over irregularity"] = np.arcsinh(earliness)
    for name in ("P wave: unlike nearby", "QRS: unlike nearby", "beat: distance from nearby"):
        values = features[name]
        more[f"{name}, the common one"] = percentile_filter(values, 30, _NEAR, mode="mirror")
        more[f"{name}, over the beat before"] = values - _shifted(values, 1)
        more[f"{name}, over the beat after"] = values - _shifted(values, -1)
    return more


def _shifted(values: Wave, beats: int) -> Wave:
    """The values of that many beats earlier. At the ends, a beat stands in for its missing neighbour."""
    return values[(np.arange(len(values)) - beats).clip(0, len(values) - 1)]


def _centred(waves: Wave) -> Wave:
    return waves - waves.mean(axis=-1, keepdims=True)


def _length(waves: Wave) -> Wave:
    return np.sqrt((waves**2).mean(axis=-1))


def _width(waves: Wave) -> Wave:
    """Size over steepness, which needs no search for where a complex begins and ends."""
    return (_length(waves) + 1e-9) / (_length(np.diff(waves)) + 1e-9)
