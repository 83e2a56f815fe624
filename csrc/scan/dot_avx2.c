#include "kernels.h"

#ifdef MG_X86
#include <immintrin.h>
#include <string.h>

#define TARGET __attribute__((target("avx2")))

TARGET static inline __m256i load(const int8_t *bytes) {
    return _mm256_loadu_si256((const __m256i *)bytes);
}

/* vpmaddubsw multiplies unsigned bytes by signed ones, so the row's signs move over to the query.
 * Its sums of two products then cannot saturate. The query may not hold -128, which has no opposite. */
TARGET static inline __m256i accumulate(__m256i sums, const int8_t *row, __m256i query) {
    const __m256i values = load(row);
    const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(values), _mm256_sign_epi8(query, values));
    return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

/* The totals of four registers, in that order. */
TARGET static inline __m128i totals(__m256i a, __m256i b, __m256i c, __m256i d) {
    __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(a, b), _mm256_hadd_epi32(c, d));
    return _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
}

TARGET void mg_dot_rows_avx2(const int8_t *rows, const int8_t *query, size_t count, size_t width,
                             int32_t *out) {
    const size_t body = memchr(query, INT8_MIN, width) ? 0 : width - width % 32;
    const __m256i zero = _mm256_setzero_si256();
    size_t r = 0;
    /* Four rows at a time share each piece of the query, and one reduction. */
    for (; r + 4 <= count; r += 4) {
        const int8_t *row = rows + r * width;
        __m256i a = zero, b = zero, c = zero, d = zero;
        for (size_t i = 0; i < body; i += 32) {
            /* Four interleaved streams defeat the CPU's own prefetcher. */
            __builtin_prefetch((const void *)((uintptr_t)row + 4 * width + 4 * i));
            __builtin_prefetch((const void *)((uintptr_t)row + 4 * width + 4 * i + 64));
            __m256i piece = load(query + i);
            a = accumulate(a, row + i, piece);
            b = accumulate(b, row + width + i, piece);
            c = accumulate(c, row + 2 * width + i, piece);
            d = accumulate(d, row + 3 * width + i, piece);
        }
        _mm_storeu_si128((__m128i *)(out + r), totals(a, b, c, d));
        for (size_t j = 0; j < 4; j++) out[r + j] += mg_dot(row + j * width, query, body, width);
    }
    for (; r < count; r++) {
        const int8_t *row = rows + r * width;
        __m256i a = zero;
        for (size_t i = 0; i < body; i += 32) a = accumulate(a, row + i, load(query + i));
        out[r] = _mm_cvtsi128_si32(totals(a, zero, zero, zero)) + mg_dot(row, query, body, width);
    }
}
#endif
