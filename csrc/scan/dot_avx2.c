#include "kernels.h"

#ifdef MG_X86
#include <immintrin.h>

#define TARGET __attribute__((target("avx2")))

/* Bytes are widened to 16 bits, because the byte multiply (vpmaddubsw) saturates. */
TARGET static inline __m256i widen(const int8_t *bytes) {
    return _mm256_cvtepi8_epi16(_mm_loadu_si128((const __m128i *)bytes));
}

TARGET static inline __m256i accumulate(__m256i sums, const int8_t *row, __m256i query) {
    return _mm256_add_epi32(sums, _mm256_madd_epi16(widen(row), query));
}

/* The totals of four registers, in that order. */
TARGET static inline __m128i totals(__m256i a, __m256i b, __m256i c, __m256i d) {
    __m256i halves = _mm256_hadd_epi32(_mm256_hadd_epi32(a, b), _mm256_hadd_epi32(c, d));
    return _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
}

TARGET void mg_dot_rows_avx2(const int8_t *rows, const int8_t *query, size_t count, size_t width,
                             int32_t *out) {
    const size_t body = width - width % 16;
    const __m256i zero = _mm256_setzero_si256();
    size_t r = 0;
    /* Four rows at a time share each widened piece of the query, and one reduction. */
    for (; r + 4 <= count; r += 4) {
        const int8_t *row = rows + r * width;
        __m256i a = zero, b = zero, c = zero, d = zero;
        for (size_t i = 0; i < body; i += 16) {
            /* Four interleaved streams defeat the CPU's own prefetcher. */
            __builtin_prefetch((const void *)((uintptr_t)row + 8 * width + 4 * i));
            __m256i piece = widen(query + i);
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
        for (size_t i = 0; i < body; i += 16) a = accumulate(a, row + i, widen(query + i));
        out[r] = _mm_cvtsi128_si32(totals(a, zero, zero, zero)) + mg_dot(row, query, body, width);
    }
}
#endif
