"""Rows as JSON objects."""

import json
from collections.abc import Mapping
from typing import Any

import orjson


def parse_json(text: bytes) -> Any:
    """Raises ValueError."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        # Python's own writer, which the Python cicflowmeter uses, leaves NaN and Infinity bare.
        try:
            return json.loads(text.decode(errors="replace"))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None


def flattened(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """{"flow": {"start": 1}} becomes {"flow.start": 1}. Deeper levels hold no columns."""
    if dict not in set(map(type, record.values())):
        return record
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update({f"{key}.{inner}": cell for inner, cell in value.items()})
        else:
            flat[key] = value
    return flat


def listed_records(document: Any) -> list[Any] | None:
    """The rows of an array or of {"records": [...]}; None if the document is neither."""
    records = document.get("records") if isinstance(document, dict) else document
    return records if isinstance(records, list) else None
