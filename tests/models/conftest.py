import pytest

from tests.models.samples import CLASSES, FEATURES, QUICK, arrays, episodes, quick, table
from wardwatch_models import Choices, Plan, fit, train


@pytest.fixture(scope="session")
def bundle():
    return fit("ae-lstm", *arrays(), FEATURES, CLASSES, "benign", quick("ae-lstm"), techniques={"scan": ["T1046"]})


@pytest.fixture(scope="session")
def table_bundle():
    return train(table(), "kind", plan=Plan(changes=QUICK))


@pytest.fixture(scope="session")
def ordered_bundle():
    return train(episodes(), choices=Choices(ordered=True), plan=Plan(refit=False, changes=QUICK))
