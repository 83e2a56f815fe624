# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Writes hits in protobuf's wire format, so that a stored record goes into a reply as it is.

Building the same messages through protobuf's Python classes takes longer than ranking them.
"""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

cdef enum:
    VARINT = 0
    FIXED64 = 1
    DELIMITED = 2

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

    cdef unsigned char* extend(self, size_t count) except NULL:
        cdef void* moved
        if self.size + count >= self.room:
            moved = realloc(self.bytes, 2 * self.size + count + 1024)
            if moved == NULL:
                raise MemoryError()
            self.bytes, self.room = <unsigned char*>moved, 2 * self.size + count + 1024
        self.size += count
        return self.bytes + self.size - count

    cdef int varint(self, uint64_t number) except -1:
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

    cdef bytes finish(self):
        return self.bytes[:self.size] if self.size else b""


def field(uint64_t number, bytes content not None):
    """An encoded message as a field of another. Fields that lie end to end are a message."""
    cdef Writer writer = Writer.__new__(Writer)
    writer.data(number, content, len(content))
    return writer.finish()


def encode_match(ranked, list snippet_parts not None):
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
    for name, part in (<dict?>ranked.signals).items():
        if len(name) >= 128 or not name.isascii():
            raise ValueError("a signal's name is a short one in ASCII")
        writer.begin(SIGNALS, 2 + len(name) + 9)  # each field has a tag, and the key a length
        writer.text(KEY, name)
        writer.real(VALUE, part)
    return writer.finish()
