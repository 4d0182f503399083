"""The flow table, as `wardwatch flows` writes it to CSV."""

import polars as pl

from wardwatch.traffic.flow_table import COLUMNS, decode
from wardwatch.traffic.readers.logs.log import NUMBER, TEXT, Log, each, sound
from wardwatch.traffic.readers.logs.separated import SeparatedLines
from wardwatch.traffic.readers.logs.times import Clock, refuse_spreadsheet_days
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, Records

_FLAGS = [name for name in FLOW.names or () if FLOW[name].kind == "b"]
_WORDS = ("time", "src_ip", "dst_ip", "src_mac", "dst_mac", "protocol", "app", *_FLAGS)
FIELDS = {name: TEXT if name in _WORDS else NUMBER for name in COLUMNS}
_TRUTH = {"true": 1.0, "1": 1.0, "false": 0.0, "0": 0.0, "": None}


class FlowTableLog(Log):
    kind = "a flow table"

    def __init__(self, name: str, lines: SeparatedLines) -> None:
        super().__init__(name, lines)
        self._clock, self._present = Clock(), list(lines.columns)

    def convert(self, rows: pl.DataFrame, stats: ReadStats) -> Records:
        refuse_spreadsheet_days(rows["time"].head(1000))
        rows = rows.select(self._present).with_columns(
            self._clock.read(rows["time"]).cast(pl.Datetime("ns")).alias("time"),
            *(
                each(rows[name], lambda word: _TRUTH.get(word.lower(), float("nan")), NUMBER).alias(name)
                for name in self._present
                if name in _FLAGS
            ),
        )
        return sound(*decode(rows), stats)
