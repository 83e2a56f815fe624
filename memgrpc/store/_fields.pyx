# cython: language_level=3, boundscheck=False, wraparound=False
"""Takes one field from an encoded message, which is many times as quick as asking protobuf."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint64_t

from google.protobuf.message import DecodeError

cdef enum:  # protobuf's wire types, without groups, which no record has
    VARINT = 0
    FIXED64 = 1
    DELIMITED = 2
    FIXED32 = 5


cdef struct Rest:
    const unsigned char* bytes
    uint64_t size


cdef inline const unsigned char* take(Rest* rest, uint64_t count) except NULL:
    if count > rest.size:
        raise DecodeError("a stored record is cut short")
    rest.bytes += count
    rest.size -= count
    return rest.bytes - count


cdef inline uint64_t take_varint(Rest* rest) except? 0xffffffff:
    cdef uint64_t number = 0, digit
    cdef int shift
    for shift in range(0, 64, 7):
        digit = take(rest, 1)[0]
        number |= (digit & 127) << shift
        if digit < 128:
            return number
    raise DecodeError("a stored record has a number of more than ten bytes")


cdef bint find_next(uint64_t number, Rest* rest, Rest* found) except -1:
    """Moves past the next field that has this number and a length, if there is one."""
    cdef const unsigned char* content
    cdef uint64_t tag, size
    while rest.size:
        tag = take_varint(rest)
        if tag & 7 == DELIMITED:
            size = take_varint(rest)
            content = take(rest, size)
            if tag >> 3 == number:
                found[0] = Rest(content, size)
                return True
        elif tag & 7 == VARINT:
            take_varint(rest)
        elif tag & 7 == FIXED64:
            take(rest, 8)
        elif tag & 7 == FIXED32:
            take(rest, 4)
        else:
            raise DecodeError("a stored record has a field of an unknown type")
    return False


def packed_of(uint64_t number, bytes message not None):
    """The numbers of a repeated field. protobuf writes them in one piece, before unknown fields."""
    cdef Rest rest = Rest(message, len(message)), found = Rest(message, 0)
    find_next(number, &rest, &found)
    return found.bytes[:found.size]


cpdef str text_of(uint64_t number, bytes record):
    """The text field with this number, of an encoded record."""
    if record is None:
        raise TypeError("a stored record must be bytes, not NoneType")
    cdef Rest rest = Rest(record, len(record)), found = Rest(record, 0)
    while find_next(number, &rest, &found):
        pass  # the last one counts
    return PyUnicode_DecodeUTF8(<const char*>found.bytes, found.size, NULL)


def texts_of(list records not None, uint64_t number):
    return [text_of(number, record) for record in records]
