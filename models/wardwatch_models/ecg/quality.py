"""SMOFEL's quality gates, on windows of 2 s that overlap by half."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wardwatch_models.ecg.signal import BAND, RATE, Trace, filtered
from wardwatch_models.schema import Integers, Mask

WINDOW, STEP = 2 * RATE, RATE
_FLAT = 0.02  # of the record's usual amplitude
_SNR = 15.0  # dB
_PEAKS = (1, 9)  # in a window: 30 to 270 beats a minute
_DEVIATIONS = 3.0
_DRIFT = 1.0  # of the record's usual amplitude


def gates(trace: Trace, peaks: Integers) -> dict[str, Mask]:
    """For each gate, the windows that fail it."""

    def windows(values: np.ndarray) -> np.ndarray:
        return sliding_window_view(values, WINDOW)[::STEP]

    amplitude = np.ptp(windows(trace.clean), axis=1)
    usual = np.median(amplitude)
    power, noise = windows(trace.clean**2), windows(filtered(trace.raw, BAND[1], "highpass") ** 2)
    beats = windows(np.bincount(peaks, minlength=len(trace.clean))).sum(axis=1)
    return {
        "flat line": np.ptp(windows(trace.raw), axis=1) <= _FLAT * usual,
        "gap": windows(trace.missing).any(axis=1),
        "noise": power.sum(axis=1) < noise.sum(axis=1) * 10 ** (_SNR / 10),
        "R peaks": (beats < _PEAKS[0]) | (beats > _PEAKS[1]),
        "amplitude": np.abs(amplitude - amplitude.mean()) > _DEVIATIONS * amplitude.std(),
        "baseline drift": np.ptp(windows(filtered(trace.raw, BAND[0], "lowpass")), axis=1) > _DRIFT * usual,
    }


def usable(trace: Trace, peaks: Integers) -> Mask:
    """Whether the window most nearly centred on each beat passes every gate."""
    failed = np.any(list(gates(trace, peaks).values()), axis=0)
    return ~failed[((peaks - STEP // 2) // STEP).clip(0, len(failed) - 1)]
