import subprocess
import sys

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from wardwatch.traffic.address_columns import format_ips, format_macs, parse_ips, parse_macs
from wardwatch.traffic.addresses import ip_halves, ip_text, mac_text
from wardwatch.traffic.records import UNKNOWN

sparse_ipv6 = st.lists(st.sampled_from(["0", "0", "1", "ffff", "DB8"]), min_size=8, max_size=8).map(":".join)
near_misses = st.lists(st.sampled_from([":", "::", "1", "ab", "1:", "2:3:4:", "1.2.3.4", ".", "256", "fffff", "é"]))


@given(st.lists(st.ip_addresses().map(str) | sparse_ipv6))
def test_columns_of_addresses_agree_with_the_standard_library_both_ways(texts):
    hi, lo, valid = parse_ips(pl.Series(texts, dtype=pl.String))
    assert valid.all()
    assert list(zip(hi.tolist(), lo.tolist(), strict=True)) == [ip_halves(text) for text in texts]
    assert format_ips(hi, lo).to_list() == [ip_text(*ip_halves(text)) for text in texts]


@settings(max_examples=400)
@given(near_misses.map("".join))
def test_only_addresses_are_taken_for_addresses(text):
    hi, lo, valid = parse_ips(pl.Series([text, None]))
    try:
        expected = ip_halves(text)
    except ValueError:
        expected = None
    assert ((hi[0], lo[0]) if valid[0] else None) == expected
    assert not valid[1]


@given(st.lists(st.integers(UNKNOWN, (1 << 48) - 1)))
def test_macs_survive_being_text(macs):
    texts = format_macs(np.array(macs, np.int64))
    assert texts.to_list() == [mac_text(mac) for mac in macs]
    assert parse_macs(texts).tolist() == macs


def test_macs_are_read_in_either_case_and_with_dashes():
    texts = pl.Series(["02-00-00-00-00-0A", " 02:00:00:00:00:0a ", "Broadcast", "02:00:00:00:00:0g"])
    assert parse_macs(texts).tolist() == [0x02000000000A, 0x02000000000A, UNKNOWN, UNKNOWN]


def test_single_addresses_need_neither_polars_nor_numba():
    check = "import sys, wardwatch.traffic.addresses; sys.exit('polars' in sys.modules or 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
