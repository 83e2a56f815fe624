/* The arithmetic of a block, which each kernel_*.c compiles for its instruction set. It defines:
 *
 *   TILE_VECTORS, TILE_TOKENS      how many sums of a matrix product stay in registers
 *   BYTE_SHIFT                     what is taken off a row's bytes before they are stored
 *   larger, smaller, multiply_add  lane by lane; the last rounds once
 *   add_products                   adds four products of bytes to each lane
 *   store_low_bytes                stores one byte of each lane */
#include "attention.h"
#include "multiply.h"
#include "rows.h"

TARGET static void run_part(const mg_shape *shape, const mg_block *block, size_t part,
                            const mg_row *rows, size_t count, const mg_scratch *scratch,
                            float *share) {
    const size_t inner = block->second[part].inputs;
    multiply(&block->first[part], rows, count, scratch->hidden);
    if (block->is_attention) {
        attend(scratch->hidden, count, inner, shape->width / shape->heads, scratch->context);
        for (size_t token = 0; token < count; token++)
            quantise(scratch->context + token * inner, inner, &scratch->rows[token]);
    } else {
        apply_gelu(scratch->hidden, count * inner);
        for (size_t token = 0; token < count; token++)
            quantise(scratch->hidden + token * inner, inner, &scratch->rows[token]);
    }
    multiply(&block->second[part], scratch->rows, count, share);
}

TARGET static void finish(const mg_shape *shape, const mg_norm *norm, const float *const *shares,
                          size_t count, float *state, mg_row *rows) {
    const size_t width = shape->width;
    for (size_t i = 0; shares && i < count * width; i += LANES) {
        floats sum = load(state + i);
        UNROLLED for (size_t part = 0; part < MG_PARTS; part++) sum += load(shares[part] + i);
        store(state + i, sum);
    }
    for (size_t token = 0; token < count; token++)
        normalise(state + token * width, width, norm, shape->epsilon);
    for (size_t token = 0; token < count; token++)
        quantise(state + token * width, width, &rows[token]);
}
