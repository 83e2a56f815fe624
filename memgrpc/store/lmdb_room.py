"""Keeps room for deletions, since deleting is how a user frees a store that is full.

LMDB writes new pages before it frees old ones, so even a deletion needs space. The file is
therefore kept longer than its content, and only deletions may use up that reserve.
"""

import errno
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import lmdb

from memgrpc.errors import MemgrpcError, ResourceExhausted, Unavailable

log = logging.getLogger(__name__)

_LEAST_RESERVE = 48  # pages; a deletion touches a few paths through the tree
_MOST_RESERVE, _MOST_AHEAD = 64 << 20, 1 << 20
_SMALLEST_MAP = 16 << 20
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def mapped(path: Path, size: int, **options: Any) -> Any:
    """Opens an environment. Many Arm boards have 39 bits of address, and so get a smaller map."""
    while True:
        try:
            return lmdb.open(str(path), size, **options)
        except lmdb.MemoryError:
            if (size := size // 4) < _SMALLEST_MAP:
                raise


class Room:
    def __init__(self, environment: Any, file: Path, max_bytes: int) -> None:
        self._environment, self._file = environment, file
        self._page = environment.stat()["psize"]
        self._max_bytes = min(max_bytes, environment.info()["map_size"] // 3)
        if self._max_bytes < max_bytes:
            log.info(
                "this machine's address space limits the store to %d MiB", self._max_bytes >> 20
            )
        self._length = file.stat().st_size
        self._refused_at = 0  # the bytes in use, when a write was last refused
        self.failure = ""

    def require(self, used: int, keys: int = 0) -> None:
        """Raises unless the store may grow to so many bytes. Call it while committing."""
        if used > self._max_bytes:
            raise lmdb.MapFullError
        reserve = _LEAST_RESERVE * self._page + min(used // 64, _MOST_RESERVE)
        # The pages that this commit copies are of no use to the very next one.
        reserve += min(used, keys // 2 * self._page)
        end = max(used, (self._environment.info()["last_pgno"] + 1) * self._page)
        if end + reserve > self._length:
            try:
                self._lengthen(end + reserve + min(used // 64, _MOST_AHEAD))
            except OSError:
                if used + reserve > self._length:  # or else deletions have freed enough pages
                    raise

    def prepare(self, used: int) -> None:
        with suppress(OSError, lmdb.MapFullError):
            self.require(used)

    def note_commit(self, used: int, has_grown: bool) -> None:
        """One small deletion does not make a full store healthy."""
        if has_grown or used < 0.9 * self._refused_at:
            self.failure = ""

    def refusal(self, error: Exception, used: int) -> Exception:
        """The error to raise for a commit that failed."""
        failure: MemgrpcError
        if isinstance(error, lmdb.MapFullError):
            problem = "the store is full: delete records, or raise max_store_bytes"
            failure = ResourceExhausted(problem, reason="STORE_FULL")
        elif not isinstance(error, lmdb.Error | OSError):
            return error
        elif self._is_out_of_room():
            problem = "the data folder's disk is full: free some of it, or delete records"
            failure = ResourceExhausted(problem, reason="STORE_FULL")
        else:
            problem = f"the store cannot be written, and its disk may be full: {error}"
            failure = Unavailable(problem, reason="STORE_FAILED")
        self.failure, self._refused_at = str(failure), used
        return failure

    def _lengthen(self, length: int) -> None:
        """With zeros, since a file that is only declared longer takes no space."""
        try:
            with self._file.open("ab") as file:
                for at in range(file.tell(), length, _MOST_AHEAD):
                    file.write(bytes(min(_MOST_AHEAD, length - at)))
        finally:
            self._length = self._file.stat().st_size

    def _is_out_of_room(self) -> bool:
        """By trying, since LMDB reports a write that was cut short as an I/O error."""
        try:
            self._lengthen(self._file.stat().st_size + self._page)
        except OSError as error:
            return error.errno in _NO_ROOM
        return False
