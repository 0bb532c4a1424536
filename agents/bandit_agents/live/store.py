"""An experiment's SQLite file: its settings, and a log of events that only grows."""

import contextlib
import json
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bandit_envs.errors import InputError

FORMAT = 1
ASK, TELL, POOL, CANCEL, ANSWER = "ask", "tell", "pool", "cancel", "answer"

#: kind, trial, batch, first, second, outcome
Event = tuple[str, Any, Any, Any, Any, Any]

_APPLICATION_ID = int.from_bytes(b"Bndt")
_PATIENCE = 600  # seconds to wait for another process's write
_SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL /* JSON */)",
    "CREATE TABLE arms (arm INTEGER PRIMARY KEY, name TEXT NOT NULL)",
    """CREATE TABLE events (
    event INTEGER PRIMARY KEY,
    kind TEXT NOT NULL, -- ask, tell, pool (an outcome dealt out from counts), cancel or answer
    trial INTEGER,
    batch INTEGER, -- of an ask: the first trial that was asked for with it
    first INTEGER, -- of an ask or an answer: the arm
    second INTEGER, -- of an ask for a duel: the other arm
    outcome REAL,
    time REAL NOT NULL -- seconds since 1970, UTC
)""",
    """CREATE VIEW trials AS
SELECT asked.trial, asked.batch, coalesce(one.name, asked.first) AS first, other.name AS second,
    told.outcome, coalesce(told.kind, 'ask') AS last_event,
    datetime(asked.time, 'unixepoch') AS asked_at, datetime(told.time, 'unixepoch') AS told_at
FROM events AS asked
LEFT JOIN events AS told ON told.trial = asked.trial AND told.kind != 'ask'
LEFT JOIN arms AS one ON one.arm = asked.first
LEFT JOIN arms AS other ON other.arm = asked.second
WHERE asked.kind = 'ask'""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)


class Store:
    """One connection to the file. What a transaction wrote is on the disk when it ends."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"There is no experiment file {path}.")
        self.path, self.address = path, path.absolute()
        self.lock, self.is_closed = threading.RLock(), False
        self._connections: list[sqlite3.Connection] = []  # one, or none
        weakref.finalize(self, _close_all, self._connections)
        _STORES.add(self)

    @property
    def connection(self) -> sqlite3.Connection:
        """Made on first use, and again after a fork."""
        if self.is_closed:
            raise InputError(f"The experiment {self.path} has been closed.")
        if not self._connections:
            connection = sqlite3.connect(
                f"{self.address.as_uri()}?mode=rw",
                timeout=_PATIENCE,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            connection.execute("PRAGMA synchronous = FULL")
            # A short log is soon written over, which is quicker to make durable than a growing one.
            connection.execute("PRAGMA wal_autocheckpoint = 100")
            self._connections.append(connection)
        return self._connections[0]

    def disconnect(self) -> None:
        """Let go of the file until it is next used."""
        _close_all(self._connections)

    def close(self) -> None:
        """Let go of the file for good."""
        with self.lock:
            self.is_closed = True
            self.disconnect()

    @classmethod
    def create(cls, path: Path, names: list[str], settings: dict[str, Any]) -> "Store":
        """A new file. Nothing is left behind if that fails."""
        values = [(name, json.dumps(value)) for name, value in settings.items()]
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            raise InputError(f"{path} exists. Open it, or choose another name.") from None
        with contextlib.ExitStack() as undo:
            for ending in ("", "-wal", "-shm"):
                undo.callback(Path(f"{path}{ending}").unlink, missing_ok=True)
            store = cls(path)
            undo.callback(store.close)
            with store.translated_errors():
                store.connection.execute("PRAGMA journal_mode = WAL")
            with store.transaction():
                for statement in _SCHEMA:
                    store.connection.execute(statement)
                store.connection.executemany("INSERT INTO settings VALUES (?, ?)", values)
                store.connection.executemany("INSERT INTO arms VALUES (?, ?)", enumerate(names))
            store.connection.execute("PRAGMA wal_checkpoint")
            undo.pop_all()
        return store

    def read_header(self) -> tuple[list[str], dict[str, Any]]:
        """The arms' names and the settings, if this is an experiment that can be read."""
        if self._rows("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise InputError(f"{self.path} is not an experiment's file.")
        if self._rows("PRAGMA user_version")[0][0] > FORMAT:
            raise InputError(f"{self.path} was saved by a newer bandit-envs. Upgrade to open it.")
        names = [name for (name,) in self._rows("SELECT name FROM arms ORDER BY arm")]
        settings = self._rows("SELECT name, value FROM settings")
        try:
            return names, {name: json.loads(value) for name, value in settings}
        except ValueError:
            raise InputError(f"{self.path} is damaged: a setting is not JSON.") from None

    def events_after(self, count: int) -> list[Event]:
        """All but the first `count` events."""
        rows = self._rows(
            "SELECT event, kind, trial, batch, first, second, outcome FROM events "
            "WHERE event > ? ORDER BY event",
            count,
        )
        if rows and rows[-1][0] != count + len(rows):
            raise InputError(f"{self.path} is damaged: some of its events have been deleted.")
        return [row[1:] for row in rows]

    def append(self, events: Iterable[Event]) -> None:
        """Add events, within a transaction."""
        now = time.time()
        rows = ((*event, now) for event in events)
        self.connection.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Keeps other writers out, and writes everything or nothing."""
        with self.translated_errors(), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    @contextlib.contextmanager
    def translated_errors(self) -> Iterator[None]:
        """Tell a file that is no experiment from a disk that has failed."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR"):
                raise InputError(
                    f"{self.path} is not an experiment's file, or is damaged: {error}."
                ) from None
            raise OSError(
                f"Cannot use {self.path}: {error}. What was recorded before is kept."
            ) from None

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self.translated_errors():
            return self.connection.execute(query, values).fetchall()


_STORES: weakref.WeakSet[Store] = weakref.WeakSet()
_HELD: list[Store] = []


def _close_all(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()


def _before_fork() -> None:
    """A child would inherit SQLite's belief that it holds the file's locks, but not the locks."""
    for store in list(_STORES):
        store.lock.acquire()
        _HELD.append(store)
        store.disconnect()


def _after_fork() -> None:
    while _HELD:
        _HELD.pop().lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
