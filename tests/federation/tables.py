"""Small labelled tables for sites."""

import numpy as np
import polars as pl

CLASSES = ("benign", "flood", "scan")


def table(seed, rows=900, classes=CLASSES, spread=0.8):
    """Each class has its own centre, the same at every site. `src_ip` must never be offered."""
    rng = np.random.default_rng(seed)
    label = rng.choice(classes, rows)
    y = np.array([CLASSES.index(name) for name in label])
    x = np.random.default_rng(0).normal(0, 1.5, (3, 5))[y] + rng.normal(0, spread, (rows, 5))
    columns = {f"measure {letter}": x[:, at].round(4) for at, letter in enumerate("abcde")}
    others = {
        "service": rng.choice(["mqtt", "hl7", "dicom"], rows),
        "src_ip": [f"10.0.{seed % 200}.{host}" for host in rng.integers(1, 9, rows)],
    }
    return pl.DataFrame(columns | others | {"label": label})
