# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Looks up short ASCII words where they stand in a text, without making a string of each."""

from cpython.unicode cimport (
    Py_UNICODE_ISDECIMAL,
    PyUnicode_DATA,
    PyUnicode_DecodeASCII,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from libc.stdint cimport UINT32_MAX
from libc.stdlib cimport calloc, free

import os
from array import array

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


cdef str word_of(Entry entry):
    cdef char letters[LONGEST_WORD]
    cdef int start = LONGEST_WORD
    while entry.head:
        start -= 1
        letters[start] = entry.head & 255
        entry.head, entry.tail = entry.head >> 8 | entry.tail << 56, entry.tail >> 8
    return PyUnicode_DecodeASCII(letters + start, LONGEST_WORD - start, NULL)


def keys_of(terms):
    """The terms' keys, end to end."""
    return array("Q", [key_of(term) for term in terms]).tobytes()


cdef class WordTable:
    """Numbers words of at most LONGEST_WORD letters. A word that it lacks has the number zero."""

    def __dealloc__(self):
        free(self.entries)

    cdef uint64_t get(self, const char* word, Py_ssize_t length) noexcept:
        return self.number_of(entry_of(word, length)) if length <= LONGEST_WORD else 0

    cdef uint64_t number_of(self, Entry word) noexcept:
        return place_of(self.entries, self.capacity, word).number if self.count else 0

    cdef void expect(self, Entry word) noexcept:
        """Asks for the memory that looking this word up will need, without waiting for it."""
        if self.count:
            prefetch(&self.entries[home_of(self.capacity, word)])

    cdef int put(self, Entry word, uint64_t number) except -1:
        if 3 * self.count >= 2 * self.capacity:
            self.grow()
        cdef Entry* place = place_of(self.entries, self.capacity, word)
        self.count += not place.number
        place[0] = Entry(word.head, word.tail, number)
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
        cdef Entry entry
        for flag, words in words_by_flag.items():
            for word in words:
                if len(word) > LONGEST_WORD:
                    raise ValueError(f"a word may have at most {LONGEST_WORD} letters")
                entry = entry_of(word.encode("ascii"), len(word))
                self.put(entry, self.number_of(entry) | <uint64_t>flag)

    def flags_in(self, str lowered not None):
        """The flags of every whole run of a to z, and HAS_DIGIT for a digit of any script."""
        cdef char word[LONGEST_WORD]
        cdef int kind = PyUnicode_KIND(lowered)
        cdef void* data = PyUnicode_DATA(lowered)
        cdef Py_ssize_t at, length = 0
        cdef uint64_t flags = 0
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


cdef class Glossary(WordTable):
    """Some bytes for each of many words, of any length. A dict would be larger, and slower to read
    when none of it is in the CPU's caches.
    """

    cdef bytes content

    def __init__(self, words, sizes, bytes content not None):
        """The content has each word's bytes in turn."""
        cdef uint64_t start = 0, size
        self.content = content
        for word, size in zip(words, sizes, strict=True):
            if size > UINT32_MAX or start + size > min(<uint64_t>len(content), UINT32_MAX):
                raise ValueError("the sizes add up to more than the content")
            if size:
                self.put(Entry(key_of(word), 0, 0), start << 32 | size)
            start += size

    def of_each(self, list words not None):
        """An unknown word has no bytes."""
        cdef list found = []
        cdef uint64_t span
        for word in words:
            self.expect(Entry(key_of(word), 0, 0))
        for word in words:
            span = self.number_of(Entry(key_of(word), 0, 0))
            found.append(self.content[span >> 32:(span >> 32) + (span & UINT32_MAX)])
        return found
