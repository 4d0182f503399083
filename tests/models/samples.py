"""Small seeded data, and settings that train on it in about a second."""

import numpy as np
import polars as pl

from wardwatch_models import Settings

CLASSES = ("benign", "flood", "scan")
FEATURES = ("packets", "ports", "share", "offset", "noise", "constant")
QUICK = {"epochs": 1, "min_updates": 120, "batch_size": 64, "learning_rate": 0.01, "folds": 1, "detector_folds": 1}
QUICK |= {"trees": 15, "tree_rate": 0.4, "column_share": 1.0, "forest_trees": 10}


def quick(method, **changes):
    return Settings.of(method, **QUICK | {"units": 200 if method == "elm" else 8} | changes)


def arrays(rows=900, steps=3, seed=0):
    """Floods send many packets, and scans touch many ports."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, rows, p=[0.7, 0.2, 0.1])
    x = np.floor(rng.lognormal(2, 0.5, (rows, steps, len(FEATURES))))
    x[y == 1, :, 0] *= 300
    x[y == 2, :, 1] *= 100
    x[:, :, 2] = rng.random((rows, steps))
    x[:, :, 3] = rng.normal(0, 50, (rows, steps))
    x[:, :, 5] = 7
    return x.astype(np.float32), y


def table(rows=900, seed=0):
    """The same attacks as a researcher's table, with every kind of leak beside them."""
    x, y = arrays(rows, 1, seed)
    rng = np.random.default_rng(seed + 1)
    return pl.DataFrame(
        {
            "n": np.arange(rows),
            "seen": 1.7e9 + y * 1e5 + rng.random(rows) * 1e4,
            "from": [f"10.0.0.{label + 1}" for label in y],
            **{name: x[:, 0, at] for at, name in enumerate(FEATURES)},
            "proto": rng.choice(["TCP", "UDP"], rows),
            "bad": (y > 0).astype(int),
            "kind": np.array(["Normal", "DoS", "Port Scan"])[y],
        }
    )


def episodes(rows=2400, seed=0):
    """Rows in time order. An attack lasts 8 rows, and only its first row shows anything."""
    rng = np.random.default_rng(seed)
    starts = np.arange(20, rows - 30, 40)
    starts += rng.integers(0, 20, len(starts))
    flag, label = np.full(rows, "ok", object), np.full(rows, "normal", object)
    flag[starts] = "reset"
    label[(starts[:, None] + np.arange(8)).ravel()] = "spoofing"
    return pl.DataFrame({"flag": list(flag), "delay": rng.random(rows), "label": list(label)})
