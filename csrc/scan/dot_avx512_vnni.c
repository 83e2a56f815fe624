#include "kernels.h"

#ifdef MG_X86
#ifdef MG_EMULATE_AVX512 /* Lets the tests run this kernel on a CPU without it. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#define TARGET
#else
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512bw,avx512vnni")))
#endif

TARGET static inline int32_t total(__m512i sums) {
    __m256i half = _mm256_add_epi32(_mm512_castsi512_si256(sums),
                                    _mm512_extracti64x4_epi64(sums, 1));
    __m128i quarter = _mm_add_epi32(_mm256_castsi256_si128(half),
                                    _mm256_extracti128_si256(half, 1));
    quarter = _mm_hadd_epi32(quarter, quarter);
    return _mm_cvtsi128_si32(_mm_hadd_epi32(quarter, quarter));
}

/* vpdpbusd multiplies unsigned bytes by signed ones. Flipping a row's top bits adds 128 to each
 * of its values, so every sum starts at minus 128 times the sum of the query. */
TARGET void mg_dot_rows_avx512_vnni(const int8_t *rows, const int8_t *query, size_t count,
                                    size_t width, int32_t *out) {
    const size_t body = width - width % 64, ahead = mg_bytes_ahead(count, width);
    const __m512i zero = _mm512_setzero_si512(), top_bits = _mm512_set1_epi8(-128);
    __m512i excess = zero;
    for (size_t i = 0; i < body; i += 64)
        excess = _mm512_dpbusd_epi32(excess, top_bits, _mm512_loadu_si512(query + i));
    const __m512i start = _mm512_sub_epi32(zero, excess);

    for (size_t r = 0; r < count; r++) {
        const int8_t *row = rows + r * width;
        __m512i sums = start;
        for (size_t i = 0; i < body; i += 64) {
            __builtin_prefetch((const void *)((uintptr_t)row + i + ahead));
            __m512i shifted = _mm512_xor_si512(_mm512_loadu_si512(row + i), top_bits);
            sums = _mm512_dpbusd_epi32(sums, shifted, _mm512_loadu_si512(query + i));
        }
        out[r] = total(sums) + mg_dot(row, query, body, width);
    }
}
#endif
