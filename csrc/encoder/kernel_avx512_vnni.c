#include "model.h"

#ifdef MG_ENCODER_X86
#ifdef MG_EMULATE_AVX512 /* Lets the tests run this kernel on a CPU without it. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <math.h>
#include <simde/x86/avx512.h>
#define TARGET
#else
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512bw,avx512vnni")))
#endif

/* 28 sums, two vectors of weights and one of inputs take 31 of the 32 registers. */
#define LANES 16
#define TILE_VECTORS 2
#define TILE_TOKENS 14
#define BYTE_SHIFT 0
#include "vectors.h"

INLINE floats larger(floats a, floats b) { return (floats)_mm512_max_ps((__m512)a, (__m512)b); }
INLINE floats smaller(floats a, floats b) { return (floats)_mm512_min_ps((__m512)a, (__m512)b); }

INLINE floats multiply_add(floats a, floats b, floats c) {
#ifdef MG_EMULATE_AVX512 /* SIMDe would round twice. */
    for (int i = 0; i < LANES; i++) c[i] = fmaf(a[i], b[i], c[i]);
    return c;
#else
    return _mm512_fmadd_ps(a, b, c);
#endif
}

INLINE ints add_products(ints sums, ints bytes, ints weights) {
#ifdef MG_EMULATE_AVX512
    return (ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)bytes, (__m512i)weights);
#else /* With the intrinsic, gcc copies each sum to another register and back. */
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(bytes), "v"(weights));
    return sums;
#endif
}

INLINE void store_low_bytes(uint8_t *to, words values) {
#ifdef MG_EMULATE_AVX512
    for (int i = 0; i < LANES; i++) to[i] = (uint8_t)values[i];
#else
    _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8((__m512i)values));
#endif
}

#include "steps.h"

const mg_encoder_kernel mg_encoder_avx512_vnni = {"avx512_vnni", PANEL, 128, run_part, finish};
#endif
