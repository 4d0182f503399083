"""For each parser: how to make a damaged file from a sound one, and all that the product then does with it."""

import gzip
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random

import numpy as np

from tests.fuzz.mutations import damage_bytes, damage_json, damage_text
from tests.models import samples as tables
from tests.traffic.logs import samples as logs
from tests.traffic.packets import packets_of, pcap, pcapng
from tests.traffic.readers.test_headers import WRAPPED
from wardwatch.ledger.chain import Chain, lines_of
from wardwatch.ledger.entry import TamperingError
from wardwatch.ledger.proofs import check_proof, read_proof
from wardwatch.scanning import scan
from wardwatch.traffic.flow_table import to_frame
from wardwatch.traffic.model import TrafficModel
from wardwatch.traffic.readers.stats import ReadStats
from wardwatch.traffic.records import FLOW, join
from wardwatch.traffic.simulator.captures import START
from wardwatch.traffic.simulator.catalogue import ATTACKS
from wardwatch.traffic.simulator.script import Script
from wardwatch.traffic.simulator.ward import Ward
from wardwatch.traffic.simulator.wire import pcap_bytes
from wardwatch.traffic.timeline import metered, read_flows
from wardwatch_models import Bundle, Choices, InputError, Plan, archive, evaluate, predict, train

LEDGERS = Path(__file__).parents[1] / "ledger/samples"
shipped = cache(TrafficModel.load)


@cache
def attack(name):
    """The first packets of one simulated attack, as a capture."""
    ward = Ward(Script(np.random.default_rng(0), 600))
    ATTACKS[name](ward, ward.one(), ward.broker, 10)
    return b"".join(pcap_bytes(ward.script.lines()[:400], list(ward.script.prefixes), START, 128))


@cache
def flows(name):
    return join(list(metered([packets_of(attack(name))])), FLOW)


@cache
def table_bundle():
    plan = Plan("elm", test_share=0, changes=tables.QUICK | {"units": 20})
    return train(tables.episodes(400), "label", Choices(ordered=True), plan)


def capture(rng):
    link, frame = rng.choice(list(WRAPPED.values()))
    frames = [damage_bytes(frame, rng) for _ in range(50)]
    content = rng.choice([attack(rng.choice(list(ATTACKS))), pcap(frames, link=link), pcapng(frames)])
    return damage_bytes(gzip.compress(content, 1) if rng.random() < 0.05 else content, rng)


def log(rng):
    own = to_frame(flows(rng.choice(list(ATTACKS)))[:60]).write_csv()
    return damage_text(rng.choice([*logs.LOGS.values(), logs.WIRESHARK, own]).encode(), rng)


def report(found, model):
    json.dumps([incident.as_json() for incident in scan([found], model)], allow_nan=False)


def scan_file(path):
    stats = ReadStats()
    found = join(list(read_flows([path], stats)), FLOW)
    assert len(found) <= stats.records_used
    assert to_frame(found).height == len(found)
    report(found, shipped())


def bundle(rng):
    members = archive.unpack(rng.choice([table_bundle()] * 3 + [shipped().bundle]).content)
    name = rng.choice([*members, "manifest.json", "manifest.json"])
    members[name] = (damage_json if name.endswith(".json") else damage_bytes)(members[name], rng)
    return archive.pack(members) if rng.random() < 0.95 else damage_bytes(archive.pack(members), rng)


def use_bundle(path):
    model = Bundle.load(path)
    if "records" in model.metadata:
        rows = tables.episodes(100)
        assert predict(model, rows)["likelihood"].is_between(0, 1).sum() == rows.height
        evaluate(model, rows)
    else:
        report(flows("syn_flood"), TrafficModel(model))


def table(rng):
    return damage_text(tables.episodes(60).write_csv(separator=rng.choice(",;\t")).encode(), rng)


def use_table(path):
    assert predict(table_bundle(), path)["likelihood"].is_between(0, 1).all()
    evaluate(table_bundle(), path)


def ledger_file(rng):
    lines = rng.choice(sorted(LEDGERS.glob("*.json*"))).read_bytes().splitlines()
    at = rng.randrange(len(lines))
    lines[at] = rng.choice([damage_json, damage_json, damage_text])(lines[at], rng)
    return b"\n".join(lines)


def verify(path):
    with suppress(TamperingError, InputError):
        check_proof(read_proof(path), None)
    with suppress(TamperingError):
        chain = Chain()
        for line in lines_of(path):
            chain.append(line)
        chain.finish()


TARGETS = {
    "captures": (capture, scan_file),
    "logs": (log, scan_file),
    "bundles": (bundle, use_bundle),
    "tables": (table, use_table),
    "ledgers": (ledger_file, verify),
}


def try_case(target, seed, path):
    """Whether the product accepted the file of this seed. A clear refusal is the only other good outcome."""
    make, use = TARGETS[target]
    path.write_bytes(make(Random(seed)))
    with suppress(InputError):
        use(path)
        return True
    return False
