import dataclasses
import logging

import polars as pl
import pytest
import sqlalchemy as sa

from tests.outside.bundles import broken, table_bundle, twin, vitals
from tests.outside.traffic import cut, scanned, ward
from wardwatch.runtime import outbox, registry
from wardwatch.runtime.errors import NotFoundError, PreconditionError, RefusalError
from wardwatch.runtime.tables import metadata
from wardwatch.traffic.model import TrafficModel
from wardwatch_models.records.predicting import predict


def serving(client):
    return {bundle.slot: bundle.model for bundle in client.bundles() if bundle.serving}


@pytest.fixture
def scorer(admin):
    admin.promote(admin.push_bundle(table_bundle().content).model)
    return admin


def test_promotions_stack_and_roll_back_to_the_shipped_bundle(services, admin):
    shipped, first, second = TrafficModel.load().bundle, twin(1), twin(2)
    for bundle in (first, second):
        assert not admin.push_bundle(bundle.content).serving
        admin.promote(bundle.sha256[:12])
    assert serving(admin) == {"traffic": second.id}
    assert [admin.roll_back().model, admin.roll_back().model] == [first.id, shipped.id]
    with pytest.raises(PreconditionError, match="no earlier bundle"):
        admin.roll_back()
    with services.host.runtime.database.write() as connection:
        outbox.subscribe(connection, admin.site)
        told = [event.payload["model"] for event in outbox.pending(connection, admin.site) if event.site == admin.site]
    assert told == [first.id, second.id, first.id, shipped.id]


def test_each_site_has_its_own_bundle_and_incidents_name_it(services, admin):
    other, bundle = services.client(), twin("own")
    admin.promote(admin.push_bundle(bundle.content).model)
    with pytest.raises(NotFoundError):
        other.promote(bundle.id)
    for client, model in ((admin, TrafficModel(bundle)), (other, TrafficModel.load())):
        client.send_flows("ward", [ward()], ordered=True)
        assert list(client.incidents()) == scanned(client.site, model=model)
        assert {incident.model for incident in client.incidents()} == {model.bundle.id}


def test_swaps_under_load_lose_nothing(admin):
    models = [admin.push_bundle(twin(number).content).model for number in range(2)]
    admin.promote(models[1])

    def swapping():  # while the client's own thread delivers the batches before
        for number, flows in enumerate(cut(ward(), 30)):
            yield flows
            admin.promote(models[number % 2])

    admin.send_flows("ward", swapping(), ordered=True)
    found, expected = list(admin.incidents()), scanned(admin.site)
    assert {incident.model for incident in found} <= set(models)
    assert [dataclasses.replace(incident, model=expected[0].model) for incident in found] == expected


def test_a_bad_bundle_leaves_the_old_one_serving(admin):
    before = serving(admin)
    with pytest.raises(RefusalError, match=r"^content: this is not a usable model bundle"):
        admin.push_bundle(b"PK junk")
    with pytest.raises(RefusalError, match="not trained on behaviour rows"):
        admin.push_bundle(table_bundle().content, "traffic")
    with pytest.raises(RefusalError, match="not an ONNX graph"):
        admin.promote(admin.push_bundle(broken().content).model)
    assert serving(admin) == before


def test_a_full_registry_drops_the_oldest_bundle_that_is_not_in_use(admin, monkeypatch):
    monkeypatch.setattr(registry, "MAX_BUNDLES", 2)
    used = admin.promote(admin.push_bundle(twin(0).content).model).model
    *_, newest = [admin.push_bundle(twin(number).content).model for number in (1, 2)]
    assert [bundle.model for bundle in admin.bundles()][1:] == [used, newest]


def test_records_get_the_verdicts_of_predict_whatever_the_order_or_case_of_columns(scorer):
    records = vitals().drop("label").with_columns(pl.col("pulse").shift(1), pl.col("flags").shift(-1))
    scored = scorer.score({name.upper(): records[name].to_list() for name in reversed(records.columns)})
    assert scored == predict(table_bundle(), records).rows()


@pytest.mark.parametrize("count", [0, 3])
def test_even_an_empty_record_gets_its_verdict(scorer, count):
    assert len(scorer.score({name: [None] * count for name in vitals().columns})) == count


def test_numbers_may_come_as_text_and_infinity_is_missing(scorer):
    record = vitals().head(2).to_dict(as_series=False)
    assert scorer.score(record | {"pulse": [" 61.5", "n/a"]}) == scorer.score(record | {"pulse": [61.5, float("inf")]})


def test_scoring_stores_and_logs_nothing(services, scorer, caplog):
    def rows():
        with services.host.runtime.database.read() as connection:
            tables = [metadata.tables[name] for name in sa.inspect(connection).get_table_names() if name in metadata]
            return [connection.execute(table.select()).all() for table in tables]

    caplog.set_level(logging.DEBUG, "wardwatch")
    before, record = rows(), vitals().head(3).to_dict(as_series=False)
    scorer.score(record | {"flags": ["Jane Roe"] * 3})
    with pytest.raises(RefusalError, match="'pulse' should hold numbers"):
        scorer.score(record | {"pulse": ["Jane Roe"] * 3})
    assert rows() == before
    assert caplog.records
    assert "Jane" not in str([vars(record) for record in caplog.records])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "between 1 and"),
        ({"pulse": [1]}, "load"),
        ({"pulse": [1], "load": [1, 2]}, "'load' has 2 values"),
        ({"pulse": [1] * 10_001}, "10,001 records"),
    ],
)
def test_bad_records_name_the_column(scorer, columns, message):
    with pytest.raises(RefusalError, match=f"^columns: .*{message}"):
        scorer.score(columns)


def test_scoring_needs_a_promoted_bundle(admin):
    with pytest.raises(PreconditionError, match="no bundle has been promoted to records"):
        admin.score({"pulse": [1]})
