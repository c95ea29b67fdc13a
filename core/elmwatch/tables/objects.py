"""Rows as JSON objects."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import orjson

_LIST_OPENING = re.compile(rb'\s*(\{\s*"records"\s*:\s*)?\[')
_BETWEEN_OBJECTS = re.compile(rb"\}\s*,\s*(?=\{)")
_SLICE_SIZE = 1 << 20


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


def records_in(document: Any) -> list[Any]:
    """The rows of an array or of {"records": [...]}. Anything else is one row."""
    records = document.get("records") if isinstance(document, dict) else document
    return records if isinstance(records, list) else [document]


def record_slices(text: bytes) -> Iterator[list[Any]]:
    """A document's rows, a slice at a time: parsed whole, it would hold the GIL and much memory."""
    found = _LIST_OPENING.match(text)
    opening = found[0] if found else b""
    place = len(opening)
    while opening and (cut := _BETWEEN_OBJECTS.search(text, place + _SLICE_SIZE)):
        try:
            records = parse_json(b"[%b}]" % text[place : cut.start()])
        except ValueError:  # a cut anywhere but between rows never parses
            break
        yield records
        place = cut.end()
    try:
        yield records_in(parse_json(opening + text[place:]))
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{error.msg} near character {error.pos + place - len(opening) + 1}"
        ) from None
