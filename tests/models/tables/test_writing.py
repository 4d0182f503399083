import csv
import os
from pathlib import Path

import polars as pl
import pytest

from wardwatch_models.errors import InputError
from wardwatch_models.tables.writing import write_table


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =x", "\tx", "-1", "+2.5", 'a,"b"\nc', "DoS-SYN"]
    write_table([pl.DataFrame({"=name": texts, "value": -1.5})], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "value"]
    assert rows == [[text, "-1.5"] for text in ["'" + text for text in texts[:6]] + texts[6:]]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_batches_are_joined_in_order(tmp_path, name):
    assert write_table((pl.DataFrame({"n": [n]}) for n in range(12)), tmp_path / name) == 12
    assert (pl.read_csv if name.endswith("csv") else pl.read_parquet)(tmp_path / name)["n"].to_list() == list(range(12))
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path, name):
    def frames():
        yield pl.DataFrame({"n": [1]})
        raise InputError("bad row")

    (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError):
        write_table(frames(), tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "earlier"}


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "real.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("real.csv")
    write_table([pl.DataFrame({"n": [1]})], tmp_path / "link.csv")
    assert (tmp_path / "real.csv").read_text() == "n\n1\n"
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o600


def test_errors_name_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError) as failure:
        write_table([pl.DataFrame({"n": [1]})], tmp_path / "absent" / "out.csv")
    assert failure.value.filename == str(tmp_path / "absent" / "out.csv")


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="there is no /dev/full")
def test_a_full_disk_is_an_error_with_its_cause():
    with pytest.raises(OSError, match="No space"):
        write_table([pl.DataFrame({"n": [1]})], Path("/dev/full"))
