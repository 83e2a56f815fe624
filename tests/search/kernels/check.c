/* Compares DOT_ROWS and COUNT_VOTES with plain loops. For kernels this CPU cannot run. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

static int checked;

static int check_dot_rows(void) {
    static const size_t widths[] = {1, 15, 16, 17, 63, 64, 65, 384, 1000, 65536};
    static const int fills[][2] = {{-128, -128}, {127, -128}, {-128, 127}, {127, 127}, {0, 0}};
    enum { COUNT = 7 };
    for (size_t w = 0; w < sizeof widths / sizeof *widths; w++) {
        size_t width = widths[w];
        int8_t *rows = malloc(COUNT * width), *query = malloc(width);
        for (size_t f = 0; f < sizeof fills / sizeof *fills; f++) {
            int32_t out[COUNT];
            for (size_t i = 0; i < COUNT * width; i++) rows[i] = fills[f][0] ? fills[f][0] : rand();
            for (size_t i = 0; i < width; i++) query[i] = fills[f][1] ? fills[f][1] : rand();
            DOT_ROWS(rows, query, COUNT, width, out);
            for (size_t r = 0; r < COUNT; r++, checked++) {
                long long expected = 0;
                for (size_t i = 0; i < width; i++) expected += rows[r * width + i] * query[i];
                if (out[r] != expected) {
                    printf("width %zu: %d, not %lld\n", width, out[r], expected);
                    return 1;
                }
            }
        }
        free(rows);
        free(query);
    }
    return 0;
}

static uint64_t random_word(void) { return (uint64_t)rand() << 42 ^ (uint64_t)rand() << 21 ^ rand(); }

static int check_votes(size_t count, int all_agree) {
    enum { PLANES = 37, WORDS = 3 * MG_TILE_WORDS };
    static uint64_t signs[PLANES * WORDS];
    static mg_vote votes[MG_MOST_VOTES];
    mg_counters counters;
    for (size_t i = 0; i < PLANES * WORDS; i++) signs[i] = all_agree ? 0 : random_word();
    for (size_t v = 0; v < count; v++)
        votes[v] = (mg_vote){rand() % PLANES * WORDS, all_agree || rand() % 2 ? -1 : 0};
    const size_t digits = mg_digits_for(count), start = ((size_t)1 << (digits - 1)) - rand() % count;
    COUNT_VOTES(signs, WORDS, &(mg_ballot){votes, count, WORDS}, start, counters);
    for (size_t i = 0; i < 64 * WORDS; i++, checked++) {
        size_t expected = start, found = 0;
        for (size_t v = 0; v < count; v++)
            expected += (signs[votes[v].word + i / 64] ^ votes[v].flip) >> i % 64 & 1;
        for (size_t d = 0; d < digits; d++) found |= (counters[d][i / 64] >> i % 64 & 1) << d;
        if (found != expected) {
            printf("%zu votes: %zu, not %zu\n", count, found, expected);
            return 1;
        }
    }
    return 0;
}

int main(void) {
    static const size_t votes[] = {32, 224, 256, MG_MOST_VOTES};
    if (check_dot_rows()) return 1;
    for (size_t v = 0; v < sizeof votes / sizeof *votes; v++)
        if (check_votes(votes[v], 0) || check_votes(votes[v], 1)) return 1;
    printf("%d right\n", checked);
    return 0;
}
