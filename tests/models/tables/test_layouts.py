import polars as pl
import pytest

from wardwatch_models.tables.layout import known_layouts, recognise
from wardwatch_models.tables.reading import read_table


@pytest.mark.parametrize("layout", known_layouts(), ids=lambda layout: layout.name)
def test_each_layout_is_told_from_the_others_in_any_letter_case(layout):
    inputs = [column for group in layout.groups.values() for column in group]
    assert not set(inputs) & set(layout.left_out(None))
    columns = {column.upper(): ["1"] for column in [*layout.signature, *inputs, *layout.left_out(None)]}
    table = read_table(pl.DataFrame(columns))
    assert (table.layout.name, table.label) == (layout.name, layout.labels[0].upper())
    assert set(table.layout.left_out(table.label)) == {name.upper() for name in layout.left_out(layout.labels[0])}


def test_an_unknown_table_has_no_layout():
    assert recognise(["Rate", "Label", "Source"]) is None


def test_ciciomt_file_names_give_the_attack_and_its_family(tmp_path):
    for name in ("Benign_train", "MQTT-DDoS-Connect_Flood_test", "TCP_IP-DDoS-ICMP2_train", "TCP_IP-DoS-SYN_test"):
        (tmp_path / f"{name}.pcap.csv").write_text(
            "Header_Length,Srate,fin_flag_number,Tot sum,Covariance\n1,2,3,4,5\n"
        )
    table = read_table(tmp_path, "category")
    assert table.frame["category"].to_list() == ["Benign", "MQTT", "DDoS", "DoS"]
    assert table.frame["attack_type"][2] == "TCP_IP-DDoS-ICMP"
    assert table.layout.left_out("category") == {"attack_type": "label"}


@pytest.mark.parametrize(
    ("name", "layout", "rows", "label"),
    [
        ("wustl-ehms-2020.csv.gz", "WUSTL-EHMS-2020", 16_318, "Attack Category"),
        ("ciciomt2024-39-columns.csv.gz", "CICIoMT2024 (39 columns)", 65_050, "category"),
        ("ciciomt2024-45-columns", "CICIoMT2024 (45 columns)", 49_413, "attack_type"),
        ("bot-iot-10-best.csv.gz", "BoT-IoT", 999, "category"),
        ("bot-iot-exfiltration.csv.gz", "BoT-IoT", 142, "category"),
    ],
)
def test_real_tables_are_read_whole_and_each_column_has_its_place(data, name, layout, rows, label):
    table = read_table(data / "tables" / name)
    assert (table.layout.name, table.frame.height, table.label, table.notes) == (layout, rows, label, [])
    grouped = [column for group in table.layout.groups.values() for column in group]
    assert sorted([label, *grouped, *table.layout.left_out(label)]) == sorted(table.frame.columns)
