from concurrent.futures import ThreadPoolExecutor

import pytest

from wardwatch.runtime import outbox
from wardwatch.runtime.errors import AbortedError, UnavailableError
from wardwatch.runtime.tables import now


def publish(database, number=0):
    with database.write() as connection:
        return outbox.publish(connection, "topic", "north", {"number": number})


def subscribe(database, *consumers):
    with database.write() as connection:
        for consumer in consumers:
            outbox.subscribe(connection, consumer)


def take(database, consumer):
    with database.write() as connection:
        events = outbox.pending(connection, consumer)
        outbox.acknowledge(connection, consumer, events)
    return events


def test_a_consumer_racing_many_writers_gets_each_event_once_in_order(database):
    subscribe(database, "ledger")
    seen = []
    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(publish, database, number) for number in range(60)]
        while not all(write.done() for write in writes):
            seen += take(database, "ledger")
    seen += take(database, "ledger")
    assert [event.position for event in seen] == list(range(1, 61))
    assert sorted(event.payload["number"] for event in seen) == list(range(60))


def test_an_event_goes_down_with_its_transaction(database):
    with pytest.raises(ZeroDivisionError), database.write() as connection:
        outbox.publish(connection, "topic", "north", {})
        raise ZeroDivisionError
    assert publish(database) == 1


def test_only_one_replica_can_acknowledge_an_event(database):
    subscribe(database, "ledger")
    publish(database)
    events = take(database, "ledger")
    with pytest.raises(AbortedError), database.write() as connection:
        outbox.acknowledge(connection, "ledger", events)


def test_events_wait_for_the_slowest_consumer(database):
    subscribe(database, "ledger", "siem")
    publish(database)
    take(database, "ledger")
    with database.write() as connection:
        assert outbox.trim(connection, now()) == 0
    assert len(take(database, "siem")) == 1
    with database.write() as connection:
        assert outbox.trim(connection, now()) == 1


def test_a_full_outbox_pushes_back_until_it_is_read(database, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_BACKLOG", 1)
    subscribe(database, "ledger")
    publish(database)
    with pytest.raises(UnavailableError, match="outbox is full"):
        publish(database)
    take(database, "ledger")
    assert publish(database) == 2
