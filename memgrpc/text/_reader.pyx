# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Reads a text chunk by chunk. csrc/text cuts the usual chunks, and rules.py the rest."""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.unicode cimport (
    Py_UNICODE_ISSPACE,
    PyUnicode_DATA,
    PyUnicode_DecodeASCII,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from memgrpc.text._words cimport LONGEST_WORD, Entry, WordTable, entry_of, prefetch

from memgrpc.pacing import checkpoint
from memgrpc.text._words import Lexicon
from memgrpc.text.memos import MOST_ENTRIES, Memo
from memgrpc.text.rules import ASCII_STAND_INS, FUNCTION_WORDS


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(str text)


cdef extern from "text/tokens.h":
    enum:
        MG_LONGEST_CHUNK

    ctypedef enum mg_strength:
        MG_WEAK
        MG_WEAK_IF_FUNCTION_WORD

    ctypedef struct mg_span:
        int start, end

    ctypedef struct mg_token:
        mg_span span
        const char* letters
        int length
        bint needs_stem
        mg_strength strength

    ctypedef struct mg_tokens:
        int count
        mg_token* items

    bint mg_cut_chunk(const char* chunk, int length, mg_tokens* tokens)


cdef enum:
    CHECKPOINT_EVERY = 8192  # characters
    MOST_QUEUED = 32


cdef struct Chunk:
    Py_ssize_t start, end  # in the text
    Py_ssize_t checked  # where the last checkpoint was
    bint is_cut  # or else the tokens mean nothing, and the rules must be asked
    mg_tokens tokens


# Words whose stems are looked up together. One at a time, most of it is waiting for memory.
cdef struct Queue:
    int count
    Entry words[MOST_QUEUED]
    int lengths[MOST_QUEUED]
    char letters[MOST_QUEUED][LONGEST_WORD]


cdef WordTable function_words = Lexicon({1: FUNCTION_WORDS})
cdef dict stand_ins = {ord(other): ord(plain) for other, plain in ASCII_STAND_INS.items()}


cdef bint next_chunk(str text, Chunk* chunk) except -1:
    """Moves on to the next run of anything but white space, and cuts it. False at the end."""
    cdef char plain[MG_LONGEST_CHUNK + 1]
    cdef int kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef Py_ssize_t at = chunk.end, size = len(text), length = 0
    cdef Py_UCS4 character
    cdef bint is_plain = True
    if at - chunk.checked > CHECKPOINT_EVERY:
        chunk.checked = at
        checkpoint()
    while at < size and Py_UNICODE_ISSPACE(PyUnicode_READ(kind, data, at)):
        at += 1
    while at + length < size:
        character = PyUnicode_READ(kind, data, at + length)
        if Py_UNICODE_ISSPACE(character):
            break
        if is_plain and character > 127:
            character = <uint32_t>stand_ins.get(<uint32_t>character, 0)
            is_plain = character != 0
        if length < MG_LONGEST_CHUNK:
            plain[length] = <char>character
        length += 1
    chunk.start, chunk.end, chunk.is_cut = at, at + length, False
    if is_plain and length <= MG_LONGEST_CHUNK:
        plain[length] = 0
        chunk.is_cut = mg_cut_chunk(plain, length, &chunk.tokens)
    return length > 0


cdef inline bint is_weak(const mg_token* token) noexcept:
    if token.strength == MG_WEAK_IF_FUNCTION_WORD:
        return function_words.get(token.letters, token.length) != 0
    return token.strength == MG_WEAK


cdef inline uint64_t initial_bit(uint32_t initial) noexcept:
    return <uint64_t>1 << initial % 64


@cython.final
cdef class Reader:
    """Belongs to one owner (see memos.py), since it remembers stems and rare chunks.

    Threads may share it: no pointer into its table is held while other code runs.
    """

    cdef object rules, count_entries, rare_tokens
    cdef bint keeps_initials
    cdef WordTable numbers  # of the stems, from one
    cdef list stems
    cdef Py_ssize_t uncounted

    def __init__(self, rules, count_entries):
        self.rules, self.count_entries = rules, count_entries
        self.keeps_initials = rules.keeps_initials
        self.rare_tokens = Memo(rules.tokens, count_entries)
        self.numbers, self.stems = WordTable(), []

    def terms(self, str text not None):
        cdef list terms = []
        cdef Chunk chunk
        cdef Queue queue
        cdef int at
        chunk.end = chunk.checked = queue.count = 0
        while next_chunk(text, &chunk):
            if chunk.is_cut:
                for at in range(chunk.tokens.count):
                    self.enqueue(&chunk.tokens.items[at], &queue, terms)
            else:
                self.drain(&queue, terms)
                for token in self.rare_tokens[text[chunk.start:chunk.end]]:
                    terms.append(token[0])
        self.drain(&queue, terms)
        self.count_new_stems()
        return terms

    cpdef list tokens(self, str text):
        """Their places count from the start of the text."""
        cdef list tokens = []
        cdef Chunk chunk
        cdef mg_token* token
        cdef int at
        chunk.end = chunk.checked = 0
        while next_chunk(text, &chunk):
            if chunk.is_cut:
                for at in range(chunk.tokens.count):
                    token = &chunk.tokens.items[at]
                    start, end = chunk.start + token.span.start, chunk.start + token.span.end
                    tokens.append((self.term_of(token), start, end, is_weak(token)))
            else:
                for term, start, end, weak in self.rare_tokens[text[chunk.start:chunk.end]]:
                    tokens.append((term, chunk.start + start, chunk.start + end, weak))
        self.count_new_stems()
        return tokens

    def words(self, str text not None):
        """The strong terms and the weak, each with how it was last written, in lower case."""
        cdef dict strong = {}, weak = {}
        cdef Py_ssize_t start, end
        for term, start, end, is_weak_term in self.tokens(text):
            (weak if is_weak_term else strong)[term] = text[start:end].lower()
        return strong, weak

    def matches(self, str text not None, terms):
        """The text on one line, and the start, end and term of each match there, in order."""
        cdef str line = on_one_line(text)
        cdef list spans = []
        cdef Chunk chunk
        cdef mg_token* token
        cdef int at
        cdef uint64_t initials = self.initials_of(terms)
        chunk.end = chunk.checked = 0
        while next_chunk(line, &chunk):
            if chunk.is_cut:
                for at in range(chunk.tokens.count):
                    token = &chunk.tokens.items[at]
                    if initials & initial_bit(token.letters[0]):  # which spares most stemming
                        if (term := self.term_of(token)) in terms:
                            start, end = token.span.start, token.span.end
                            spans.append((chunk.start + start, chunk.start + end, term))
            else:
                for term, start, end, _ in self.rare_tokens[line[chunk.start:chunk.end]]:
                    if term in terms:
                        spans.append((chunk.start + start, chunk.start + end, term))
        self.count_new_stems()
        spans.sort()
        return line, spans

    def stem(self, str word not None):
        if not (PyUnicode_IS_ASCII(word) and word.isalnum()):
            return self.rules.stem(word)
        stem = self.stem_of(<const char*>PyUnicode_DATA(word), len(word))
        self.count_new_stems()
        return stem

    cdef uint64_t initials_of(self, terms) except? 1:
        """A bit for each character with which a word must begin to be one of the terms."""
        cdef uint64_t initials = 0
        cdef str term
        if not self.keeps_initials:
            return ~initials
        for term in terms:
            if term:
                initials |= initial_bit(<Py_UCS4>term[0])
        return initials

    cdef int enqueue(self, const mg_token* token, Queue* queue, list terms) except -1:
        if not token.needs_stem or token.length > LONGEST_WORD:
            self.drain(queue, terms)
            terms.append(self.term_of(token))
            return 0
        queue.words[queue.count] = entry_of(token.letters, token.length, 0)
        queue.lengths[queue.count] = token.length
        memcpy(queue.letters[queue.count], token.letters, token.length)
        queue.count += 1
        return self.drain(queue, terms) if queue.count == MOST_QUEUED else 0

    cdef int drain(self, Queue* queue, list terms) except -1:
        """Appends the stems of the queued words to the terms."""
        cdef list stems = self.stems  # which the numbers fit, even if the reader starts again
        cdef uint32_t number
        cdef int at
        self.numbers.number_each(queue.words, queue.count)
        for at in range(queue.count):
            number = queue.words[at].number
            if number:
                prefetch(PyList_GET_ITEM(stems, number - 1))
        for at in range(queue.count):
            number = queue.words[at].number
            if number:
                terms.append(stems[number - 1])
            else:
                terms.append(self.stem_of(queue.letters[at], queue.lengths[at]))
        queue.count = 0
        return 0

    cdef inline term_of(self, const mg_token* token):
        if token.needs_stem:
            return self.stem_of(token.letters, token.length)
        return PyUnicode_DecodeASCII(token.letters, token.length, NULL)

    cdef stem_of(self, const char* letters, Py_ssize_t length):
        cdef uint32_t number = self.numbers.get(letters, length)
        if number:
            return self.stems[number - 1]
        word = PyUnicode_DecodeASCII(letters, length, NULL)
        stem = self.rules.stemmers.latin(word) or word
        if length <= LONGEST_WORD:
            if len(self.stems) >= <Py_ssize_t>MOST_ENTRIES:
                self.numbers, self.stems = WordTable(), []
            self.stems.append(stem)
            self.numbers.put(letters, length, len(self.stems))
            self.uncounted += 1
        return stem

    cdef int count_new_stems(self) except -1:
        if self.uncounted:
            count, self.uncounted = self.uncounted, 0
            self.count_entries(count)
        return 0


cdef str on_one_line(str text):
    """With single spaces between its chunks, which most texts have already."""
    cdef Py_UCS4 character, before = " "
    for character in text:
        if Py_UNICODE_ISSPACE(character) and (character != " " or before == " "):
            return " ".join(text.split())
        before = character
    return text[:len(text) - 1] if text and before == " " else text


def marked(str line not None, list spans not None, Py_ssize_t start, Py_ssize_t end):
    """From start to end of the line: alternately plain text and what the rising spans cover."""
    cdef list parts = []
    cdef Py_ssize_t span_start, span_end, at = start
    for span_start, span_end, _ in spans:
        span_end = min(span_end, end)
        if span_start < start or span_end <= max(at, span_start):
            continue
        if parts and span_start <= at:  # touches the match before it
            parts[len(parts) - 1] += line[at:span_end]
        else:
            parts.append(line[at:span_start])
            parts.append(line[span_start:span_end])
        at = span_end
    parts.append(line[at:end])
    return parts
