"""The aggregator, as `up` and `serve aggregator` run it."""

from wardwatch.aggregator.api import DESCRIPTOR, AggregatorApi
from wardwatch.aggregator.gate import LEDGER, Gate
from wardwatch.aggregator.rounds import Rounds
from wardwatch.runtime.handlers import Api
from wardwatch.runtime.service import Job, Runtime, Service


def build(runtime: Runtime) -> Service:
    """It is ready without the ledger: updates are then still taken, and their round waits."""
    gate = Gate(runtime.peer("ledger", LEDGER))
    job = Job("rounds", 0.25, Rounds(runtime.database, gate).tick)
    return Service([Api(DESCRIPTOR, AggregatorApi(runtime.database, gate))], [job])
