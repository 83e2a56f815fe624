#include "kernels.h"

#ifdef MG_NEON
#include <arm_neon.h>

/* Base ARMv8 only. Each 16-bit product is widened at once: two of -128 * -128 would overflow. */
void mg_dot_rows_neon(const int8_t *rows, const int8_t *query, size_t count, size_t width,
                      int32_t *out) {
    const size_t body = width - width % 16;
    for (size_t r = 0; r < count; r++) {
        const int8_t *row = rows + r * width;
        int32x4_t low = vdupq_n_s32(0), high = vdupq_n_s32(0);
        for (size_t i = 0; i < body; i += 16) {
            int8x16_t a = vld1q_s8(row + i), b = vld1q_s8(query + i);
            low = vpadalq_s16(low, vmull_s8(vget_low_s8(a), vget_low_s8(b)));
            high = vpadalq_s16(high, vmull_high_s8(a, b));
        }
        out[r] = vaddvq_s32(vaddq_s32(low, high)) + mg_dot(row, query, body, width);
    }
}
#endif
