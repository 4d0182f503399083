"""Reading a record's signal and cleaning it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray
from scipy import signal, stats

from wardwatch_models.errors import InputError
from wardwatch_models.schema import Integers, Mask

Wave = NDArray[np.float64]

RATE = 128  # Hz
BAND = (0.5, 40.0)  # Hz
_LEADS = ("mlii", "ii", "ml2")  # the lead that beats are judged on, if the record has it; otherwise its first
_SHORTEST = 10  # seconds
_MOST_SAMPLES = 100_000_000  # over all leads
_SPIKY = 1.0  # excess kurtosis; heartbeats lie far above, and noise or motion near 0
_ICA_SAMPLES = 50_000


@dataclass(frozen=True)
class Trace:
    """One lead at 128 Hz."""

    raw: Wave
    clean: Wave
    missing: Mask
    source_rate: float


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError):
        raise
    except Exception as error:  # the WFDB readers raise many kinds of error on a damaged file
        raise InputError(f"{path}: not a readable WFDB file ({error})") from error


def read_trace(header: Path) -> Trace:
    with reading(header):
        sizes = wfdb.read_header(header.absolute())
        if (sizes.n_frames or 0) * sizes.n_signals > _MOST_SAMPLES:
            raise InputError(f"{header}: more than {_MOST_SAMPLES:,} samples; cut the record into parts")
        record = wfdb.read_record(header.absolute(), layout="uniform")
        values, rate = record.signals.values, float(record.metadata.fs)
        names = [(lead.name or "").lower() for lead in record.metadata.signals]
        # Pressure, breathing and the like are not mixtures of the heart's electrical sources.
        leads = [at for at, lead in enumerate(record.metadata.signals) if (lead.units or "mV").lower()[-1:] == "v"]
    if not leads:
        raise InputError(f"{header}: no signal is in volts, so none is an ECG lead")
    if not 2 * BAND[1] <= rate <= 100_000 or len(values) < _SHORTEST * rate:
        raise InputError(f"{header}: an ECG needs at least {_SHORTEST} s at {2 * BAND[1]:g} Hz or more")
    leads.sort(key=lambda at: names[at] not in _LEADS)

    gaps = np.isnan(values[:, leads[0]])
    ratio = Fraction(RATE / rate).limit_denominator(10_000)
    raw = np.array([signal.resample_poly(_bridged(values[:, at]), *ratio.as_integer_ratio()) for at in leads])
    missing = np.zeros(raw.shape[1], bool)
    missing[resampled(np.flatnonzero(gaps), rate, len(missing))] = True
    return Trace(raw[0], without_artefacts(filtered(raw, BAND, "bandpass"))[0], missing, rate)


def resampled(samples: Integers, rate: float, length: int) -> Integers:
    return np.round(samples * (RATE / rate)).astype(np.int64).clip(0, length - 1)


def filtered(waves: Wave, cutoff: float | tuple[float, float], kind: str) -> Wave:
    return signal.sosfiltfilt(signal.butter(3, cutoff, kind, fs=RATE, output="sos"), waves)


def without_artefacts(leads: Wave) -> Wave:
    """Given several leads, removes the independent components that are not spiky as heartbeats are."""
    sample = leads[:, :: -(-leads.shape[1] // _ICA_SAMPLES)].T
    if len(leads) < 2 or np.linalg.matrix_rank(sample) < 2:
        return leads
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        ica = FastICA(np.linalg.matrix_rank(sample), random_state=0).fit(sample)
    noise = stats.kurtosis(ica.transform(sample)) < _SPIKY
    return leads if noise.all() else leads - ica.mixing_[:, noise] @ ica.transform(leads.T).T[noise]


def _bridged(values: Wave) -> Wave:
    """Centred, with straight lines across missing samples."""
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        return np.zeros(len(values))
    return np.interp(np.arange(len(values)), known, values[known]) - np.median(values[known])
