import json

import networkx as nx
import polars as pl
import pytest

from tests.models.samples import QUICK, table
from wardwatch_models import Plan, evaluate, train

SETTINGS = [f"--set={name}={value}" for name, value in QUICK.items()]


def test_a_table_goes_from_training_to_predictions_and_reports(wardwatch, tmp_path):
    table().write_csv(tmp_path / "old.csv")
    fresh = table(200, seed=1)
    fresh.write_parquet(tmp_path / "new.parquet")

    trained = wardwatch("train", "old.csv", "--label", "KIND", "--out", "m", *SETTINGS, cwd=tmp_path)
    assert "left out (identity): from" in trained.stderr
    assert "Plain XGBoost" in trained.stdout

    wardwatch("predict", "new.parquet", "--model", "m", "--out", "p.csv", cwd=tmp_path)
    right = (pl.read_csv(tmp_path / "p.csv")["prediction"] == fresh["kind"]).mean()
    scored = wardwatch("evaluate", "new.parquet", "--model", "m", "--json", "--report", "r.html", cwd=tmp_path)
    assert json.loads(scored.stdout)["accuracy"] == pytest.approx(right)
    assert right > 0.98
    assert "Port Scan" in (tmp_path / "r.html").read_text()

    for name in ("g.graphml", "g.html"):
        wardwatch("graph", "--model", "m", "--out", name, cwd=tmp_path)
    assert nx.read_graphml(tmp_path / "g.graphml").has_edge("class:Port Scan", "technique:T1046")
    assert "T1046" in (tmp_path / "g.html").read_text()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train t.csv --label nope --out m2", "no label column 'nope'"),
        ("train t.csv --label kind --out t.csv", "would be overwritten"),
        ("train t.csv --label kind --out nowhere/m", "no such folder"),
        ("predict t.csv --model t.csv --out p.csv", "not a usable model bundle"),
        ("predict t.csv --model m --out m", "would be overwritten"),
        ("graph --model m --out g.png", ".graphml"),
    ],
)
def test_bad_usage_gets_one_line_and_changes_nothing(wardwatch, table_bundle, tmp_path, command, cause):
    table().write_csv(tmp_path / "t.csv")
    table_bundle.save(tmp_path / "m")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (line,) = wardwatch(*command.split(), status=2, cwd=tmp_path).stderr.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_file_names_can_be_the_labels(tmp_path):
    for (kind,), rows in table().drop("n").group_by("kind"):
        rows.drop("kind").write_csv(tmp_path / f"{kind}.csv")
    bundle = train(tmp_path, plan=Plan("efl-lstm", test_share=0, changes=QUICK))
    assert bundle.classes == ("Normal", "DoS", "Port Scan")
    assert evaluate(bundle, tmp_path / "DoS.csv")["per_class"]["DoS"]["recall"] > 0.98
