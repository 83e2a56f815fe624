/* What chunk.c and word.c share. */
#ifndef MEMGRPC_WORD_H
#define MEMGRPC_WORD_H

#include "tokens.h"

/* Those of ctype.h depend on the locale. */
static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
static inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static inline bool is_letter(char c) { return is_lower(c) || is_upper(c); }
static inline bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
static inline char lower(char c) { return is_upper(c) ? (char)(c - 'A' + 'a') : c; }

/* The first place from `at` whose character fails the test, or else `end`. */
static inline int skip(const char *text, int at, int end, bool (*test)(char)) {
    while (at < end && test(text[at])) at++;
    return at;
}

static inline bool same_span(mg_span one, mg_span other) {
    return one.start == other.start && one.end == other.end;
}

static inline bool is_among(mg_span span, const mg_span *others, int count) {
    for (int at = 0; at < count; at++)
        if (same_span(span, others[at])) return true;
    return false;
}

/* Adds a token whose term is these characters, in lower case and without apostrophes. */
static inline void add_token(mg_tokens *tokens, mg_span span, const char *written, int length,
                             bool needs_stem, mg_strength strength) {
    if (tokens->count == MG_MOST_TOKENS || tokens->letter_count + length > MG_MOST_LETTERS) {
        tokens->overflowed = true;
        return;
    }
    char *letters = tokens->letters + tokens->letter_count;
    int kept = 0;
    for (int at = 0; at < length; at++)
        if (written[at] != '\'') letters[kept++] = lower(written[at]);
    tokens->letter_count += kept;
    tokens->items[tokens->count++] = (mg_token){span, letters, kept, needs_stem, strength};
}

/* Adds the word, its parts if it has humps or digits, and its shorter forms. */
void mg_add_word(const char *chunk, mg_span word, mg_tokens *tokens);

#endif
