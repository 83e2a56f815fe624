/* The tokens of one chunk of ASCII text, before stemming.
 *
 * memgrpc/text/rules.py defines what they are, for every script. This gives the same tokens in the
 * same order, or declines the chunk.
 */
#ifndef MEMGRPC_TOKENS_H
#define MEMGRPC_TOKENS_H

#include <stdbool.h>
#include <stdint.h>

enum { MG_LONGEST_CHUNK = 200, MG_MOST_TOKENS = 64, MG_MOST_LETTERS = 1024 };

typedef enum { MG_STRONG, MG_WEAK, MG_WEAK_IF_FUNCTION_WORD } mg_strength;

typedef struct {
    int start, end;
} mg_span;

typedef struct {
    mg_span span;        /* in the chunk */
    const char *letters; /* of its term, in lower case */
    int length;
    bool needs_stem;
    mg_strength strength;
} mg_token;

typedef struct {
    int count, letter_count;
    bool overflowed;
    mg_token items[MG_MOST_TOKENS];
    char letters[MG_MOST_LETTERS];
} mg_tokens;

/* The chunk has at most MG_LONGEST_CHUNK characters and then a zero. False if it is declined. */
bool mg_cut_chunk(const char *chunk, int length, mg_tokens *tokens);

#endif
