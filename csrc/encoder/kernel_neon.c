#include "model.h"

#ifdef MG_ENCODER_NEON
#include <arm_neon.h>
#if defined(__ARM_FEATURE_DOTPROD)
#define TARGET
#elif defined(__clang__)
#define TARGET __attribute__((target("dotprod")))
#else
#define TARGET __attribute__((target("arch=armv8.2-a+dotprod")))
#endif

/* 24 sums, four vectors of weights and one of inputs take 29 of the 32 registers. */
#define LANES 4
#define TILE_VECTORS 4
#define TILE_TOKENS 6
#define BYTE_SHIFT 128 /* sdot multiplies signed bytes */
#include "vectors.h"

INLINE floats larger(floats a, floats b) { return vmaxq_f32(a, b); }
INLINE floats smaller(floats a, floats b) { return vminq_f32(a, b); }
INLINE floats multiply_add(floats a, floats b, floats c) { return vfmaq_f32(c, a, b); }

INLINE ints add_products(ints sums, ints bytes, ints weights) {
    return vdotq_s32(sums, (int8x16_t)bytes, (int8x16_t)weights);
}

INLINE void store_low_bytes(uint8_t *to, words values) {
    const uint16x4_t halves = vmovn_u32(values);
    const uint8x8_t bytes = vmovn_u16(vcombine_u16(halves, halves));
    memcpy(to, &bytes, LANES);
}

#include "steps.h"

const mg_encoder_kernel mg_encoder_neon = {"neon", PANEL, 128, run_part, finish};
#endif
