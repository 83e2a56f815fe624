/* Compares DOT_ROWS and COMPARE_SIGNS with plain loops. For kernels this CPU cannot run. */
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

static int check_signs(size_t words, int all_differ) {
    enum { BLOCKS = 3, COUNT = BLOCKS * MG_SIGN_BLOCK, MOST_WORDS = 1024 };
    static uint64_t signs[COUNT * MOST_WORDS];
    static mg_weighted_signs query[MOST_WORDS];
    float out[COUNT];
    for (size_t i = 0; i < COUNT * words; i++) signs[i] = all_differ ? 0 : random_word();
    for (size_t w = 0; w < words; w++)
        query[w] = all_differ ? (mg_weighted_signs){-1, -1, -1}
                              : (mg_weighted_signs){random_word(), random_word(), random_word()};
    COMPARE_SIGNS(signs, query, BLOCKS, words, out);
    for (size_t i = 0; i < COUNT; i++, checked++) {
        const uint64_t *own = signs + i / MG_SIGN_BLOCK * MG_SIGN_BLOCK * words + i % MG_SIGN_BLOCK;
        int expected = 0;
        for (size_t w = 0; w < words; w++) {
            const uint64_t differ = own[w * MG_SIGN_BLOCK] ^ query[w].signs;
            expected -= __builtin_popcountll(differ & query[w].ones);
            expected -= 2 * __builtin_popcountll(differ & query[w].twos);
        }
        if (out[i] != expected) {
            printf("%zu words: %g, not %d\n", words, out[i], expected);
            return 1;
        }
    }
    return 0;
}

int main(void) {
    static const size_t words[] = {1, 6, 13, 1024};
    if (check_dot_rows()) return 1;
    for (size_t w = 0; w < sizeof words / sizeof *words; w++)
        if (check_signs(words[w], 0) || check_signs(words[w], 1)) return 1;
    printf("%d right\n", checked);
    return 0;
}
