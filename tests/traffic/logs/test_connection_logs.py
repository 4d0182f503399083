import polars as pl
import pytest

from tests.traffic.logs.samples import (
    ARGUS,
    EVE_RECORDS,
    LOGS,
    START,
    ZEEK_FIELDS,
    ZEEK_ROWS,
    json_lines,
    read,
    table,
    zeek_records,
    zeek_tsv,
)
from wardwatch.traffic.readers.logs import recognise
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import SECOND
from wardwatch_models.errors import InputError
from wardwatch_models.tables import delimited


@pytest.mark.parametrize("kind", LOGS)
def test_every_kind_of_log_gives_the_same_flows(kind):
    flows = table(LOGS[kind])
    assert flows["time"].to_physical().to_list() == [START, START + SECOND, START + 2 * SECOND]
    assert flows.select("src_ip", "dst_ip", "src_port", "dst_port", "protocol").rows() == [
        ("10.0.0.9", "10.0.0.2", 40000, 1883, "tcp"),
        ("10.0.0.9", "10.0.0.2", 40001, 23, "tcp"),
        ("fe80::9", "fe80::2", 128, 0, "icmpv6"),
    ]
    sizes = flows.select("src_packets", "src_bytes", "src_payload", "dst_packets", "dst_bytes", "dst_payload")
    assert sizes.rows() == [(5, 360, 100, 4, 216, 8), (1, 60, 0, 1, 40, 0), (1, 104, 56, 1, 104, 56)]
    states = flows.select("opened", "answered", "established", "refused", "syns", "odd_flags")
    assert states.rows() == [
        (True, True, True, False, 1, 0),
        (True, True, False, True, 1, 0),
        (True, True, False, False, 0, 0),
    ]
    assert flows.row(0, named=True)["duration"] == 2.5
    assert flows["app"][0] == (None if kind == "argus" else "mqtt")
    assert flows["mqtt_connects"].is_null().all()


def zeek_with(**changes):
    return table(json_lines([zeek_records()[0] | changes])).row(0, named=True)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"history": "ShR", "conn_state": "RSTO"}, {"established": False, "refused": False, "syns": 1}),
        ({"history": "S", "conn_state": "S0", "resp_pkts": 0}, {"answered": False, "syns": 5}),
        ({"history": "^dDa"}, {"dst_first": True, "established": False, "syns": 0}),
        ({"history": "Q"}, {"odd_flags": 1}),
        ({"history": None, "conn_state": "REJ"}, {"refused": True}),
        ({"history": None, "conn_state": "OTH"}, {"syns": None, "odd_flags": None}),
        ({"orig_bytes": 4_000_000_000}, {"src_payload": 160}),
        ({"service": "dce_rpc,ssl"}, {"app": "tls"}),
        ({"proto": "unknown_transport", "ip_proto": 47}, {"protocol": "gre"}),
        ({"orig_l2_addr": "02:00:00:00:00:09"}, {"src_mac": "02:00:00:00:00:09", "dst_mac": None}),
    ],
)
def test_zeek_fields_tell_how_the_connection_went(changes, expected):
    flow = zeek_with(**changes)
    assert {name: flow[name] for name in expected} == expected


def test_zeek_keys_may_be_nested_or_underscored():
    flat = zeek_records()
    nested = [
        {k: v for k, v in r.items() if "." not in k} | {"id": {k[3:]: v for k, v in r.items() if "." in k}}
        for r in flat
    ]
    underscored = [{key.replace(".", "_"): value for key, value in record.items()} for record in flat]
    assert table(json_lines(nested)).equals(table(LOGS["zeek"]))
    assert table(json_lines(underscored)).equals(table(LOGS["zeek"]))


def test_text_inside_a_json_string_is_never_taken_for_a_field():
    trap = {"note": '\\","id.orig_h":"6.6.6.6",{[', "inner": {"proto": "udp"}, "list": [{"ts": 1}, [2]]}
    assert table(json_lines(trap | record for record in zeek_records())).equals(table(LOGS["zeek"]))


def test_joined_zeek_logs_may_differ_in_columns_and_kind():
    other = zeek_tsv([[1.0, "example.org"]], ["ts", "query"], "dns")
    reverse = zeek_tsv([[*row[::-1], "Benign"] for row in ZEEK_ROWS], [*ZEEK_FIELDS[::-1], "label"])
    joined = zeek_tsv() + other + reverse
    assert table(joined).equals(pl.concat([table(zeek_tsv())] * 2))
    assert read(joined)[1].skipped == {"not a connection record": 1}


def netflows():
    for number, record in enumerate(EVE_RECORDS[:2]):
        flow, tcp = record["flow"], record["tcp"]
        back = {
            "src_ip": record["dest_ip"],
            "dest_ip": record["src_ip"],
            "src_port": record["dest_port"],
            "dest_port": record["src_port"],
        }
        for way, ends in (("server", {}), ("client", back)):
            counters = {
                "pkts": flow[f"pkts_to{way}"],
                "bytes": flow[f"bytes_to{way}"],
                "start": flow["start"],
                "end": flow["end"],
            }
            own = {"event_type": "netflow", "flow_id": 2**60 + number, "netflow": counters, "flow": None}
            yield record | ends | own | {"tcp": {"tcp_flags": tcp[f"tcp_flags_t{way[0]}"]}}


def test_the_two_netflow_records_of_a_connection_make_one_flow():
    assert table(json_lines(netflows())).equals(table(LOGS["eve"]).head(2))
    assert read(json_lines(netflows()))[1].records_used == 4


def test_a_netflow_reply_in_the_next_block_keeps_its_direction():
    request, reply, *_ = (line.encode() for line in json_lines(netflows()).splitlines(keepends=True))
    log = recognise(request, "eve.json")
    (first,), (second,) = (log.parse(line, ReadStats()) for line in (request, reply))
    assert first[["dst_port", "src_packets", "dst_packets", "opened"]].tolist() == [(1883, 5, 0, True)]
    assert second[["dst_port", "src_packets", "dst_packets", "opened"]].tolist() == [(1883, 0, 4, False)]


def test_other_eve_events_are_counted_and_netflow_never_doubles_a_flow():
    flows, stats = read(json_lines([{"event_type": "dns"}, {"event_type": "<b>"}, *netflows(), *EVE_RECORDS]))
    assert len(flows) == 3
    assert stats.skipped == {"dns event": 1, "other event": 1, "netflow event beside flow events": 4}


def test_argus_with_one_word_states_and_no_packet_split():
    flows = table(
        "StartTime\tProto\tSrcAddr\tSport\tDir\tDstAddr\tDport\tState\tTotPkts\tTotBytes\tSrcBytes\n"
        "1.0\tman\t0\t0\t\t0\t0\tSTA\t0\t0\t0\n"
        "1.0\tllc\t00:00:00:00:00:00\t0\t->\t00:00:00:00:00:00\t0\tINT\t1\t60\t60\n"
        "2.0\ttcp\t10.0.0.9\t5000\t->\t10.0.0.2\t80\tREQ\t3\t222\t222\n"
        "3.0\ttcp\t10.0.0.9\t5001\t->\t10.0.0.2\t81\tRST\t2\t134\t74\n"
        "4.0\ttcp\t10.0.0.2\t22\t<?>\t10.0.0.9\t5002\tCON\t4\t1200\t1000\n"
        "5.0\ticmp\t10.0.0.9\t0x0103\t->\t10.0.0.2\t0x3285\tURH\t1\t70\t70\n"
        "6.0\tarp\t10.0.0.9\t\twho\t10.0.0.2\t\tCON\t2\t102\t42\n"
    )
    assert flows.select(
        "src_port", "dst_port", "src_packets", "dst_packets", "syns", "refused", "dst_first"
    ).rows() == [
        (5000, 80, 3, 0, 3, False, False),
        (5001, 81, 1, 1, 1, True, False),
        (5002, 22, 2, 2, None, False, True),
        (3, 1, 1, 0, 0, False, False),
        (1, 0, 1, 1, 0, False, False),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + ARGUS.replace("\n", "\r\n"),
        ARGUS.replace("\n", "\r"),
        ARGUS.rstrip("\n"),
        "Flows of ward 3\n\n" + ARGUS.upper().replace("\n", ",\n"),
        ARGUS.replace(",", ";").replace(".500000", ",5").replace(".000000", ",0"),
        ARGUS.replace(",", ", ").replace("\n2", "\n\n,,,\n2"),
        "".join('"' + line.replace(",", '","') + '"\n' for line in ARGUS.splitlines()),
        ARGUS + ARGUS.splitlines()[0] + "\n",
    ],
)
def test_a_log_saved_another_way_reads_the_same(saved):
    assert table(saved).equals(table(ARGUS))
    assert not read(saved)[1].skipped


@pytest.mark.parametrize("kind", LOGS)
def test_the_size_of_blocks_changes_nothing(kind, monkeypatch):
    expected = table(LOGS[kind] * 3)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 401)
    assert table(LOGS[kind] * 3).equals(expected)
    assert expected.height == 9


@pytest.mark.parametrize("kind", LOGS)
def test_a_growing_log_can_be_parsed_line_by_line(kind):
    content, stats = LOGS[kind].encode(), ReadStats()
    log = recognise(content, "the.log")
    lines = content[log.header_bytes :].splitlines(keepends=True)
    assert [flow for line in lines for batch in log.parse(line, stats) for flow in batch.tolist()] == read(content)[
        0
    ].tolist()
    assert stats.records_read == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zeek_tsv([[1.0, "example.org"]], ["ts", "query"], "dns"), "is Zeek's dns.log, and only conn.log"),
        ('{"ts": 1.0, "uid": "C1", "query": "example.org"}\n', "only conn.log"),
        ('[\n {\n  "event_type": "flow"\n }\n]\n', "one whole record on each line"),
        (ARGUS.replace("TotBytes", "Load"), "an Argus log, but has no column TotBytes"),
        (ARGUS.replace("2026/03/01 ", "at "), "no record can be used: unreadable time"),
        (ARGUS.encode("utf-16"), "UTF-16"),
        ("Dear colleague,\nthe capture follows.\n", "is not a capture"),
        (bytes(range(256)) * 9, "is not a capture"),
        ('{"a":' * 50_000 + "\n", "is not a capture"),
        (" \n\n", "is empty"),
    ],
    ids=range(10),
)
def test_foreign_input_gets_one_line_that_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content)
    assert "the.log" in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_every_line_of_the_real_logs_is_accounted_for(data):
    paths = sorted((data / "logs").glob("*/*"))
    assert paths
    for path in paths:
        flows, stats = read(path.read_bytes())
        lines = [
            line
            for line in path.read_text().splitlines()
            if line.strip() and not line.strip().startswith(("#", "StartTime"))
        ]
        assert (stats.records_read, stats.records_used, stats.warnings) == (len(lines), len(flows), []), path
