#include "model.h"

#ifdef MG_ENCODER_X86
#include <immintrin.h>
#define TARGET __attribute__((target("avx2,fma")))

/* Ten sums leave six registers for weights, inputs and products. */
#define LANES 8
#define TILE_VECTORS 2
#define TILE_TOKENS 5
#define BYTE_SHIFT 0
#include "vectors.h"

INLINE floats larger(floats a, floats b) { return _mm256_max_ps(a, b); }
INLINE floats smaller(floats a, floats b) { return _mm256_min_ps(a, b); }
INLINE floats multiply_add(floats a, floats b, floats c) { return _mm256_fmadd_ps(a, b, c); }

/* vpmaddubsw adds two products in 16 bits, which is exact only up to 2 * 255 * 64. */
#define LARGEST_WEIGHT 64

INLINE ints add_products(ints sums, ints bytes, ints weights) {
    const __m256i pairs = _mm256_maddubs_epi16((__m256i)bytes, (__m256i)weights);
    sums += (ints)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
    __asm__("" : "+x"(sums)); /* or gcc makes all the products first, and runs out of registers */
    return sums;
}

INLINE void store_low_bytes(uint8_t *to, words values) {
    const __m256i halves = _mm256_shuffle_epi8((__m256i)values, _mm256_set1_epi32(0x0c080400));
    _mm_storel_epi64((__m128i *)to, _mm_unpacklo_epi32(_mm256_castsi256_si128(halves),
                                                       _mm256_extracti128_si256(halves, 1)));
}

#include "steps.h"

const mg_encoder_kernel mg_encoder_avx2 = {"avx2", PANEL, LARGEST_WEIGHT, run_part, finish};
#endif
