"""What an import must remember of every record is kept on disk, so that its memory stays flat."""

import sqlite3
import weakref
from typing import Any


class Scratch:
    """A table in a private file, which goes when this does."""

    def __init__(self, columns: str) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self.run("PRAGMA journal_mode = OFF")
        self.run("PRAGMA cache_size = -32768")  # in KiB
        self.run(f"CREATE TABLE kept ({columns})")

    def run(self, statement: str, *values: Any) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise OSError(f"a temporary file could not be written: {error}") from None
