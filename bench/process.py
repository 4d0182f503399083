"""Times commands as whole processes."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    mib: float  # the peak, of the process with its children

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.mib:,.0f} MiB"


def wardwatch(*arguments: str | Path) -> Command:
    return [sys.executable, "-m", "wardwatch", *arguments]


def run(command: Command) -> Cost:
    with tempfile.TemporaryFile("w+") as messages:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        family, looks = [process], 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                if (looks := looks + 1) % 10 == 0:  # Finding the children takes long enough to slow them down.
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.02)
        if process.returncode:
            messages.seek(0)
            sys.exit(f"{command[0]} failed: {messages.read()}")
        return Cost(time.perf_counter() - start, peak / 2**20)


def in_turns(commands: Mapping[str, Command], runs: int) -> dict[str, Cost]:
    """Each command's median time and highest peak."""
    turns = [[run(command) for command in commands.values()] for _ in range(runs)]
    return {
        name: Cost(statistics.median(cost.seconds for cost in costs), max(cost.mib for cost in costs))
        for name, costs in zip(commands, zip(*turns, strict=True), strict=True)
    }
