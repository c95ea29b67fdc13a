"""Which bundle judges which rows. Columns of one name differ in meaning between dialects."""

from elmwatch.errors import InputError
from elmwatch.model.bundle import Bundle
from elmwatch.pipeline import LIVE, RECORDS
from elmwatch.records.exporters import EXPORTERS
from elmwatch.records.fields import PLACE_AND_TIME, is_flow_log
from elmwatch.tables.dialects import DIALECTS, OTHER
from elmwatch.tables.header import Header

_SHIPPED = {
    "cicids2017": "cicids2017",
    "corrected": "cicids2017-corrected",
    "unsw-nb15": "unsw-nb15",
    "nsl-kdd": "nsl-kdd",
}
_TRAIN = "train one on labelled rows like these: elmwatch train TABLE -o BUNDLE"


def fitting_names(header: Header) -> list[str]:
    """The shipped bundles that can judge these rows, the default first."""
    names = [RECORDS] if is_flow_log(header.dialect, header.spellings) else []
    return [*names, _SHIPPED[header.dialect.name]] if header.dialect.name in _SHIPPED else names


def fits(bundle: Bundle, header: Header) -> bool:
    if bundle.dialect == RECORDS:
        return is_flow_log(header.dialect, header.spellings)
    return bundle.dialect == header.dialect.name


def default_name(header: Header, table: str) -> str:
    if names := fitting_names(header):
        return names[0]
    raise InputError(f"{table} holds {_rows(header)}. No shipped model fits them, so {_TRAIN}.")


def require_fit(bundle: Bundle, header: Header, table: str) -> None:
    if fits(bundle, header):
        return
    judged = {LIVE: "packets", RECORDS: "flow logs with addresses and times"}
    judged |= {dialect.name: f"{dialect.title} rows" for dialect in DIALECTS.values()}
    judged[OTHER.name] = "rows like those of its training table"
    names = " or ".join(fitting_names(header))
    raise InputError(
        f"The model {bundle.name} judges {judged.get(bundle.dialect, bundle.dialect)}, but {table} "
        f"holds {_rows(header)}. {f'Use the model {names}' if names else 'No shipped model fits'}"
        f", {'or' if names else 'so'} {_TRAIN}."
    )


def _rows(header: Header) -> str:
    if header.dialect is OTHER:
        first = ", ".join(f"{header.spelling(name):.30}" for name in list(header.spellings)[:4])
        more = ", ..." * (len(header.spellings) > 4)
        return f"rows of no known dialect (columns {first or 'none'}{more})"
    lacking = header.lacking(PLACE_AND_TIME) if header.dialect.name in EXPORTERS else ""
    return f"{header.dialect.title} rows{f' without {lacking}' if lacking else ''}"
