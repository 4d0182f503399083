"""Takes each federation's round through its stages.

Every step can be repeated, and ends by moving the stored stage on only if no one else has. So any number of replicas
may run this side by side, and one that is killed loses nothing.
"""

import logging
from collections import Counter as Tally
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from prometheus_client import Counter

from wardwatch.aggregator.gate import Gate
from wardwatch.aggregator.tables import RUNNING, Stage, State, federations, models, rounds, sites, updates
from wardwatch.runtime.database import Database
from wardwatch.runtime.errors import PreconditionError
from wardwatch.runtime.signing import digest_of
from wardwatch.runtime.tables import now
from wardwatch_models.errors import InputError
from wardwatch_models.federation.coordinator import Outcome, advance
from wardwatch_models.federation.shared import Shared
from wardwatch_models.federation.terms import Terms

IN_A_ROW, IN_ALL = 3, 90  # rounds without a result, after which a federation fails
ROUNDS = Counter("wardwatch_federation_rounds", "Rounds closed", ["outcome"])
LEFT_OUT = Counter("wardwatch_federation_left_out", "Sites left out of a round", ["reason"])
log = logging.getLogger(__name__)

LATEST = sa.select(
    *(column for column in federations.c if column.name != "model"),
    *(column for column in rounds.c if column.name != "federation"),
).join_from(federations, rounds, (rounds.c.federation == federations.c.name) & (rounds.c.number == federations.c.round))


def state_of(shared: Shared) -> State:
    return State.FINISHED if shared.finished else State.TRAINING if shared.purpose == "training" else State.AGREEING


def add_round(connection: sa.Connection, federation: str, number: int, model: bytes) -> None:
    shared = Shared.unpack(model)
    about = {"purpose": shared.purpose, "start": digest_of(model), "update_limit": shared.update_limit}
    connection.execute(
        rounds.insert().values(federation=federation, number=number, stage=Stage.OPENING, opened_at=now(), **about)
    )


class Rounds:
    def __init__(self, database: Database, gate: Gate) -> None:
        self._database, self._gate = database, gate

    def tick(self) -> None:
        """Does all that can be done now. One federation's trouble does not hold up the others."""
        with self._database.read() as connection:
            running = connection.execute(LATEST.where(federations.c.state.in_(RUNNING))).all()
        failures = []
        for row in running:
            try:
                while row.state in RUNNING and self._step(row):
                    row = self._latest(row.name)
            except Exception as error:
                failures.append(error)
        if failures:
            raise failures[0]

    def _latest(self, name: str) -> Any:
        with self._database.read() as connection:
            return connection.execute(LATEST.where(federations.c.name == name)).one()

    def _step(self, row: Any) -> bool:
        """False if there is nothing to do but wait."""
        if row.stage == Stage.OPEN and not (row.stopping or self._is_due(row)):
            return False
        steps = {Stage.OPENING: self._open, Stage.OPEN: self._seal, Stage.SEALED: self._decide}
        try:
            steps.get(row.stage, self._close)(row)
        except PreconditionError:  # The ledger refuses updates to a round that another replica has closed.
            latest = self._latest(row.name)
            if (latest.number, latest.stage) == (row.number, row.stage):
                raise
        return True

    def _is_due(self, row: Any) -> bool:
        terms = Terms.parse(row.terms)
        with self._database.read() as connection:
            arrived = sa.select(sa.func.count(), sa.func.min(updates.c.received_at)).where(_updates_of(row))
            count, first = connection.execute(arrived).one()
        return count == terms.sites or (count >= terms.needed and now() >= first + timedelta(seconds=terms.deadline))

    def _open(self, row: Any) -> None:
        self._gate.open(row.name, row.number, row.start, Terms.parse(row.terms).sites)
        with self._database.write() as connection:
            _move(connection, row, Stage.OPEN)

    def _seal(self, row: Any) -> None:
        with self._database.write() as connection:
            _move(connection, row, Stage.SEALED)

    def _decide(self, row: Any) -> None:
        with self._database.read() as connection:
            held = connection.execute(models.select().filter_by(federation=row.name)).one()
            stored = connection.execute(updates.select().where(_updates_of(row)).order_by(updates.c.site)).all()
            invited = connection.scalars(sa.select(sites.c.site).filter_by(federation=row.name)).all()
        if digest_of(held.model) != row.start:
            raise PreconditionError(f"the stored model of {row.name} is not the one that its round was opened on")
        outcome, problem = Outcome(None), ""
        left_out: dict[str, str] = {}
        if not row.stopping:
            admitted, left_out = self._gate.admit(row.name, row.number, stored)
            try:
                outcome = advance(Shared.unpack(held.model), admitted, held.memory, held.public)
            except InputError as error:
                problem = str(error)
        left_out |= outcome.left_out | dict.fromkeys(set(invited) - {update.site for update in stored}, "absent")
        model = outcome.shared and outcome.shared.pack()
        result = {
            "received": len(stored),
            "aggregated": len(invited) - len(left_out) if model else 0,
            "left_out": dict(sorted(left_out.items())),
            "model": model and digest_of(model),
            "loss": outcome.loss,
        }
        with self._database.write() as connection:
            if _move(connection, row, Stage.DECIDED, **result):
                connection.execute(federations.update().filter_by(name=row.name).values(problem=problem))
                if model:
                    kept = models.update().filter_by(federation=row.name).values(model=model, memory=outcome.memory)
                    connection.execute(kept)

    def _close(self, row: Any) -> None:
        self._gate.close(row.name, row.number, row.model, row.left_out)
        with self._database.write() as connection:
            if not _move(connection, row, Stage.CLOSED, closed_at=now()):
                return
            connection.execute(updates.delete().where(_updates_of(row)))
            model = connection.execute(sa.select(models.c.model).filter_by(federation=row.name)).scalar_one()
            shared, problem = Shared.unpack(model), row.problem or _barren(connection, row)
            if row.stopping and not shared.trained:
                problem = "it was stopped before any training"
            state = State.FAILED if problem else State.FINISHED if row.stopping else state_of(shared)
            number = row.number + (state in RUNNING)
            if state in RUNNING:
                add_round(connection, row.name, number, model)
            else:
                connection.execute(models.update().filter_by(federation=row.name).values(memory=b"", public=b""))
            standing = {"state": state, "problem": problem, "trained": shared.trained, "model": digest_of(model)}
            connection.execute(federations.update().filter_by(name=row.name).values(round=number, **standing))
        ROUNDS.labels("model" if row.model else "none").inc()
        for reason, count in Tally(row.left_out.values()).items():
            LEFT_OUT.labels(reason).inc(count)
        log.info("closed a round", extra={"federation": row.name, "round": row.number, "aggregated": row.aggregated})


def _updates_of(row: Any) -> sa.ColumnElement[bool]:
    return (updates.c.federation == row.name) & (updates.c.round == row.number)


def _move(connection: sa.Connection, row: Any, stage: Stage, **values: Any) -> bool:
    unmoved = rounds.update().filter_by(federation=row.name, number=row.number, stage=row.stage)
    return bool(connection.execute(unmoved.values(stage=stage, **values)).rowcount)


def _barren(connection: sa.Connection, row: Any) -> str:
    """Says so if too many rounds have made no model."""
    numbers = set(connection.scalars(sa.select(rounds.c.number).filter_by(federation=row.name, model=None)))
    if len(numbers) < IN_ALL and not numbers >= set(range(row.number - IN_A_ROW + 1, row.number + 1)):
        return ""
    reasons = ", ".join(f"{count} {reason}" for reason, count in Tally(row.left_out.values()).most_common())
    return f"round after round had fewer sound updates than the quorum (in the last: {reasons})"
