#include "kernels.h"

#ifdef MG_X86
#include <immintrin.h>

#define TARGET __attribute__((target("avx2")))

TARGET static inline __m256i load(const int8_t *bytes) {
    return _mm256_loadu_si256((const __m256i *)bytes);
}

/* vpmaddubsw multiplies unsigned bytes by signed ones, so the query's signs move over to the row.
 * Flipping a value's bits negates it and takes one off, which holds for -128 too. So no sum of two
 * products can saturate, and every total is off by as much as that of a row of zeros. */
TARGET static inline __m256i accumulate(__m256i sums, __m256i row, __m256i query) {
    const __m256i flipped = _mm256_xor_si256(row, _mm256_cmpgt_epi8(_mm256_setzero_si256(), query));
    const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(query), flipped);
    return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

/* The totals of four registers, in that order. */
TARGET static inline __m128i totals(__m256i a, __m256i b, __m256i c, __m256i d) {
    __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(a, b), _mm256_hadd_epi32(c, d));
    return _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
}

TARGET void mg_dot_rows_avx2(const int8_t *rows, const int8_t *query, size_t count, size_t width,
                             int32_t *out) {
    const size_t body = width - width % 32;
    const __m256i zero = _mm256_setzero_si256();
    __m256i error = zero;
    for (size_t i = 0; i < body; i += 32) error = accumulate(error, zero, load(query + i));
    const __m256i start = _mm256_sub_epi32(zero, error);

    size_t r = 0;
    /* Four rows at a time share each piece of the query, and one reduction. */
    for (; r + 4 <= count; r += 4) {
        const int8_t *row = rows + r * width;
        __m256i a = start, b = start, c = start, d = start;
        for (size_t i = 0; i < body; i += 32) {
            /* Four interleaved streams defeat the CPU's own prefetcher. */
            __builtin_prefetch((const void *)((uintptr_t)row + 4 * width + 4 * i));
            __builtin_prefetch((const void *)((uintptr_t)row + 4 * width + 4 * i + 64));
            const __m256i piece = load(query + i);
            a = accumulate(a, load(row + i), piece);
            b = accumulate(b, load(row + width + i), piece);
            c = accumulate(c, load(row + 2 * width + i), piece);
            d = accumulate(d, load(row + 3 * width + i), piece);
        }
        _mm_storeu_si128((__m128i *)(out + r), totals(a, b, c, d));
    }
    for (; r < count; r++) {
        __m256i a = start;
        for (size_t i = 0; i < body; i += 32)
            a = accumulate(a, load(rows + r * width + i), load(query + i));
        out[r] = _mm_cvtsi128_si32(totals(a, zero, zero, zero));
    }
    if (body < width)
        for (r = 0; r < count; r++) out[r] += mg_dot(rows + r * width, query, body, width);
}
#endif
