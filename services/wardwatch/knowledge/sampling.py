"""Picks the behaviour rows by which drift is measured."""

import numpy as np

from wardwatch.traffic.behaviour.features import STEPS, WIDTH
from wardwatch.traffic.behaviour.tracker import Tracker
from wardwatch.traffic.records import Records

MAX_ROWS = 256
_REGULAR = 10  # rows, before which a device may be no more than a forged address
_LATELY = 600  # windows


def sample(tracker: Tracker) -> Records:
    """The latest row of some of the hospital's regular devices, whether or not it passed the first stage."""
    devices = tracker.tables["devices"].rows
    is_regular = (devices["rows"] >= _REGULAR) & (devices["outside"] == 0)
    [numbers] = np.nonzero(is_regular & (devices["last"] > tracker.clock["now"] - _LATELY))
    chosen = devices[np.random.default_rng(int(tracker.clock["serial"])).permutation(numbers)[:MAX_ROWS]]
    rings = chosen["history"].reshape(len(chosen), STEPS, WIDTH)
    return rings[np.arange(len(chosen)), (chosen["rows"] - 1) % STEPS].astype("<f4")
