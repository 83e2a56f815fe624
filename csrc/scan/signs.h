/* mg_count_votes for any instruction set. A file defines TARGET, REGISTER_BYTES and KERNEL,
 * and then includes this.
 *
 * The digits of a vector's counter lie in different registers: one holds the ones of many vectors,
 * another their twos, and so on. A few logical operations then add a whole register of signs, as
 * the adders of a circuit would. */
#include <string.h>

#define INLINE TARGET static inline __attribute__((always_inline))

typedef uint64_t bits __attribute__((vector_size(REGISTER_BYTES), aligned(8), may_alias));

enum { REGISTER_WORDS = REGISTER_BYTES / 8, LINE_WORDS = 64 / 8 };
enum { PASS = 16, LOW = 4 }; /* the votes that add_16 adds, and the digits that it adds them to */

INLINE bits agreeing(const uint64_t *column, mg_vote vote) {
    return *(const bits *)(column + vote.word) ^ vote.flip;
}

/* Each of these adds to the lowest digits, and returns what is carried out of them. */
INLINE bits add_2(bits *digit, bits a, bits b) {
    const bits odd = a ^ b, carry = (a & b) | (odd & *digit);
    *digit ^= odd;
    return carry;
}

INLINE bits add_4(bits *digits, const uint64_t *column, const mg_vote *votes) {
    const bits first = add_2(digits, agreeing(column, votes[0]), agreeing(column, votes[1]));
    const bits second = add_2(digits, agreeing(column, votes[2]), agreeing(column, votes[3]));
    return add_2(digits + 1, first, second);
}

INLINE bits add_8(bits *digits, const uint64_t *column, const mg_vote *votes) {
    const bits first = add_4(digits, column, votes);
    return add_2(digits + 2, first, add_4(digits, column, votes + 4));
}

INLINE bits add_16(bits *digits, const uint64_t *column, const mg_vote *votes) {
    const bits first = add_8(digits, column, votes);
    return add_2(digits + 3, first, add_8(digits, column, votes + 8));
}

/* Adds some votes to the counters of one register's vectors. */
INLINE void add_votes(const uint64_t *stretch, size_t word, const mg_vote *votes, size_t digits,
                      mg_counters counters) {
    bits low[LOW];
    for (size_t at = 0; at < LOW; at++) low[at] = *(bits *)&counters[at][word];
    bits carry = add_16(low, stretch + word, votes);
    for (size_t at = 0; at < LOW; at++) *(bits *)&counters[at][word] = low[at];
    for (size_t at = LOW; at < digits; at++)
        carry = add_2((bits *)&counters[at][word], carry, (bits){0});
}

/* It goes along a few planes at a time, and meanwhile asks for the next few. Memory gives such
 * runs at more than twice the rate of a little from every plane. */
TARGET void KERNEL(const uint64_t *stretch, size_t words, const mg_ballot *ballot, size_t start,
                   mg_counters counters) {
    const mg_ballot all = *ballot;
    const size_t digits = mg_digits_for(all.count);
    for (size_t at = 0; at < digits; at++) memset(counters[at], start >> at & 1 ? 255 : 0, 8 * words);
    for (size_t done = 0; done < all.count; done += PASS) {
        const size_t next = (done + PASS) % all.count;
        const uintptr_t coming = (uintptr_t)stretch + (next ? 0 : 8 * all.step);
        for (size_t line = 0; line < words; line += LINE_WORDS) {
            for (size_t at = next; at < next + PASS; at++)
                __builtin_prefetch((const void *)(coming + 8 * (all.votes[at].word + line)));
            for (size_t word = line; word < line + LINE_WORDS; word += REGISTER_WORDS)
                add_votes(stretch, word, all.votes + done, digits, counters);
        }
    }
}
