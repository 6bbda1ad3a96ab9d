"""What a keyboard has learned about one person, in a SQLite file or in memory alone."""

import contextlib
import os
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import msgspec
import regex

from rnn_nlp.errors import InputError
from rnn_nlp.tasks.keyboard.words import fold

PROFILE_VERSION = 1
_TABLES = """
CREATE TABLE IF NOT EXISTS words (key TEXT PRIMARY KEY, form TEXT, count INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS pairs (
    first TEXT, key TEXT, count INTEGER, PRIMARY KEY (first, key)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS blocked (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_Word = Annotated[str, msgspec.Meta(pattern=r"\A[^\s\x00]{1,96}\Z")]
_Count = Annotated[int, msgspec.Meta(ge=1, le=10**12)]


class Contents(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A profile, as it is exported."""

    format_version: Annotated[int, msgspec.Meta(le=PROFILE_VERSION)] = PROFILE_VERSION
    words: dict[_Word, _Count] = {}
    # Two folded words that followed each other, and how often.
    pairs: list[tuple[_Word, _Word, _Count]] = []
    blocked: list[_Word] = []


def profile_path(profile: str | os.PathLike[str]) -> Path:
    """A plain name lives in the user's data folder. Anything else is a path."""
    if isinstance(profile, str) and regex.fullmatch(r"[\w -]+", profile):
        import platformdirs

        return platformdirs.user_data_path("rnn_nlp") / "profiles" / f"{profile}.sqlite"
    return Path(profile)


class Profile:
    """Every change is one transaction, so a kill or a second process cannot damage the file."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        with self._explained():
            if path:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Not touch(): closing a file drops the locks that SQLite holds on it.
                with contextlib.suppress(FileExistsError):
                    os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            self._database = database = sqlite3.connect(
                path or ":memory:", 30, isolation_level=None, check_same_thread=False
            )
            weakref.finalize(self, database.close)
            version, tables = database.execute(
                "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
            ).fetchone()
            if version > PROFILE_VERSION:
                raise InputError("this profile has a newer format", "Upgrade rnn_nlp", path)
            if not version and tables:
                raise sqlite3.DatabaseError("it is some other database")
            # What is deleted is overwritten, and no copy of a page outlives its transaction.
            database.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;")
            if not version:
                database.executescript(
                    f"BEGIN IMMEDIATE; {_TABLES} PRAGMA user_version = {PROFILE_VERSION}; COMMIT;"
                )
            if path and path.stat().st_mode & 0o077:
                path.chmod(0o600)

    def revision(self) -> int:
        """A number that changes whenever another connection has written."""
        with self._explained():
            return int(self._database.execute("PRAGMA data_version").fetchone()[0])

    def contents(self) -> Contents:
        with self._transaction("DEFERRED") as database:
            return Contents(
                words=dict(database.execute("SELECT form, count FROM words ORDER BY -count, key")),
                pairs=database.execute("SELECT * FROM pairs").fetchall(),
                blocked=[key for (key,) in database.execute("SELECT key FROM blocked")],
            )

    def add(self, contents: Contents, *, merging: bool = False) -> None:
        """Counts add up. In `merging` the larger one stands, so that importing twice is harmless.

        A word that was once written in lower case stays so.
        """
        count = "max(count, excluded.count)" if merging else "count + excluded.count"
        form = "CASE key WHEN form THEN form ELSE excluded.form END"
        with self._transaction() as database:
            database.executemany(
                f"INSERT INTO words VALUES (?, ?, ?) ON CONFLICT (key) "
                f"DO UPDATE SET count = {count}, form = {form}",
                [(fold(word), word, uses) for word, uses in contents.words.items()],
            )
            database.executemany(
                f"INSERT INTO pairs VALUES (?, ?, ?) ON CONFLICT (first, key) "
                f"DO UPDATE SET count = {count}",
                [(fold(first), fold(word), uses) for first, word, uses in contents.pairs],
            )
            database.executemany(
                "INSERT OR IGNORE INTO blocked VALUES (?)", _keys(contents.blocked)
            )

    def forget(self, word: str) -> None:
        """Remove every trace of the word: its possessive and its block too."""
        keys = _keys([word, f"{word}'s"])
        with self._transaction() as database:
            database.executemany("DELETE FROM words WHERE key = ?", keys)
            database.executemany("DELETE FROM pairs WHERE ? IN (first, key)", keys)
            database.executemany("DELETE FROM blocked WHERE key = ?", keys)
        with self._explained():
            # Rebalancing the tables may have left copies in the unused parts of their pages.
            self._database.execute("VACUUM")

    def unblock(self, word: str) -> None:
        with self._transaction() as database:
            database.executemany("DELETE FROM blocked WHERE key = ?", _keys([word]))

    @contextlib.contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self._explained(), self._database:
            self._database.execute(f"BEGIN {kind}")
            yield self._database

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            remedy = "Check the path, the permissions and the free space, or name another"
            raise InputError(f"this profile cannot be used ({error})", remedy, self._path) from None


def _keys(words: Iterable[str]) -> list[tuple[str]]:
    return [(fold(word),) for word in words]
