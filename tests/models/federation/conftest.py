import pytest

from wardwatch_models.federation.coordinator import advance, opening
from wardwatch_models.federation.holding import Records
from wardwatch_models.federation.participant import Participant
from wardwatch_models.federation.terms import Terms
from wardwatch_models.records.dataset import Choices


@pytest.fixture(scope="session")
def holding():
    return lambda frame, **choices: Records.read(frame, "label", Choices(**choices), 0, lambda message: None)


@pytest.fixture(scope="session")
def federate():
    """Runs sites, given as holdings or participants, to the end. Returns the result and every round's outcome."""

    def run(sites, public=b"", until_training=False, **terms):
        sites = [site if hasattr(site, "answer") else Participant(site, at) for at, site in enumerate(sites)]
        shared, memory, outcomes = opening(Terms.of(sites=len(sites), **terms), public), b"", []
        while not shared.finished and not (until_training and shared.purpose == "training"):
            updates = {f"site-{at}": site.answer(shared) for at, site in enumerate(sites)}
            outcomes.append(advance(shared, updates, memory, public))
            shared, memory = outcomes[-1].shared, outcomes[-1].memory
        return shared, outcomes

    return run
