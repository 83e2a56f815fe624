# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Looks up short ASCII words where they stand in a text, without making a string of each."""

from cpython.unicode cimport (
    Py_UNICODE_ISDECIMAL,
    PyUnicode_DATA,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from libc.stdlib cimport calloc, free

import os

cdef enum:
    DIGIT_FLAG = 1 << 30

HAS_DIGIT = DIGIT_FLAG

# Secret, so that nobody can choose words that collide.
cdef uint64_t HEAD_FACTOR = int.from_bytes(os.urandom(8)) | 1
cdef uint64_t TAIL_FACTOR = int.from_bytes(os.urandom(8)) | 1


cdef inline size_t home_of(size_t capacity, Entry wanted) noexcept:
    """The capacity is a power of two."""
    cdef uint64_t mixed = wanted.head * HEAD_FACTOR + wanted.tail * TAIL_FACTOR
    return ((mixed ^ mixed >> 32) * HEAD_FACTOR >> 32) & (capacity - 1)


cdef inline Entry* place_of(Entry* entries, size_t capacity, Entry wanted) noexcept:
    """Where the word is, or else the free place for it."""
    cdef size_t at = home_of(capacity, wanted)
    while entries[at].number and (
        entries[at].head != wanted.head or entries[at].tail != wanted.tail
    ):
        at = (at + 1) & (capacity - 1)
    return &entries[at]


cdef class WordTable:
    """Numbers words of at most LONGEST_WORD letters. A word that it lacks has the number zero."""

    def __dealloc__(self):
        free(self.entries)

    cdef uint32_t get(self, const char* word, Py_ssize_t length) noexcept:
        if length > LONGEST_WORD or not self.count:
            return 0
        return place_of(self.entries, self.capacity, entry_of(word, length, 0)).number

    cdef void number_each(self, Entry* words, int count) noexcept:
        """Like `get`, but waits for memory once for all the words."""
        cdef int at
        if not self.count:
            return
        for at in range(count):
            prefetch(&self.entries[home_of(self.capacity, words[at])])
        for at in range(count):
            words[at].number = place_of(self.entries, self.capacity, words[at]).number

    cdef int put(self, const char* word, Py_ssize_t length, uint32_t number) except -1:
        if length > LONGEST_WORD:
            raise ValueError(f"a word may have at most {LONGEST_WORD} letters")
        if 3 * self.count >= 2 * self.capacity:
            self.grow()
        cdef Entry entry = entry_of(word, length, number)
        cdef Entry* place = place_of(self.entries, self.capacity, entry)
        self.count += not place.number
        place[0] = entry
        return 0

    cdef int grow(self) except -1:
        cdef size_t at, capacity = max(2 * self.capacity, <size_t>32)
        cdef Entry* entries = <Entry*>calloc(capacity, sizeof(Entry))
        if entries == NULL:
            raise MemoryError()
        for at in range(self.capacity):
            if self.entries[at].number:
                place_of(entries, capacity, self.entries[at])[0] = self.entries[at]
        free(self.entries)
        self.entries, self.capacity = entries, capacity
        return 0


cdef class Lexicon(WordTable):
    """Tells in one pass which of several lists of words a text draws on."""

    def __init__(self, words_by_flag):
        cdef bytes letters
        for flag, words in words_by_flag.items():
            for word in words:
                letters = word.encode("ascii")
                self.put(letters, len(letters), self.get(letters, len(letters)) | <uint32_t>flag)

    def flags_in(self, str lowered not None):
        """The flags of every whole run of a to z, and HAS_DIGIT for a digit of any script."""
        cdef char word[LONGEST_WORD]
        cdef int kind = PyUnicode_KIND(lowered)
        cdef void* data = PyUnicode_DATA(lowered)
        cdef Py_ssize_t at, length = 0
        cdef uint32_t flags = 0
        cdef Py_UCS4 character
        for at in range(len(lowered)):
            character = PyUnicode_READ(kind, data, at)
            if "a" <= character <= "z":
                if length < LONGEST_WORD:
                    word[length] = <char>character
                length += 1
                continue
            if length:
                flags |= self.get(word, length)
                length = 0
            if character >= "0" and Py_UNICODE_ISDECIMAL(character):
                flags |= DIGIT_FLAG
        return flags | self.get(word, length)
