/* mg_count_votes for any instruction set. A file defines TARGET, REGISTER_BYTES and KERNEL,
 * and then includes this.
 *
 * The digits of a vector's counter lie in different registers: one holds the ones of many vectors,
 * another their twos, and so on. A few logical operations then add a whole register of signs, as
 * the adders of a circuit would. */
#define INLINE TARGET static inline __attribute__((always_inline))

typedef uint64_t bits __attribute__((vector_size(REGISTER_BYTES), aligned(8), may_alias));

enum { COLUMNS = MG_TILE / 8 / REGISTER_BYTES }; /* registers to a plane */
enum { LOW = 5 };                                /* digits that add_32 adds to */

INLINE bits agreeing(const uint64_t *column, mg_vote vote) {
    return *(const bits *)(column + vote.word) ^ vote.flip;
}

/* The CPU cannot foresee which planes of the next tile will be read. They are fetched only as far
 * as the outer caches, which can wait for more at once. */
INLINE void prefetch_plane(uintptr_t tile, mg_vote vote) {
    for (size_t byte = 0; byte < MG_TILE / 8; byte += 64)
        __builtin_prefetch((const void *)(tile + 8 * vote.word + byte), 0, 1);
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

INLINE bits add_32(bits *digits, const uint64_t *column, const mg_vote *votes) {
    const bits first = add_16(digits, column, votes);
    return add_2(digits + 4, first, add_16(digits, column, votes + 16));
}

TARGET void KERNEL(const uint64_t *tile, const mg_ballot *ballot, size_t start,
                   mg_counters counters) {
    const mg_ballot all = *ballot;
    const size_t digits = mg_digits_for(all.count);
    const mg_vote *coming = all.votes; /* a few at each step, so that the memory is never idle */
    for (size_t word = 0; word < MG_PLANE_WORDS; word += REGISTER_BYTES / 8) {
        bits low[LOW], high[MG_MOST_DIGITS]; /* apart, so that the low ones stay in registers */
        for (size_t at = 0; at < LOW; at++) low[at] = (bits){0} - (start >> at & 1);
        for (size_t at = LOW; at < digits; at++) high[at] = (bits){0} - (start >> at & 1);
        for (size_t done = 0; done < all.count; done += MG_VOTES_AT_ONCE) {
            for (size_t at = 0; at < MG_VOTES_AT_ONCE / COLUMNS; at++)
                prefetch_plane((uintptr_t)tile + all.tile_step, *coming++);
            bits carry = add_32(low, tile + word, all.votes + done);
            for (size_t at = LOW; at < digits; at++) carry = add_2(high + at, carry, (bits){0});
        }
        for (size_t at = 0; at < LOW; at++) *(bits *)&counters[at][word] = low[at];
        for (size_t at = LOW; at < digits; at++) *(bits *)&counters[at][word] = high[at];
    }
}
