"""Columns that give the label away in the lab that made a table, and nowhere else."""

import re

from elmwatch.tables.dialects import OTHER
from elmwatch.tables.reading import Table

LABEL_NAMES = r"labels?|class|x?attack|attack_?(type|cat|category|name)|outcome|target"
_END = r"(ipv[46]_)?(src|dst|dest|source|destination|orig|resp|client|server|remote|local|s|d)"
_BY_NAME = {
    "a row number": r"id|index|no|row(_?(id|no|number))?|unnamed_\d+|index_level_\d+|(pk)?seq(id)?",
    "names the flow": r"(flow|community|session|conn|record|event)_?id|uu?id",
    "names the hosts": rf"({_END}|external)_?(ip(v[46])?|mac|host|oui)?_?(addr(ess)?)?(?<!^[sd])"
    r"|ip|mac|(ip|mac)_?addr(ess)?|id_(orig|resp)_h",
    "chosen by the client at random": r"(l4_)?(src|source|orig|client|s)_?port|id_orig_p",
    "tells when the row was made": r"(.*_)?(time_?stamp|date|date_?time)|ts|time|day|logged_at"
    r"|(flow_)?(start|end|stop|first|last|s|l)_?time|(.*_)?(first|last)_seen(_ms)?"
    r"|flow_(start|end)(_.*seconds)?",
    "a second label": rf"(.*_)?({LABEL_NAMES})|label_.*|(sub_?)?category|is_malicious|difficulty",
}
_BY_CONTENT = {
    "names the hosts": r"\d+(\.\d+){3}(:\d+)?|(?=.*([a-f]|::))[0-9a-f]{0,4}(:[0-9a-f]{0,4}){2,7}",
    "tells when the row was made": r"\d+[-/. ]\w+[-/. ]\d+([ T,].*)?|\d+:\d\d(:\d\d.*)?",
}


def reason_to_leave_out(table: Table, column: str) -> str | None:
    dialect = table.dialect
    by_name = (reason for reason, names in _BY_NAME.items() if re.fullmatch(names, column))
    if reason := dialect.left_out.get(column) or next(by_name, None):
        return reason
    if column in dialect.spellings.values() or column not in table.text_columns:
        return None
    if dialect is not OTHER:
        return f"text that is no part of {dialect.title}"
    cells = [str(cell).strip()[:64] for cell in table.sample(column)]
    for reason, shape in _BY_CONTENT.items():
        if 2 * sum(bool(re.fullmatch(shape, cell, re.I)) for cell in cells) > len(cells):
            return reason
    return None
