"""The same three connections as each kind of log writes them: a whole MQTT session, a refusal and a ping."""

import io
import json

import numpy as np

from wardwatch.traffic.flow_table import to_frame
from wardwatch.traffic.readers.logs import read_log
from wardwatch.traffic.readers.stats import ReadStats

START = 1_772_359_202_500_000_000  # 2026-03-01T10:00:02.5Z

ZEEK_FIELDS = [
    "ts", "uid", "id.orig_h", "id.orig_p", "id.resp_h", "id.resp_p", "proto", "service", "duration", "orig_bytes",
    "resp_bytes", "conn_state", "history", "orig_pkts", "orig_ip_bytes", "resp_pkts", "resp_ip_bytes", "tunnel_parents",
]  # fmt: skip
ZEEK_ROWS = [
    [
        1772359202.5,
        "C1",
        "10.0.0.9",
        40000,
        "10.0.0.2",
        1883,
        "tcp",
        "mqtt",
        2.5,
        100,
        8,
        "SF",
        "ShADadFf",
        5,
        360,
        4,
        216,
        None,
    ],
    [1772359203.5, "C2", "10.0.0.9", 40001, "10.0.0.2", 23, "tcp", None, 0.0, 0, 0, "REJ", "Sr", 1, 60, 1, 40, None],
    [1772359204.5, "C3", "fe80::9", 128, "fe80::2", 129, "icmp", None, 0.0, 56, 56, "OTH", None, 1, 104, 1, 104, None],
]


def zeek_tsv(rows=ZEEK_ROWS, fields=ZEEK_FIELDS, path="conn"):
    lines = ["\t".join("-" if cell is None else str(cell) for cell in row) for row in [["#fields", *fields], *rows]]
    return "\n".join(["#separator \\x09", f"#path\t{path}", *lines, "#close\t2026-03-01-11-00-00", ""])


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zeek_records():
    return [{k: v for k, v in zip(ZEEK_FIELDS, row, strict=True) if v is not None} for row in ZEEK_ROWS]


def eve_flow(second, counters, **fields):
    names = ("pkts_toserver", "bytes_toserver", "pkts_toclient", "bytes_toclient")
    times = {"start": f"2026-03-01T11:00:0{second}.500000+0100", "end": "2026-03-01T11:00:05.000000+0100"}
    ends = {"src_ip": "10.0.0.9", "dest_ip": "10.0.0.2", "proto": "TCP"}
    return {"event_type": "flow", **ends, **fields, "flow": dict(zip(names, counters, strict=True)) | times}


EVE_RECORDS = [
    eve_flow(
        2,
        (5, 430, 4, 272),
        src_port=40000,
        dest_port=1883,
        app_proto="mqtt",
        tcp={"tcp_flags_ts": "1b", "tcp_flags_tc": "1b"},
    ),
    eve_flow(3, (1, 74, 1, 54), src_port=40001, dest_port=23, tcp={"tcp_flags_ts": "02", "tcp_flags_tc": "14"}),
    eve_flow(4, (1, 118, 1, 118), src_ip="fe80::9", dest_ip="fe80::2", proto="IPv6-ICMP", icmp_type=128, icmp_code=0),
]

ARGUS = """\
StartTime,Dur,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,State,TotPkts,TotBytes,SrcBytes,SrcPkts,Label
2026/03/01 10:00:02.500000,2.500000,tcp,10.0.0.9,40000,   ->,10.0.0.2,1883,FSPA_FSPA,9,702,430,5,
2026/03/01 10:00:03.500000,0.000000,tcp,10.0.0.9,40001,   ->,10.0.0.2,telnet,S_RA,2,128,74,1,
2026/03/01 10:00:04.500000,0.000000,ipv6-icmp,fe80::9,0x0080,  <->,fe80::2,0x0001,ECO,2,236,118,1,
"""

WIRESHARK = """\
"No.","Time","Source","Destination","Protocol","Length","Info"
"1","0.000000","10.0.0.9","10.0.0.2","TCP","74","40000  >  8883 [SYN] Seq=0 Win=64240 Len=0 MSS=1460"
"2","0.250000","10.0.0.2","10.0.0.9","TCP","74","8883  >  40000 [SYN, ACK] Seq=0 Ack=1 Win=65160 Len=0"
"3","0.500000","10.0.0.9","10.0.0.2","MQTT","96","Connect Command"
"""

LOGS = {"zeek": zeek_tsv(), "zeek-json": json_lines(zeek_records()), "eve": json_lines(EVE_RECORDS), "argus": ARGUS}


def read(content):
    stats = ReadStats()
    batches = list(read_log(io.BytesIO(content.encode() if isinstance(content, str) else content), "the.log", stats))
    return (np.concatenate(batches) if batches else []), stats


def table(content):
    return to_frame(read(content)[0])
