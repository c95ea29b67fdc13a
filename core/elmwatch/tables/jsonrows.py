"""JSON Lines, and JSON documents. polars reads each block that is regular; Python the others."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import orjson
import polars as pl

from elmwatch.errors import InputError
from elmwatch.tables.dialects import OTHER, SURICATA
from elmwatch.tables.header import Header, name_key, read_header, recognise
from elmwatch.tables.layout import MOST_COLUMNS
from elmwatch.tables.objects import flattened, parse_json, record_slices, records_in
from elmwatch.tables.source import LINE, LONGEST_TEXT, Source, TooLarge, count_bytes

_SAMPLE_ROWS = 200

Numbered = tuple[int, Any]  # a parsed value, after the number of its line or place


class JsonReader:
    decimal_mark = None

    def __init__(self, source: Source) -> None:
        self._source = source
        self._document = self._whole_document()
        first: Iterable[Numbered] = (
            self._parse_lines(source.first_lines(), 1)
            if self._document is None
            else enumerate(next(self._slices(self._document)), 1)
        )
        sample = [self._object(*numbered) for numbered in islice(first, _SAMPLE_ROWS)]
        self._sample = list(map(flattened, sample))
        self.header = self._read_header()
        # Times and even counts may come as text, which polars would refuse as numbers.
        texts = {key for row in self._sample for key, cell in row.items() if isinstance(cell, str)}
        self._quoted = {name for name, key in self.header.spellings.items() if key in texts}
        self._dots_nest = self.header.dialect is SURICATA

    def sample(self, column: str) -> Sequence[object]:
        return [record.get(self.header.spellings[column]) for record in self._sample]

    def frames(self, columns: list[str], numeric: Collection[str]) -> Iterator[pl.DataFrame]:
        if self._document is not None:
            row = 1
            for records in self._slices(self._document):
                frame = self._read_regular(_as_lines(records), len(records), columns, numeric)
                if frame is None:
                    frame = self._read_irregular(enumerate(records, row), columns).drop(LINE)
                yield frame
                row += len(records)
            return
        line = 1
        for block in self._source.blocks():
            lines = count_bytes(block, "\n") + (not block.endswith(b"\n"))
            if (frame := self._read_regular(block, lines, columns, numeric)) is not None:
                yield frame.with_row_index(LINE, line)
            elif not block.isspace():
                yield self._read_irregular(self._parse_lines(block, line), columns)
            line += lines

    def _whole_document(self) -> bytes | None:
        """All of the text, unless each record has a line of its own."""
        try:
            first = parse_json(self._source.first_lines().lstrip().partition(b"\n")[0])
            if isinstance(first, dict) and records_in(first) == [first]:
                return None
        except ValueError:
            pass
        text = bytearray()
        for block in self._source.blocks():
            text += block
            if len(text) > LONGEST_TEXT:
                raise TooLarge(
                    f"{self._source.name} is a JSON document of over {LONGEST_TEXT >> 20} MiB, or "
                    "its first line is broken. Give JSON Lines, one record on each line."
                )
        return bytes(text)

    def _slices(self, document: bytes) -> Iterator[list[Any]]:
        try:
            yield from record_slices(document)
        except ValueError as error:
            raise InputError(f"{self._source.name} is not valid JSON: {error}.") from None

    def _read_header(self) -> Header:
        if not (records := self._sample):
            raise InputError(f"{self._source.name} has no records. Give at least one.")
        if any(recognise(list(record)) is SURICATA for record in records[:20]):
            # The first events may all be of other types.
            records = [record for record in records if record.get("event_type") == "flow"]
            records.append(dict.fromkeys(SURICATA.spellings))
        # Records may spell a key differently, and the first spelling stands for all.
        keys = tuple(records[0])
        later = {name_key(key): key for key in {key for record in records for key in record}}
        keys += tuple(later[name] for name in sorted(later.keys() - set(map(name_key, keys))))
        if len(keys) > MOST_COLUMNS:
            raise InputError(f"{self._source.name} has over {MOST_COLUMNS:,} different keys.")
        return read_header(keys).with_omitted()

    def _read_regular(
        self, block: bytes, lines: int, columns: list[str], numeric: Collection[str]
    ) -> pl.DataFrame | None:
        """None unless polars reads the block beyond doubt."""
        if lines * len(columns) > len(block):  # it would fill memory with nulls
            return None
        schema: dict[str, Any] = {}
        selection = []
        for name in columns:
            key = self.header.spellings[name]
            kind = pl.Float64 if name in numeric and name not in self._quoted else pl.String
            if self._dots_nest and "." in key:
                outer, inner = key.split(".", 1)
                schema.setdefault(outer, {})[inner] = kind
                selection.append(pl.nth(list(schema).index(outer)).struct.field(inner).alias(name))
            else:
                schema[key] = kind
                selection.append(pl.nth(len(schema) - 1).alias(name))
        schema = {k: pl.Struct(v) if isinstance(v, dict) else v for k, v in schema.items()}
        try:
            frame = pl.read_ndjson(block, schema=schema).select(selection)
        except pl.exceptions.PolarsError:
            return None
        # polars makes a null of a missing key too.
        flows = frame.filter(event_type="flow") if self.header.dialect is SURICATA else frame
        required = (name for name in columns if not self.header.dialect.may_omit(name))
        complete = not any(flows[name].has_nulls() for name in required)
        return frame if complete and frame.height == lines else None

    def _read_irregular(self, records: Iterable[Numbered], columns: list[str]) -> pl.DataFrame:
        keys_by_shape: dict[tuple[str, ...], list[str | None]] = {}
        lines, rows = [], []
        for line, value in records:
            record = flattened(self._object(line, value))
            lines.append(line)
            if self.header.dialect is SURICATA and record.get("event_type", "flow") != "flow":
                rows.append(
                    [record.get(name) if name == "event_type" else None for name in columns]
                )
                continue
            if (shape := tuple(record)) not in keys_by_shape:
                keys_by_shape[shape] = self._keys(shape, columns, self._place(line))
            rows.append(list(map(record.get, keys_by_shape[shape])))  # type: ignore[arg-type]
        cells = zip(*rows, strict=True) if rows else [()] * len(columns)
        return pl.DataFrame([pl.Series(LINE, lines, pl.UInt32), *map(_series, columns, cells)])

    def _keys(self, shape: tuple[str, ...], columns: list[str], place: str) -> list[str | None]:
        """The key of each column in one record, which need not be spelled as in the first."""
        dialect, own = self.header.dialect, recognise(shape)
        if OTHER not in (dialect, own) and own is not dialect:
            raise InputError(
                f"{place} is a {own.title} row among {dialect.title} rows. Give each kind apart."
            )
        header = read_header(shape, dialect)
        header.require((name for name in columns if not dialect.may_omit(name)), place)
        return [header.spellings.get(name) for name in columns]

    def _parse_lines(self, block: bytes, first_line: int) -> Iterator[Numbered]:
        for line, text in enumerate(block.split(b"\n"), first_line):
            try:
                if text.strip():
                    yield line, parse_json(text)
            except ValueError as error:
                cause = getattr(error, "msg", error)
                raise InputError(
                    f"{self._place(line)} is not valid JSON ({cause}). Repair or remove it."
                ) from None

    def _object(self, line: int, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise InputError(f"{self._place(line)} is not a JSON object. Give one for each row.")
        return value

    def _place(self, number: int) -> str:
        return f"{self._source.name}, {'line' if self._document is None else 'row'} {number}"


def _as_lines(records: list[Any]) -> bytes:
    """NaN and Infinity become null, which no regular block has."""
    try:
        return b"\n".join(map(orjson.dumps, records))
    except orjson.JSONEncodeError:
        return b""


def _series(name: str, values: Sequence[Any]) -> pl.Series:
    if set(map(type, values)) <= {float, type(None)}:
        return pl.Series(name, values, pl.Float64)
    # JSON can spell half of a surrogate pair, which polars cannot hold.
    texts = [v if v is None else str(v).encode(errors="backslashreplace").decode() for v in values]
    return pl.Series(name, texts, pl.String)
