#include "kernels.h"

#ifdef MG_X86
#include <immintrin.h>

#define TARGET __attribute__((target("avx2")))

/* The set bits of each byte, by looking up its two halves. */
TARGET static inline __m256i count(__m256i differs, uint64_t mask) {
    const __m256i table = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4,
                                           0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    const __m256i bits = _mm256_and_si256(differs, _mm256_set1_epi64x((long long)mask));
    const __m256i half = _mm256_set1_epi8(15);
    const __m256i upper = _mm256_and_si256(_mm256_srli_epi16(bits, 4), half);
    return _mm256_add_epi8(_mm256_shuffle_epi8(table, _mm256_and_si256(bits, half)),
                           _mm256_shuffle_epi8(table, upper));
}

/* For one word of four vectors. */
TARGET static inline __m256i weigh(const uint64_t *signs, const mg_weighted_signs *query) {
    const __m256i differs = _mm256_xor_si256(_mm256_loadu_si256((const __m256i *)signs),
                                             _mm256_set1_epi64x((long long)query->signs));
    const __m256i twos = count(differs, query->twos);
    const __m256i bytes = _mm256_add_epi8(count(differs, query->ones), _mm256_add_epi8(twos, twos));
    return _mm256_sad_epu8(bytes, _mm256_setzero_si256());
}

TARGET void mg_compare_signs_avx2(const uint64_t *signs, const mg_weighted_signs *query,
                                  size_t blocks, size_t words, float *out) {
    for (size_t block = 0; block < blocks; block++, out += MG_SIGN_BLOCK) {
        __m256i first = _mm256_setzero_si256(), second = first;
        for (size_t word = 0; word < words; word++, signs += MG_SIGN_BLOCK) {
            __builtin_prefetch((const void *)((uintptr_t)signs + 2048));
            first = _mm256_add_epi64(first, weigh(signs, &query[word]));
            second = _mm256_add_epi64(second, weigh(signs + 4, &query[word]));
        }
        const __m256i mixed = _mm256_or_si256(first, _mm256_slli_epi64(second, 32));
        const __m256i weights =
            _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
        _mm256_storeu_ps(out, _mm256_cvtepi32_ps(_mm256_sub_epi32(_mm256_setzero_si256(), weights)));
    }
}
#endif
