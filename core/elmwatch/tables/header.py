"""From a table's column names to its dialect, and to our name for each column."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from elmwatch.errors import InputError
from elmwatch.tables import dialects
from elmwatch.tables.dialects import Dialect

# Names that any flow table might have, and so are no evidence of who wrote it.
_COMMONPLACE = re.compile(
    r"(src|dst|source|destination)(ip|port)|proto(col)?|timestamp|(flow)?id|label|duration|service"
)
_ENOUGH_EVIDENCE = 5


class Header(NamedTuple):
    dialect: Dialect
    spellings: dict[str, str]  # our name -> the table's, for every column in the table's order
    repeated: frozenset[str]  # names that several columns share

    def find(self, spelling: str) -> str | None:
        """Our name for the column that a user spells so."""
        name = _our_name(self.dialect, spelling)
        return name if name in self.spellings else None

    def spelling(self, name: str) -> str:
        """What to call a column in a message, whether or not the table has it."""
        usual = (spelled for spelled, ours in self.dialect.spellings.items() if ours == name)
        return self.spellings.get(name, next(usual, name)).strip()

    def with_omitted(self) -> "Header":
        """With the keys that this dialect's JSON leaves out where they have no value."""
        absent = sorted(self.dialect.omitted - self.spellings.keys())
        return self._replace(spellings=self.spellings | {n: self.spelling(n) for n in absent})

    def lacking(self, names: Iterable[str]) -> str:
        """Those of the columns that the table lacks, in words."""
        absent = [repr(self.spelling(name)) for name in names if name not in self.spellings]
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        return (
            f"the column{'s' * (len(absent) > 1)} {', '.join(absent[:5])}{more}" if absent else ""
        )

    def require(self, names: Iterable[str], table: str) -> None:
        names = list(names)
        if lacking := self.lacking(names):
            raise InputError(f"{table} is missing {lacking}. Give the rows with all their columns.")
        for name in self.repeated.intersection(names):
            raise InputError(
                f"{table} has several columns called {self.spelling(name)!r}. Rename all but one."
            )


@lru_cache(maxsize=64)
def read_header(spellings: tuple[str, ...], dialect: Dialect | None = None) -> Header:
    dialect = dialect or recognise(spellings)
    columns: dict[str, str] = {}
    repeated = set()
    for position, spelling in enumerate(spellings, 1):
        name = _our_name(dialect, spelling) or f"unnamed_{position}"
        if name in columns:
            if name != "fwd_header_length":  # CICIDS2017 has this one twice, with equal values
                repeated.add(name)
            name += "_copy" if f"{name}_copy" not in columns else f"_copy_{position}"
        columns[name] = spelling
    return Header(dialect, columns, frozenset(repeated))


def recognise(spellings: Sequence[str]) -> Dialect:
    keys = set(map(name_key, spellings))
    if "eventtype" in keys and keys & {"destip", "flowid", "statsuptime"}:
        return dialects.SURICATA
    telling = {key for key in keys if not _COMMONPLACE.fullmatch(key)}
    dialect = max(dialects.DIALECTS.values(), key=lambda d: len(telling & _own_names(d).keys()))
    known = len(telling & _own_names(dialect).keys())
    if known < max(_ENOUGH_EVIDENCE, min(len(telling), len(_own_names(dialect))) / 2):
        return dialects.OTHER
    if dialect in (dialects.CICIDS2018, dialects.PYTHON_CICFLOWMETER):
        # The port took over the short names, in snake case. It writes no flow id and no label.
        snake_case = any("_" in spelling for spelling in spellings)
        ported = "flowid" not in keys and (snake_case or ("srcip" in keys and "label" not in keys))
        return dialects.PYTHON_CICFLOWMETER if ported else dialects.CICIDS2018
    return dialect


def _our_name(dialect: Dialect, spelling: str) -> str:
    snake_case = "_".join(re.findall(r"[^\W_]+", spelling.casefold()))
    return _accepted_names(dialect).get(name_key(spelling), snake_case)


def name_key(spelling: str) -> str:
    """A name without what editors and habits change: letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", spelling.casefold())


@cache
def _own_names(dialect: Dialect) -> dict[str, str]:
    return {name_key(spelling): name for spelling, name in dialect.spellings.items()}


@cache
def _accepted_names(dialect: Dialect) -> dict[str, str]:
    """Builds of CICFlowMeter mix each other's spellings."""
    relatives = dialects.CIC_FAMILY if dialect in dialects.CIC_FAMILY else (dialect,)
    return {key: name for relative in relatives for key, name in _own_names(relative).items()}
