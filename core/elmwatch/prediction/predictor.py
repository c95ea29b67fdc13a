"""Tables, request bodies and single records to verdicts and incidents."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from elmwatch.incidents.incident import Incident
from elmwatch.model.bundle import Bundle, load_bundle
from elmwatch.pipeline import RECORDS, latest
from elmwatch.prediction.routing import default_name, fits, require_fit
from elmwatch.prediction.rows import judge_table, record_inputs
from elmwatch.prediction.shared import SharedDetector, turns
from elmwatch.prediction.verdicts import Prediction
from elmwatch.records.fields import is_flow_log, view_columns
from elmwatch.records.ordering import by_start
from elmwatch.records.single import to_view
from elmwatch.records.views import table_views
from elmwatch.tables.dialects import SURICATA, Dialect
from elmwatch.tables.header import Header, read_header
from elmwatch.tables.normalising import Rule, rules_for, source_columns
from elmwatch.tables.objects import flattened, parse_json, records_in
from elmwatch.tables.reading import Table, open_table

_ONE_RECORD_BYTES = 1 << 14


class _Plan(NamedTuple):
    """What is the same for all records with the same keys."""

    shared: SharedDetector
    dialect: Dialect
    input_keys: dict[str, str]  # our name -> the record's key
    view_keys: dict[str, str]  # empty without addresses and times
    rules: Mapping[str, Rule]


class Predictor:
    """Keeps host context and open incidents from call to call. Any thread may call it.

    The `default` model judges the rows that it fits. `load` turns a model's name into a bundle.
    """

    def __init__(
        self, default: str | None = None, load: Callable[[str], Bundle] = load_bundle
    ) -> None:
        self._default, self._load = default, load
        self._loaded: dict[str, SharedDetector] = {}
        self._plan = lru_cache(maxsize=64)(self._make_plan)

    def forget(self) -> None:
        """Loads bundles anew from now on. One that is unchanged keeps its context."""
        loaded = list(self._loaded.items())
        self._loaded = {name: one for name, one in loaded if self._load(name) is one.bundle}
        self._plan = lru_cache(maxsize=64)(self._make_plan)

    def predict_table(
        self, table: Table, model: str | None = None, incidents: bool = True
    ) -> Prediction:
        """Without `incidents`, a table bundle reads only the columns that it judges by."""
        shared = self._route(table.header, model, table.name)
        if shared.bundle.dialect == RECORDS:
            return _judge_flow_log(shared, table)
        with_views = incidents and is_flow_log(table.dialect, table.columns)
        # All is read before any incident is raised, so a table that is refused leaves no trace.
        batches = list(judge_table(shared.bundle, table, with_views))
        raised: list[Incident] = []
        for views, inputs, nodes, scores in (batch.placed for batch in batches if batch.placed):
            for turn in turns(len(views)):
                raised += shared.add(views[turn], inputs[:, turn], nodes[turn], scores[turn])
        nodes = _joined([batch.nodes for batch in batches], np.int32)
        scores = _joined([batch.scores for batch in batches], np.float32)
        return Prediction(shared.bundle, nodes, scores, latest(raised))

    def predict_body(
        self,
        body: bytes,
        model: str | None = None,
        max_rows: int | None = None,
        max_bytes: int | None = None,
    ) -> Prediction:
        if len(body) <= min(_ONE_RECORD_BYTES, max_bytes or len(body)) and body.startswith(b"{"):
            try:
                records = records_in(parse_json(body))
            except ValueError:
                records = []  # JSON Lines, or a fault that the table's reader will name
            if len(records) == 1 and isinstance(records[0], dict):
                return self.predict_record(records[0], model)
        return self.predict_table(open_table(body, max_rows, max_bytes), model)

    def predict_record(self, record: Mapping[str, Any], model: str | None = None) -> Prediction:
        """As a table of one row, but in microseconds if the record is as its exporter wrote it."""
        flat = flattened(record)
        shared, dialect, input_keys, view_keys, rules = self._plan(tuple(flat), model)
        bundle = shared.bundle
        try:
            if dialect is SURICATA and flat.get("event_type", "flow") != "flow":
                raise ValueError("another type of event")
            if bundle.dialect != RECORDS:
                inputs = record_inputs(bundle, _cells(flat, input_keys), rules)
                nodes, scores = bundle.judge(inputs)
                if not view_keys:
                    return Prediction(bundle, nodes, scores)
            view = to_view(_cells(flat, view_keys), dialect)
        except (ValueError, TypeError, OverflowError):
            # A table's readers know more spellings, and can say what is wrong.
            return self.predict_table(open_table(json.dumps([record]).encode()), model)
        if bundle.dialect == RECORDS:
            return Prediction(bundle, *shared.add(view))
        return Prediction(bundle, nodes, scores, shared.add(view, inputs, nodes, scores))

    def _make_plan(self, keys: tuple[str, ...], model: str | None) -> _Plan:
        name = "The record"
        header = read_header(keys).with_omitted()
        shared = self._route(header, model, name)
        bundle, dialect = shared.bundle, header.dialect
        inputs = [] if bundle.dialect == RECORDS else source_columns(bundle.dialect, bundle.columns)
        viewed = is_flow_log(dialect, header.spellings)
        view = view_columns(dialect, header.spellings) if viewed else []
        header.require(dict.fromkeys([*inputs, *view]), name)
        input_keys, view_keys = (
            {n: header.spellings[n] for n in names} for names in (inputs, view)
        )
        return _Plan(
            shared, dialect, input_keys, view_keys, rules_for(bundle.dialect, bundle.columns)
        )

    def _route(self, header: Header, model: str | None, table: str) -> SharedDetector:
        if model is None and self._default and fits(self._named(self._default).bundle, header):
            model = self._default
        shared = self._named(model or default_name(header, table))
        require_fit(shared.bundle, header, table)
        return shared

    def _named(self, name: str) -> SharedDetector:
        return self._loaded.get(name) or self._loaded.setdefault(
            name, SharedDetector(self._load(name))
        )


def _judge_flow_log(shared: SharedDetector, table: Table) -> Prediction:
    places, verdicts = [], []
    for views, rows in by_start(table_views(table)):
        places.append(rows)
        verdicts += [shared.add(views[turn]) for turn in turns(len(views))]
    rows = _joined(places, np.int64)
    nodes, scores = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
    nodes[rows] = _joined([verdict[0] for verdict in verdicts], np.int32)
    scores[rows] = _joined([verdict[1] for verdict in verdicts], np.float32)
    return Prediction(shared.bundle, nodes, scores, latest(i for v in verdicts for i in v[2]))


def _joined(parts: list[np.ndarray], dtype: type) -> np.ndarray:
    return np.concatenate(parts) if parts else np.empty(0, dtype)


def _cells(record: Mapping[str, Any], keys: dict[str, str]) -> dict[str, Any]:
    return dict(zip(keys, map(record.get, keys.values()), strict=True))
