"""`make test-fabric`: runs the ledger's tests on a real Fabric network as well. Arguments go to pytest."""

import os
import signal
import sys

import pytest

from tests.ledger.network.programs import missing, run

if problem := missing():
    sys.exit(problem)
print("Fabric", run("peer", "version").stdout.split()[2], flush=True)
os.environ["TEST_FABRIC"] = "1"
signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the network is stopped then too.
sys.exit(pytest.main(sys.argv[1:] or ["tests/chaincode", "tests/ledger", "tests/federation/test_processes.py"]))
