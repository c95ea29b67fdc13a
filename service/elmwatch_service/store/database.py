"""The SQLite file: opening it, its version, transactions, and what its failures mean."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path

from pydantic import ValidationError

from elmwatch.errors import InputError

VERSION = 1
SCHEMA = Path(__file__).with_name("schema.sql")

log = logging.getLogger(__name__)


class StoreError(OSError):
    """The store cannot be read or written: a full disk, a read-only folder or a damaged file."""


class Database:
    """One connection that writes and one that reads. In WAL mode neither waits for the other."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._failure: str | None = None  # why the latest write failed
        self._damage: str | None = None  # no later success clears this
        self._write_lock = threading.Lock()
        self._read_lock = threading.Lock()
        with self._explaining_errors():
            self._writer = self._connect()
            self._prepare()
            self._reader = self._connect()

    @property
    def problem(self) -> str | None:
        return self._damage or self._failure

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        return connection

    def _prepare(self) -> None:
        [version] = self._writer.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise InputError(
                f"{self.path} is a store of version {version}, and this elmwatch reads version "
                f"{VERSION}. Upgrade elmwatch, or choose another --data-dir."
            )
        self._writer.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
            "PRAGMA journal_size_limit = 16777216"
        )
        if version == 0:
            self._writer.executescript(
                f"BEGIN; {SCHEMA.read_text()} PRAGMA user_version = {VERSION}; COMMIT"
            )

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """All queries in the block see the store as it was at one moment."""
        with self._read_lock, self._explaining_errors(), self._reader:
            self._reader.execute("BEGIN")
            yield self._reader

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """The block's changes are on the disk when it ends, or none of them is."""
        with self._write_lock:
            changes = self._writer.total_changes
            try:
                with self._explaining_errors(), self._writer:
                    self._writer.execute("BEGIN IMMEDIATE")
                    yield self._writer
            except StoreError as error:
                if not self._failure:
                    log.error("%s", error)
                self._failure = str(error)
                raise
            if self._writer.total_changes > changes:
                self._failure = None

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StoreError(
                f"The store {self.path} cannot be used ({error}). "
                "Check that its disk has room and that this user may write to its folder."
            ) from error
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise  # a mistake in a query
        except (sqlite3.DatabaseError, JSONDecodeError, ValidationError) as error:
            self._damage = (
                f"The store {self.path} is damaged. Move it away to start an empty one; "
                "the sqlite3 program's .recover command can rescue what it holds."
            )
            raise StoreError(self._damage) from error

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()


def next_change(connection: sqlite3.Connection) -> int:
    """A number for a change to an incident, higher than any before."""
    [[change]] = connection.execute(
        "UPDATE cursors SET position = position + 1 WHERE name = 'change' RETURNING position"
    )
    return change
