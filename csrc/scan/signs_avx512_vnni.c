#include "kernels.h"

#ifdef MG_X86
#ifdef MG_EMULATE_AVX512 /* Lets the tests run this kernel on a CPU without it. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#define TARGET
#else
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512vpopcntdq")))
#endif

TARGET static inline __m512i count(__m512i differs, uint64_t mask) {
    return _mm512_popcnt_epi64(_mm512_and_si512(differs, _mm512_set1_epi64((long long)mask)));
}

TARGET void mg_compare_signs_avx512_vnni(const uint64_t *signs, const mg_weighted_signs *query,
                                         size_t blocks, size_t words, float *out) {
    for (size_t block = 0; block < blocks; block++, out += MG_SIGN_BLOCK) {
        __m512i ones = _mm512_setzero_si512(), twos = ones;
        for (size_t word = 0; word < words; word++, signs += MG_SIGN_BLOCK) {
            __builtin_prefetch((const void *)((uintptr_t)signs + 2048));
            const __m512i own = _mm512_set1_epi64((long long)query[word].signs);
            const __m512i differs = _mm512_xor_si512(_mm512_loadu_si512(signs), own);
            ones = _mm512_add_epi64(ones, count(differs, query[word].ones));
            twos = _mm512_add_epi64(twos, count(differs, query[word].twos));
        }
        const __m512i weights = _mm512_add_epi64(ones, _mm512_add_epi64(twos, twos));
        const __m512i evens = _mm512_set_epi32(0, 0, 0, 0, 0, 0, 0, 0, 14, 12, 10, 8, 6, 4, 2, 0);
        const __m256i narrow = _mm512_castsi512_si256(_mm512_permutexvar_epi32(evens, weights));
        _mm256_storeu_ps(out, _mm256_cvtepi32_ps(_mm256_sub_epi32(_mm256_setzero_si256(), narrow)));
    }
}
#endif
