"""Every key within a partition. docs/storage.md describes the values.

A record lives at its position: its event time, then a sequence number that is the time at which
it was stored. Callers' text is hashed, so that keys are short whatever the limits are.
"""

import struct
from hashlib import blake2b

_POSITION = struct.Struct(">QQ")
POSITION_BYTES = _POSITION.size
TIME_BIAS = 1 << 62  # makes times before 1970 sort first


def position(time: int, sequence: int) -> bytes:
    return _POSITION.pack(time + TIME_BIAS, sequence)


def time_and_sequence(position: bytes) -> tuple[int, int]:
    time, sequence = _POSITION.unpack(position)
    return time - TIME_BIAS, sequence


def digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16).digest()


PENDING = b"p"
# Set while a scope's records may lack vectors for their stray sentences: how far the work has come.
SENTENCES_DUE = PENDING + b"\xff"


class KindKeys:
    """The prefixes of one kind of record, and the names of its counters."""

    def __init__(self, code: int) -> None:
        tag = bytes([code])
        self.records = b"r" + tag  # + position
        self.vectors = b"v" + tag  # + position
        self.pending = PENDING + tag  # + position: waits to be embedded
        self.ids = b"i" + tag  # + digest of the id: the position
        self.names = b"k" + tag  # + digest of a key: the id
        # + position of (expiry, sequence), and the id's digest if that is taken: the id
        self.expiries = b"x" + tag
        self.lookups = b"h" + tag  # + what the kind chooses; counts the records that have theirs
        self.citations = b"c" + tag  # + digest of a message's id + position of what cites it


REMINDERS = b"R"  # a counter
ENDED_ENTRIES = b"Z"  # a counter
PINNED = b"N"  # a counter
TIMED = b"C"  # a counter, of the memories that go by the clock
REPLAYS = b"q"  # + digest of the request id
REPLAY_TIMES = b"t"  # + position of (time, 0) + digest of the request id
SETBACKS = b"a"  # + the key of a job's input, which for a record is its kind's code and position
SET_ASIDE = b"a"  # a counter

# In the system partition.
SYSTEM = 0
SCOPES = b"s"  # + digests of namespace, user and model
LAST_PARTITION = b"n"
FINGERPRINT = b"f"
PROFILE_CONFIGS = b"P"  # + digest of the namespace
MIGRATING = b"M"  # set while the store is an unfinished copy
UPGRADED = b"G"  # set once every record has its lookup keys and its expiry key
SENTENCES_MARKED = b"S"  # set once every early scope that needs it has SENTENCES_DUE
TOKENS = b"T"  # + SHA-256 of the secret
TOKENS_REQUIRED = b"A"  # set with the first token, for good
FENCES = b"E"  # + digests of namespace and user: the revision and time of their erasure
DROPS = b"j"  # + number of a partition that is yet to be emptied: its namespace's digest

# In a workspace's partition.
WORKSPACE = b"w"
FOLDER_IDENTITY = b"m"  # its folder's device and inode
FILES = b"d"  # + digest of the path
FILE_TEXTS = b"b"  # + digest of the path
LINKS = b"L"  # + digests of the name that is linked to and of the path of the file that links
LINK_NAMES = b"O"  # + digests of a name by which a file can be linked to and of its path

# In a scope that has a profile.
USER = b"U"
BUFFER = b"B"  # + position of the blob
JOBS = b"J"  # + position of (time, 0)
USAGE = b"U"  # a counter: + day since 1970, a space, and what is counted
