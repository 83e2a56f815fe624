# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Hits in protobuf's wire format, so that a stored record goes into a reply as it is.

Building the same messages through protobuf's Python classes takes longer than ranking them.
"""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from memgrpc.search._ranking cimport Ranked

from types import GenericAlias

from memgrpc.pacing import give_way
from memgrpc.v1.search_pb2 import Match


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(str text)


cdef enum:
    VARINT = 0
    FIXED64 = 1
    DELIMITED = 2

cdef enum:
    PIECE = 1 << 18  # bytes of a large reply, after which other threads may have the GIL

cdef enum:  # the fields of a Match, and of an entry in a map
    SCORE = 1
    SIMILARITY = 2
    KEYWORD_RANK = 3
    KEYWORD_SCORE = 4
    SEMANTIC_RANK = 5
    SNIPPET = 6
    SNIPPET_PARTS = 7
    SIGNALS = 10
    KEY = 1
    VALUE = 2


@cython.final
cdef class Writer:
    cdef unsigned char* bytes
    cdef size_t size, room

    def __dealloc__(self):
        free(self.bytes)

    cdef int grow(self, size_t count) except -1:
        cdef size_t room = 2 * self.size + count + 960
        cdef void* moved = realloc(self.bytes, room)
        if moved == NULL:
            raise MemoryError()
        self.bytes, self.room = <unsigned char*>moved, room
        return 0

    cdef inline unsigned char* extend(self, size_t count) except NULL:
        if self.size + count >= self.room:
            self.grow(count)
        self.size += count
        return self.bytes + self.size - count

    cdef inline int varint(self, uint64_t number) except -1:
        while number >= 128:
            self.extend(1)[0] = number & 127 | 128
            number >>= 7
        self.extend(1)[0] = number
        return 0

    cdef int whole(self, uint64_t field, uint64_t number) except -1:
        self.varint(field << 3 | VARINT)
        return self.varint(number)

    cdef int real(self, uint64_t field, double number) except -1:
        cdef uint64_t bits
        cdef int at
        memcpy(&bits, &number, 8)
        self.varint(field << 3 | FIXED64)
        cdef unsigned char* place = self.extend(8)
        for at in range(8):
            place[at] = bits >> 8 * at & 255
        return 0

    cdef int begin(self, uint64_t field, size_t size) except -1:
        self.varint(field << 3 | DELIMITED)
        return self.varint(size)

    cdef int data(self, uint64_t field, const char* content, size_t size) except -1:
        self.begin(field, size)
        memcpy(self.extend(size), content, size)
        return 0

    cdef int text(self, uint64_t field, str content) except -1:
        cdef Py_ssize_t size
        cdef const char* encoded = PyUnicode_AsUTF8AndSize(content, &size)
        return self.data(field, encoded, size)

    cdef int message(self, uint64_t field, message) except -1:
        """One that is encoded already, or not yet."""
        cdef bytes encoded = message if type(message) is bytes else message.SerializeToString()
        return self.data(field, encoded, len(encoded))

    cdef bytes finish(self):
        return self.bytes[:self.size] if self.size else b""


@cython.final
cdef class Hit:
    """Its record and match stay encoded until they are read, since most only go into a reply."""

    cdef object own_record, own_match
    cdef readonly object kind
    cdef public object before, after  # the turns around it
    cdef public Py_ssize_t source  # its number among those that were read
    cdef readonly Py_ssize_t passage_start  # of the part of its text that is nearest to the query

    def __init__(self, kind, record, match, Py_ssize_t source=0, Py_ssize_t passage_start=0):
        self.kind, self.own_record, self.own_match = kind, record, match
        self.source, self.passage_start = source, passage_start
        self.before = self.after = ()

    @classmethod
    def __class_getitem__(cls, kind):
        return GenericAlias(cls, kind)

    @property
    def record(self):
        if type(self.own_record) is bytes:
            self.own_record = self.kind.message.FromString(self.own_record)
        return self.own_record

    @property
    def match(self):
        if type(self.own_match) is bytes:
            self.own_match = Match.FromString(self.own_match)
        return self.own_match


def encode_reply(list hits not None, info, tuple numbers not None):
    """The numbers are those of the reply's two fields, and then of a hit's four."""
    cdef Writer reply = Writer.__new__(Writer), one = Writer.__new__(Writer)
    cdef uint64_t of_hits, of_info, record, match, before, after
    cdef list pieces = []
    of_hits, of_info, record, match, before, after = numbers
    for each in hits:
        hit = <Hit?>each
        one.size = 0
        one.message(record, hit.own_record)
        one.message(match, hit.own_match)
        for turn in hit.before:
            one.message(before, turn)
        for turn in hit.after:
            one.message(after, turn)
        reply.data(of_hits, <const char*>one.bytes, one.size)
        if reply.size > PIECE:
            pieces.append(reply.finish())
            reply.size = 0
            give_way()
    reply.message(of_info, info)
    pieces.append(reply.finish())
    return b"".join(pieces)


def encode_match(Ranked ranked not None, list snippet_parts not None):
    cdef Writer writer = Writer.__new__(Writer)
    cdef str name
    if ranked.score:
        writer.real(SCORE, ranked.score)
    if ranked.similarity is not None:
        writer.real(SIMILARITY, ranked.similarity)
    if ranked.keyword_rank is not None:
        writer.whole(KEYWORD_RANK, ranked.keyword_rank)
    if ranked.keyword_score is not None:
        writer.real(KEYWORD_SCORE, ranked.keyword_score)
    if ranked.semantic_rank is not None:
        writer.whole(SEMANTIC_RANK, ranked.semantic_rank)
    writer.text(SNIPPET, "**".join(snippet_parts))
    for part in snippet_parts:
        writer.text(SNIPPET_PARTS, part)
    for name, part in ranked.signals.items():
        if len(name) >= 128 or not PyUnicode_IS_ASCII(name):
            raise ValueError("a signal's name is a short one in ASCII")
        writer.begin(SIGNALS, 2 + len(name) + 9)  # each field has a tag, and the key a length
        writer.text(KEY, name)
        writer.real(VALUE, part)
    return writer.finish()
