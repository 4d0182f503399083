import gzip
import io
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from wardwatch_models.errors import InputError
from wardwatch_models.tables import delimited, reading, workbook
from wardwatch_models.tables.reading import read_batches, read_table

CLEAN = "Sport,Rate,Flgs,Label\n80,1234.5,e s,0\n443,-0.25,e,01\n22,3.0,M,Recon\n"
ROWS = [(80.0, 1234.5, "e s", "0"), (443.0, -0.25, "e", "01"), (22.0, 3.0, "M", "Recon")]
HEADER, *LINES = CLEAN.splitlines(keepends=True)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def batches(path, notes=None):
    return [row for frame in read_batches(path, ["Sport", "Rate"], ["Flgs", "Label"], notes) for row in frame.rows()]


WAYS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("-0.25", '"-0,25"').replace("3.0", "3"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Ward 3, March\nExported by,Wardwatch\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": "Network,,,Truth\n" + CLEAN,
    "units": HEADER + "port,1/s,,\n" + "".join(LINES),
    "dashes for units": HEADER + "-,-,,\n" + "".join(LINES),
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,1237.25,,\n",
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": "".join('"' + line.replace(",", '", "') + '" \n' for line in CLEAN.splitlines()),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "empty rows": CLEAN.replace("\n4", "\n\n  \n,,,\n4") + "\n\n",
    "repeated headers": HEADER + LINES[0] + HEADER.upper() + LINES[1] + "\ufeff" + HEADER + LINES[2],
    "services and hex": CLEAN.replace("80", "HTTP").replace("443", "0x01bb"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_table_saved_another_way_reads_the_same(saved, way):
    table, notes = read_table(saved(WAYS[way])), []
    assert table.frame.rows() == batches(saved(WAYS[way]), notes) == ROWS
    assert (table.frame.columns, table.label, table.notes, notes) == (
        ["Sport", "Rate", "Flgs", "Label"],
        "Label",
        [],
        [],
    )


@pytest.mark.parametrize("way", ["clean", "decimal commas", "services and hex", "padding", "empty rows"])
def test_the_size_of_blocks_changes_nothing(saved, way, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 150)
    assert read_table(saved(WAYS[way] * 6)).frame.rows() == ROWS * 6


def test_columns_may_come_in_any_order_and_case(saved):
    lines = [",".join(line.split(",")[::-1]) + ",more" for line in CLEAN.replace("Sport", "S_PORT").splitlines()]
    other = saved("\n".join(lines), "other.csv")
    assert batches(other) == ROWS
    both = read_table([saved(CLEAN), other], "label")
    assert (both.frame.rows(), both.file_rows) == (ROWS * 2, [3, 3])


def test_parquet_and_frames_are_tidied_alike(saved):
    frame = pl.DataFrame(
        {
            "Sport": ["http", "443", "22"],
            "Rate": [1234.5, -0.25, 3],
            "Flgs": ["e s ", "e", "M"],
            "Label": ["0", "01", "Recon"],
        }
    )
    frame.write_parquet(buffer := io.BytesIO())
    for source in (frame, saved(buffer.getvalue(), "[a].bin"), saved(gzip.compress(buffer.getvalue()), "b.gz")):
        assert read_table(source).frame.rows() == batches(source) == ROWS


def test_a_workbook_gives_its_largest_sheet_at_full_precision(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Read me").write(0, 0, "Notes")
        sheet = book.add_worksheet("Data")
        rows = [["Ward 3"], [], HEADER.strip().split(","), [80, 1.5e-12, "e", 0], [], *[["https", "2", "M", 1]] * 150]
        for index, row in enumerate(rows):
            sheet.write_row(index + 1, 1, row)
    assert batches(tmp_path / "t.xlsx") == [(80, 1.5e-12, "e", "0"), *[(443, 2, "M", "1")] * 150]


def test_one_far_cell_cannot_make_a_workbook_fill_the_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "label")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="spans more than"):
        read_table(tmp_path / "t.xlsx")


def test_no_row_is_dropped_for_its_values_and_junk_is_reported(saved):
    path, notes = saved(CLEAN + "1,inf,,a\n2,,,\n,n/a,e,b\n3,about 12,e,b\n4\n"), []
    assert [row[:2] for row in batches(path, notes)[3:]] == [(1, None), (2, None), (None, None), (3, None), (4, None)]
    assert len(notes) == 1
    assert "'Rate'" in notes[0] and "'about 12'" in notes[0]


def test_a_value_that_is_also_a_column_name_is_no_header(saved):
    assert batches(saved(CLEAN + ",,,Rate\n"))[3:] == [(None, None, None, "Rate")]


def test_a_text_column_that_starts_with_blanks_stays_text(saved):
    table = read_table(saved("a,b,topic,label\n" + "1,1700000001,,x\n" * 3000 + "1,2,ward/pump,y\n"))
    assert table.frame.row(-1) == (1, 2, "ward/pump", "y")
    assert table.frame.dtypes[:2] == [pl.Float32, pl.Float64]


def test_labels_that_differ_in_case_are_one_class(saved):
    table = read_table(saved("a,b,label\n1,1,normal\n2,1,Normal\n3,1,normal\n4,1,None\n"))
    assert table.frame["label"].to_list() == ["normal", "normal", "normal", "None"]
    assert table.notes == ["the label 'Normal' was read as 'normal'"]


def test_unnamed_and_repeated_columns_are_all_kept(saved):
    assert read_table(saved(",a,a,label\n0,1,2,x\n1,3,4,y\n")).frame.columns == ["Unnamed: 0", "a", "a.1", "label"]
    assert read_table(saved("0,1,2,label\n5,1,2,x\n")).frame.columns == ["0", "1", "2", "label"]


@settings(max_examples=30)
@given(st.lists(st.text('ab",;\n\t é', min_size=1).map(lambda text: f"<{text}>"), min_size=1, max_size=30))
def test_any_text_survives_quoting(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("quoted") / "t.csv"
    pl.DataFrame({"a": 1.5, "b": 2, "c": 3, "text": texts}).write_csv(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_BYTES", 200)
        assert pl.concat(read_batches(path, [], ["text"]))["text"].to_list() == texts


@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 5),
    st.sampled_from([b'"', b",", b"\n", b"\0", b"\xff", b"\r", b"", b";"]),
)
def test_damage_gives_a_table_or_a_clear_refusal(tmp_path_factory, at, length, piece):
    path = tmp_path_factory.mktemp("damaged") / "t.csv"
    path.write_bytes(CLEAN.encode()[:at] + piece + CLEAN.encode()[at + length :])
    try:
        assert 1 <= read_table(path).frame.height <= 4
    except InputError as refusal:
        assert str(refusal).startswith(str(path))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("".join(LINES), "no row of column names"),
        (CLEAN.replace("Rate", "Load"), "missing column 'Rate'"),
        (CLEAN + "1,2,e,x,y\n", "row 4 below the header has more cells"),
        (CLEAN + '1,2,"e,x\n1,2,e,x\n', "quoted cell is not closed"),
        (CLEAN + "Rate,Sport,Flgs,Label\n1,2,e,x\n", "another order"),
        ("Sport;Rate;Flgs;Label\n1;1,234;e;x\n", "'1,234' marks decimals or thousands"),
        (HEADER + "1,5 /s,e,x\n" * 3, "'Rate' should hold numbers, not '5 /s'"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged or cut off"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_refused_with_its_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        batches(saved(content))
    assert "table.csv" in str(refusal.value)


def test_a_missing_label_is_named_beside_the_columns(saved):
    with pytest.raises(InputError, match="no label column 'Truth'; the columns are Sport, Rate"):
        read_table(saved(CLEAN), "Truth")
    with pytest.raises(InputError, match="--label"):
        read_table(saved(CLEAN.replace("Label", "Truth")))
    with pytest.raises(InputError, match="no rows"):
        read_table(saved(HEADER))


def test_input_past_a_limit_is_refused(saved, monkeypatch):
    with pytest.raises(InputError, match="longer than 1 MiB"):
        read_table(saved(gzip.compress(HEADER.encode() + b"1" * (9 << 20), 1)))
    monkeypatch.setattr(reading, "MOST_CELLS", 12)
    assert read_table(saved(CLEAN)).frame.height == 3
    with pytest.raises(InputError, match="more than 12 cells"):
        read_table(saved(CLEAN + LINES[0]))
    monkeypatch.setattr(workbook, "LARGEST_UNPACKED", 1 << 20)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet.xml", bytes(2 << 20))
    with pytest.raises(InputError, match="unpacks to more than 1 MiB"):
        read_table(saved(packed.getvalue()))


def test_in_a_folder_each_files_name_is_its_label(saved, tmp_path):
    for name in ("Benign_train.csv", "test/Port scan 2_test.pcap.csv"):
        saved("a,b\n1,2\n", name)
    for name in (".hidden.csv", "README.txt", "plot.png"):
        saved("Not a table", name)
    table = read_table(tmp_path)
    assert table.frame[table.label].to_list() == ["Benign", "Port scan 2"]
    assert pl.concat(read_batches(tmp_path, ["a"], [table.label])).rows() == [(1, "Benign"), (1, "Port scan 2")]


@pytest.mark.parametrize("name", ["^t$", "*", "^.*$"])
def test_a_column_may_be_named_like_a_pattern(name, saved):
    frame = pl.DataFrame({name: ["1", "2", "3,5"], "x": [4, 5, 6], "label": ["a", "b", "a"]})
    for source in (frame, saved(f'{name},x,label\n1,4,a\n2,5,b\n"3,5",6,a\n')):
        assert read_table(source).frame.rows() == [(1, 4, "a"), (2, 5, "b"), (3.5, 6, "a")]
    assert frame.columns[0] == name
