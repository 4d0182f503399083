"""Scoring table records with a bundle."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from wardwatch_models.bundle import Bundle
from wardwatch_models.ecg import files as ecg_files
from wardwatch_models.errors import InputError
from wardwatch_models.parallel import spread
from wardwatch_models.records.about import RECORDS, About
from wardwatch_models.schema import Floats, Schema
from wardwatch_models.stored import as_type
from wardwatch_models.tables.reading import Source, read_batches

_PART = 4096  # rows

Sources = Source | Sequence[Source]


class Predictor:
    """Keeps nothing between calls. A bundle trained with context finds it within the rows of one call."""

    def __init__(self, bundle: Bundle) -> None:
        if RECORDS not in bundle.metadata:
            raise InputError("this model was not trained on a table, so it cannot score one; use `scan` for traffic")
        self.bundle = bundle
        with bundle.reading():
            self.about = as_type(About, bundle.metadata[RECORDS], RECORDS)
            self.encoding = self.about.encoding
            self.numbers, self.text = list(self.encoding.numbers), list(self.encoding.categories)
            bundle.require(Schema.of(self.encoding.features()))
            bundle.schema.rows(self.encoding.rows(pl.DataFrame(schema=self.encoding.column_types).clear(1)))  # a trial

    def predict(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`prediction` and `likelihood` for each record, in order."""
        return self.verdicts(self.bundle.score(self.rows(frame)))

    def rows(self, frame: pl.DataFrame) -> Floats:
        """The detector's input, (rows, 1, features), from records whose columns may come in any order or case."""
        nothing = np.empty((0, len(self.bundle.schema.names)), np.float32)
        return np.concatenate([nothing, *(x for _, x in self.batches(frame))])[:, None]

    def verdicts(self, probabilities: Floats) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "prediction": pl.Series(self.bundle.classes, dtype=pl.String).gather(probabilities.argmax(axis=1)),
                "likelihood": self.bundle.attack_likelihood(probabilities).round(6),
            }
        )

    def ecg_records(self, sources: Sources) -> list[Path]:
        """The WFDB records in `sources`, which only a model trained on such records can score."""
        records = ecg_files.find(sources)
        if records and self.about.kind != "ecg":
            raise InputError("these are ECG records, and this model was trained on a table")
        return records

    def batches(
        self, sources: Sources, also: Sequence[str] = (), notes: list[str] | None = None
    ) -> Iterator[tuple[pl.DataFrame, Floats]]:
        """Tidy records with their features. `also` names further columns to read, as text."""
        for joined, first in self._with_context(sources, also, notes):
            yield joined[first:], self.encoding.rows(joined)[first:]

    def scores(self, sources: Sources, notes: list[str] | None = None) -> Iterator[Floats]:
        """Class probabilities, batch by batch. Each thread takes a part all the way, while it is in the cache."""
        for joined, first in self._with_context(sources, (), notes):
            yield np.concatenate(spread(partial(self._score_part, joined), range(first, joined.height, _PART)))

    def _score_part(self, records: pl.DataFrame, start: int) -> Floats:
        earlier = min(start, self.encoding.reach)
        return self.bundle.score(self.encoding.rows(records[start - earlier : start + _PART])[earlier:])

    def _with_context(
        self, sources: Sources, also: Sequence[str], notes: list[str] | None
    ) -> Iterator[tuple[pl.DataFrame, int]]:
        """Each batch under the rows that precede it, and where its own rows begin."""
        earlier = pl.DataFrame()
        for records in read_batches(sources, self.numbers, [*self.text, *also], notes):
            joined = pl.concat([earlier, records]) if earlier.height else records
            yield joined, earlier.height
            earlier = joined.tail(self.encoding.reach)


def source_name(sources: Sources) -> str:
    given = sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]
    names = [Path(source).name if isinstance(source, str | Path) else "table" for source in given]
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def predictions(bundle: Bundle, sources: Sources, notes: list[str] | None = None) -> Iterator[pl.DataFrame]:
    """At least one frame, with a row for each input row in order; for ECG records, for each detected beat."""
    predictor = Predictor(bundle)
    if records := predictor.ecg_records(sources):
        from wardwatch_models.ecg.beats import read_beats

        for header in records:
            beats = read_beats(header, annotated=False)
            yield beats.select("record", "seconds", "usable").hstack(predictor.predict(beats))
        return
    yield predictor.verdicts(np.empty((0, len(bundle.classes)), np.float32))
    yield from map(predictor.verdicts, predictor.scores(sources, notes))


def predict(bundle: Bundle, sources: Sources) -> pl.DataFrame:
    """`prediction` and `likelihood` for every row of files, folders or frames."""
    return pl.concat(predictions(bundle, sources))
