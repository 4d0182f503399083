"""Feeds damaged files to the parsers, and exits with 1 after a crash, a hang or runaway memory."""

import argparse
import faulthandler
import os
import resource
import secrets
import sys
import tempfile
import time
import traceback
from itertools import count
from pathlib import Path

MOST_SECONDS, MOST_MIB = 300, 2048  # for one file; the first ones compile the loops


def fuzz(target, first_seed, seconds, path):
    """Returns the number of distinct faults. The file of each is kept beside `path`."""
    from tests.fuzz.targets import try_case

    faults, accepted, deadline = set(), 0, None
    for seed in count(first_seed):
        faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
        try:
            accepted += try_case(target, seed, path)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A panic in Polars is no Exception.
            own = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-" not in frame.filename]
            if (place := f"{own[-1].filename}:{own[-1].lineno}") not in faults:
                faults.add(place)
                print(f"{path.rename(path.with_name(f'{target}-{seed}'))}: {place}: {error!r:.200}", flush=True)
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > MOST_MIB << 10:
            sys.exit(f"{path} took more than {MOST_MIB} MiB")
        deadline = deadline or (accepted and time.monotonic() + seconds)
        if deadline and time.monotonic() > deadline:
            break
    print(f"{target}: {seed - first_seed + 1:,} files, {accepted:,} read, {len(faults)} faults", flush=True)
    return len(faults)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=["captures", "logs", "bundles", "tables", "ledgers"])
    parser.add_argument("--seconds", type=float, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**9))
    options = parser.parse_args()
    # The compiled loops check no bounds of their own. Here they do, so their code is cached apart.
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    os.environ.setdefault("NUMBA_CACHE_DIR", tempfile.mkdtemp())
    faulthandler.enable()
    path = Path(tempfile.mkdtemp(prefix="fuzz-"), "current")
    print(f"from seed {options.seed}, in {path}", flush=True)
    sys.exit(sum(fuzz(target, options.seed, options.seconds, path) for target in options.targets) > 0)


main()
