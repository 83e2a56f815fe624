# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Reads a text chunk by chunk. csrc/text cuts the usual chunks, and rules.py the rest."""

cimport cython
from cpython.unicode cimport (
    Py_UNICODE_ISSPACE,
    PyUnicode_DATA,
    PyUnicode_DecodeASCII,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from libc.stdint cimport UINT64_MAX, uint32_t, uint64_t
from libc.string cimport memset

from memgrpc.text._words cimport (
    LONGEST_WORD,
    Entry,
    WordTable,
    add_letter,
    entry_of,
    key_of,
    word_of,
)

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
    MOST_QUEUED = 64
    LOWER_CASE_BIT = 32


cdef struct Chunk:
    Py_ssize_t start, end  # in the text
    Py_ssize_t checked  # where the last checkpoint was
    bint is_cut  # or else the tokens mean nothing, and the rules must be asked
    mg_tokens tokens


# Words whose keys are looked up together. One at a time, most of it is waiting for memory.
cdef struct Queue:
    int count
    Entry words[MOST_QUEUED]  # one that has a number needs no looking up, as that is its key


cdef WordTable function_words = Lexicon({1: FUNCTION_WORDS})
cdef dict stand_ins = {ord(other): ord(plain) for other, plain in ASCII_STAND_INS.items()}


cdef inline int pace(Chunk* chunk) except -1:
    if chunk.end - chunk.checked > CHECKPOINT_EVERY:
        chunk.checked = chunk.end
        checkpoint()
    return 0


cdef inline int next_plain_word(str text, Chunk* chunk, Entry* word) noexcept:
    """Moves past the next chunk only if it is like "tea" or "Tea,", whose one term is its stem.

    Most chunks are, and this reads them in one pass. It returns the number of letters, or else
    zero. It relies on the zero that ends a string.
    """
    cdef int kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef Py_ssize_t start = chunk.end + (PyUnicode_READ(kind, data, chunk.end) == " "), at = start
    cdef uint32_t character = <uint32_t>PyUnicode_READ(kind, data, at) | LOWER_CASE_BIT
    cdef Entry letters = Entry(0, 0, 0)
    while c"a" <= character <= c"z":
        add_letter(&letters, character)
        at += 1
        character = PyUnicode_READ(kind, data, at)
    cdef Py_ssize_t length = at - start
    if not 0 < length <= LONGEST_WORD:
        return 0
    at += <Py_UCS4>character in ",.!?:;)"
    if at < len(text) and PyUnicode_READ(kind, data, at) != " ":
        return 0
    chunk.start, chunk.end, word[0] = start, at, letters
    return length


cdef bint next_chunk(str text, Chunk* chunk) except -1:
    """Moves on to the next run of anything but white space, and cuts it. False at the end."""
    cdef char plain[MG_LONGEST_CHUNK + 1]
    cdef int kind = PyUnicode_KIND(text)
    cdef void* data = PyUnicode_DATA(text)
    cdef Py_ssize_t at = chunk.end, size = len(text), length = 0
    cdef Py_UCS4 character
    cdef bint is_plain = True
    pace(chunk)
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


@cython.final
cdef class Reader:
    """Belongs to one owner (see memos.py), since it remembers stems and rare chunks.

    Threads may share it: no pointer into its table is held while other code runs.
    """

    cdef object rules, stemmers, count_entries, rare_tokens
    cdef WordTable common_keys  # of the stems of words that are no secret, which all owners share
    cdef WordTable stem_keys  # for the many words of records, whose stems need no strings
    cdef WordTable numbers  # of the stems, from one, for the few words that do need them
    cdef list stems
    cdef str kept_endings
    cdef Py_ssize_t uncounted

    def __init__(self, rules, WordTable common_keys not None, count_entries):
        self.common_keys, self.kept_endings = common_keys, rules.kept_endings
        self.rules, self.stemmers, self.count_entries = rules, rules.stemmers, count_entries
        self.rare_tokens = Memo(rules.tokens, count_entries)
        self.stem_keys, self.numbers, self.stems = WordTable(), WordTable(), []

    def terms(self, str text not None):
        cdef list terms = []
        cdef Chunk chunk
        cdef int at
        chunk.end = chunk.checked = 0
        while next_chunk(text, &chunk):
            if chunk.is_cut:
                for at in range(chunk.tokens.count):
                    terms.append(self.term_of(&chunk.tokens.items[at]))
            else:
                for token in self.rare_tokens[text[chunk.start:chunk.end]]:
                    terms.append(token[0])
        self.count_new_stems()
        return terms

    def keys_of_each(self, list texts not None):
        """For each text, the keys of those terms, end to end."""
        cdef list keys = []
        cdef Py_ssize_t unchecked = 0
        cdef str text
        for text in texts:
            unchecked += len(text)
            keys.append(self.keys(text))
            if unchecked > CHECKPOINT_EVERY:  # which also lets other threads have the GIL
                unchecked = 0
                checkpoint()
        self.count_new_stems()
        return keys

    cdef bytes keys(self, str text):
        """No string is made for a word that is known."""
        cdef list parts = []
        cdef Chunk chunk
        cdef Queue queue
        cdef Entry word
        cdef int at
        chunk.end = chunk.checked = queue.count = 0
        while True:
            pace(&chunk)
            if next_plain_word(text, &chunk, &word):
                self.enqueue(word, &queue, parts)
            elif not next_chunk(text, &chunk):
                break
            elif chunk.is_cut:
                for at in range(chunk.tokens.count):
                    self.enqueue(self.entry_for(&chunk.tokens.items[at]), &queue, parts)
            else:
                for token in self.rare_tokens[text[chunk.start:chunk.end]]:
                    self.enqueue(Entry(0, 0, key_of(token[0])), &queue, parts)
        last = self.drained(&queue)
        return b"".join([*parts, last]) if parts else last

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

    def stem(self, str word not None):
        if not (PyUnicode_IS_ASCII(word) and word.isalnum()):
            return self.rules.stem(word)
        stem = self.stem_of(<const char*>PyUnicode_DATA(word), len(word))
        self.count_new_stems()
        return stem

    def note_common(self, str word not None):
        """Gives its stem, which no owner's records will need worked out again."""
        stem = self.rules.stem(word)
        if PyUnicode_IS_ASCII(word) and 0 < len(word) <= LONGEST_WORD:
            entry = entry_of(<const char*>PyUnicode_DATA(word), len(word))
            self.common_keys.put(entry, key_of(stem))
        return stem

    cdef inline int enqueue(self, Entry word, Queue* queue, list parts) except -1:
        self.stem_keys.expect(word)
        queue.words[queue.count] = word
        queue.count += 1
        if queue.count == MOST_QUEUED:
            parts.append(self.drained(queue))
        return 0

    cdef bytes drained(self, Queue* queue):
        """The keys of the queued words."""
        cdef uint64_t keys[MOST_QUEUED]
        cdef int at, count = queue.count
        for at in range(count):
            keys[at] = queue.words[at].number or self.stem_keys.number_of(queue.words[at])
            if not keys[at]:
                self.common_keys.expect(queue.words[at])
        for at in range(count):
            if not keys[at]:
                keys[at] = self.key_for(queue.words[at])
        queue.count = 0
        return (<char*>keys)[:count * sizeof(uint64_t)]

    cdef inline Entry entry_for(self, const mg_token* token) except *:
        """Its word, or its key if it is not one that a table holds."""
        if token.needs_stem and token.length <= LONGEST_WORD:
            return entry_of(token.letters, token.length)
        return Entry(0, 0, key_of(self.term_of(token)))

    cdef inline uint64_t key_for(self, Entry word) except 0:
        cdef uint64_t key = word.number or self.stem_keys.number_of(word)
        if not key:
            key = self.common_keys.number_of(word) or key_of(self.new_stem(word_of(word)))
            if self.stem_keys.count >= <size_t>MOST_ENTRIES:
                self.stem_keys = WordTable()
            self.stem_keys.put(word, key)
            self.uncounted += 1
        return key

    cdef inline term_of(self, const mg_token* token):
        if token.needs_stem:
            return self.stem_of(token.letters, token.length)
        return PyUnicode_DecodeASCII(token.letters, token.length, NULL)

    cdef stem_of(self, const char* letters, Py_ssize_t length):
        cdef uint64_t number = self.numbers.get(letters, length)
        if number:
            return self.stems[number - 1]
        stem = self.new_stem(PyUnicode_DecodeASCII(letters, length, NULL))
        if length <= LONGEST_WORD:
            if len(self.stems) >= <Py_ssize_t>MOST_ENTRIES:
                self.numbers, self.stems = WordTable(), []
            self.stems.append(stem)
            self.numbers.put(entry_of(letters, length), len(self.stems))
            self.uncounted += 1
        return stem

    cdef str new_stem(self, str word):
        if <Py_UCS4>word[len(word) - 1] in self.kept_endings:
            return word
        return self.stemmers.latin(word) or word

    cdef int count_new_stems(self) except -1:
        if self.uncounted:
            count, self.uncounted = self.uncounted, 0
            self.count_entries(count)
        return 0


@cython.final
cdef class Marker:
    """Finds a query's terms in any number of texts."""

    cdef Reader reader
    cdef dict by_key
    # For each first letter, a bit for each second one with which a word may be one of the terms.
    cdef uint64_t openings[64]

    def __init__(self, Reader reader not None, terms):
        cdef str term
        cdef uint64_t seconds
        self.reader, self.by_key = reader, {key_of(term): term for term in terms}
        if not reader.rules.keeps_openings:
            memset(self.openings, 255, sizeof(self.openings))
        for term in terms:
            if term:  # "dying" is "die"
                seconds = bit_of(<Py_UCS4>term[1]) | bit_of(c"y") if len(term) > 1 else UINT64_MAX
                self.openings[<uint32_t><Py_UCS4>term[0] % 64] |= seconds

    @property
    def has_terms(self):
        return bool(self.by_key)

    cpdef tuple matches(self, str text):
        """The text on one line, and the start, end and term of each match there, in order."""
        cdef str line = on_one_line(text)
        cdef list spans = []
        cdef Chunk chunk
        cdef Entry word
        cdef mg_token* token
        cdef int at, length
        cdef uint32_t first, second
        chunk.end = chunk.checked = 0
        while True:
            pace(&chunk)
            length = next_plain_word(line, &chunk, &word)
            if length:
                first = <uint32_t><Py_UCS4>line[chunk.start] | LOWER_CASE_BIT
                second = <Py_UCS4>line[chunk.start + (length > 1)]
                if self.may_be_a_term(first, second):
                    self.note(self.reader.key_for(word), chunk.start, mg_span(0, length), spans)
            elif not next_chunk(line, &chunk):
                break
            elif chunk.is_cut:
                for at in range(chunk.tokens.count):
                    token = &chunk.tokens.items[at]
                    if self.may_be_a_term(token.letters[0], token.letters[token.length > 1]):
                        word = self.reader.entry_for(token)
                        self.note(self.reader.key_for(word), chunk.start, token.span, spans)
            else:
                for term, start, end, _ in self.reader.rare_tokens[line[chunk.start:chunk.end]]:
                    self.note(key_of(term), chunk.start, mg_span(start, end), spans)
        self.reader.count_new_stems()
        spans.sort()
        return line, spans

    def parts(self, str text not None):
        """All of the text, on one line: alternately plain and matching."""
        line, spans = self.matches(text)
        return marked(line, spans, 0, len(line))

    cdef inline bint may_be_a_term(self, uint32_t first, uint32_t second) noexcept:
        """This spares most words a look-up, which would miss the CPU's caches."""
        return self.openings[first % 64] & bit_of(second) != 0

    cdef int note(self, uint64_t key, Py_ssize_t chunk_start, mg_span span, list spans) except -1:
        term = self.by_key.get(key)
        if term is not None:
            spans.append((chunk_start + span.start, chunk_start + span.end, term))
        return 0


cdef inline uint64_t bit_of(uint32_t character) noexcept:
    return <uint64_t>1 << character % 64


cdef str on_one_line(str text):
    """With single spaces between its chunks, which most texts have already."""
    cdef Py_UCS4 character, before = " "
    for character in text:
        if Py_UNICODE_ISSPACE(character) and (character != " " or before == " "):
            return " ".join(text.split())
        before = character
    return text[:len(text) - 1] if text and before == " " else text


cpdef list marked(str line, list spans, Py_ssize_t start, Py_ssize_t end):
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
