#include "kernels.h"

#ifdef MG_NEON
#include <arm_neon.h>

static inline uint8x16_t count(uint64x2_t differs, uint64_t mask) {
    return vcntq_u8(vreinterpretq_u8_u64(vandq_u64(differs, vdupq_n_u64(mask))));
}

void mg_compare_signs_neon(const uint64_t *signs, const mg_weighted_signs *query, size_t blocks,
                           size_t words, float *out) {
    for (size_t block = 0; block < blocks; block++, signs += words * MG_SIGN_BLOCK) {
        for (size_t lane = 0; lane < MG_SIGN_BLOCK; lane += 2, out += 2) {
            uint32x4_t sums = vdupq_n_u32(0);
            for (size_t word = 0; word < words; word++) {
                const uint64x2_t stored = vld1q_u64(signs + word * MG_SIGN_BLOCK + lane);
                const uint64x2_t differs = veorq_u64(stored, vdupq_n_u64(query[word].signs));
                const uint8x16_t twos = vshlq_n_u8(count(differs, query[word].twos), 1);
                sums = vpadalq_u16(sums, vpaddlq_u8(vaddq_u8(count(differs, query[word].ones), twos)));
            }
            vst1_f32(out, vneg_f32(vcvt_f32_u32(vget_low_u32(vpaddq_u32(sums, sums)))));
        }
    }
}
#endif
