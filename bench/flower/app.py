"""The same sites under Flower, with its FedAvg. This runs in Flower's environment, with Wardwatch's packages behind it.

As a Flower App it has `server` and `client`. As a script it uses the older `start_server` and `start_client`.
"""

import os
import pickle
import site
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import flwr
import numpy as np
from flwr.app import ArrayRecord, Context, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import FedAvg

FOLDER = Path(os.environ["RACE_FOLDER"])
SITES, ROUNDS = int(os.environ["RACE_SITES"]), int(os.environ["RACE_ROUNDS"])
site.addsitedir(os.environ["RACE_PACKAGES"])
server = ServerApp()
client = ClientApp()


class Site(flwr.client.NumPyClient):
    """It is handed its rows and the agreement ready-made, which Wardwatch's sites are not."""

    def __init__(self, number: int) -> None:
        from wardwatch_models.federation.participant import Participant

        holding, self._shared = pickle.loads((FOLDER / f"site-{number}.pickle").read_bytes())
        self._participant = Participant(holding)

    def fit(self, weights: list[Any], config: dict[str, Any]) -> tuple[list[Any], int, dict[str, Any]]:
        from wardwatch_models.federation.parcel import Parcel

        shared = replace(self._shared, weights=weights[0], trained=config["server-round"] - 1)
        content, samples = self._participant.answer(shared)
        return [weights[0] + Parcel.unpack(content).values], samples, {}


@client.train()
def train(message: Message, context: Context) -> Message:
    own, given = Site(int(context.node_config["number"])), message.content
    weights, samples, _ = own.fit(given["arrays"].to_numpy_ndarrays(), given["config"])
    answer = {"arrays": ArrayRecord(weights), "metrics": MetricRecord({"num-examples": samples})}
    return Message(RecordDict(answer), reply_to=message)


@server.main()
def coordinate(grid: Grid, context: Context) -> None:
    strategy = FedAvg(fraction_evaluate=0, min_train_nodes=SITES, min_available_nodes=SITES)
    result = strategy.start(grid, ArrayRecord([np.load(FOLDER / "start.npy")]), ROUNDS)
    keep(ROUNDS, result.arrays.to_numpy_ndarrays(), {})


def keep(done: int, weights: list[Any], config: Any) -> None:
    if done == ROUNDS:
        np.save(FOLDER / "draft.npy", weights[0])
        (FOLDER / "draft.npy").rename(FOLDER / "result.npy")


def old_server(address: str) -> None:
    strategy = flwr.server.strategy.FedAvg(
        fraction_evaluate=0,
        min_fit_clients=SITES,
        min_available_clients=SITES,
        initial_parameters=flwr.common.ndarrays_to_parameters([np.load(FOLDER / "start.npy")]),
        on_fit_config_fn=lambda number: {"server-round": number},
        evaluate_fn=keep,
    )
    flwr.server.start_server(server_address=address, config=flwr.server.ServerConfig(ROUNDS), strategy=strategy)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        old_server(sys.argv[1])
    else:
        flwr.client.start_client(server_address=sys.argv[1], client=Site(int(sys.argv[2])).to_client(), insecure=True)
