"""One spelling for each class, whatever happened to it on the way from its publisher."""

import logging
import re
import unicodedata
from collections.abc import Iterable

import polars as pl

from elmwatch.model.node import BENIGN
from elmwatch.tables.dialects import CORRECTED, NSL_KDD, UNSW_NB15, Dialect
from elmwatch.tables.faults import refuse_first

log = logging.getLogger(__name__)

_BENIGN_SPELLINGS = re.compile(
    r"(benign|normal|legit(imate)?)[ _-]?(traffic)?|no[nt]?[ _-]?(attack|malicious)|0|false|no"
)
_UNLABELLED = {"", "?", "needmanuallabel", "no label"}
_MANGLED_DASH = re.compile(r"\s+(?:[\x96\ufffd\u2013\u2014?]+|ï¿½|â€“|Â\x96|Â\u2013)\s+")

_KDD_FAMILIES = {
    "DoS": "back land neptune pod smurf teardrop apache2 mailbomb processtable udpstorm",
    "Probe": "ipsweep nmap portsweep satan mscan saint",
    "R2L": """ftp_write guess_passwd imap multihop phf spy warezclient warezmaster named sendmail
        snmpgetattack snmpguess worm xlock xsnoop""",
    "U2R": "buffer_overflow loadmodule perl rootkit httptunnel ps sqlattack xterm",
}
_FAMILY_OF = {name: family for family, names in _KDD_FAMILIES.items() for name in names.split()}


class LabelCleaner:
    """Names that differ only in letter case take the spelling that is `known`, or came first."""

    def __init__(self, dialect: Dialect, families: bool = True, known: Iterable[str] = ()) -> None:
        self._dialect, self._families = dialect, families
        self._spellings = {name.casefold(): name for name in known}
        self._told_of_attempts = False

    def clean(self, labels: pl.Series) -> pl.Series:
        cells = labels.fill_null("")
        names = {cell: self._name(cell, labels.name) for cell in cells.unique(maintain_order=True)}
        cleaned = cells.replace_strict(names, return_dtype=pl.String)
        refuse_first(cleaned.is_null(), labels, "is no label. Label the row, or remove it")
        return cleaned

    def _name(self, cell: str, column: str) -> str | None:
        name = _MANGLED_DASH.sub(" - ", " ".join(cell.replace("\0", "").split()))
        name = unicodedata.normalize("NFKC", name).removesuffix(".")  # as in KDD Cup 99
        name = re.sub(r"^(-?\d+)[.,]0+$", r"\1", name)
        if self._dialect is NSL_KDD and self._families:
            name = _FAMILY_OF.get(name.lower(), name)
        if self._dialect is UNSW_NB15 and column == UNSW_NB15.label:
            name = {"": BENIGN, "backdoors": "Backdoor"}.get(name.lower(), name)
        key = name.casefold()
        if self._dialect is CORRECTED and key.endswith("attempted"):
            if not self._told_of_attempts:
                log.warning("Rows labelled 'Attempted' hold no attack, and count as benign.")
                self._told_of_attempts = True
            return BENIGN
        if key in _UNLABELLED:
            return None
        return BENIGN if _BENIGN_SPELLINGS.fullmatch(key) else self._spellings.setdefault(key, name)
