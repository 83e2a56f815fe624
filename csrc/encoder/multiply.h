/* Multiplies quantised rows by a packed matrix. Most of a text's time goes here. */

enum {
    PANEL = TILE_VECTORS * LANES,
    STEP_BYTES = 4 * PANEL,
    PREFETCHES = STEP_BYTES / 64 + 1, /* in each step */
    PREFETCH_DISTANCE = 12 << 10,
};

/* The weights do not fit in a core's caches, so those to come are fetched at an even pace while
 * the tiles of this panel are worked out. */
typedef struct {
    uintptr_t next;
    size_t stride;
} prefetcher;

/* One panel for a few tokens. Their number is a constant, so that the sums stay in registers. */
INLINE void multiply_tile(const int8_t *panel, size_t inputs, const mg_row *rows,
                          const size_t tokens, float *out, size_t outputs, prefetcher *ahead) {
    const float *scales = (const float *)(panel + PANEL * inputs);
    const float *totals = scales + PANEL, *biases = totals + PANEL;
    ints sums[TILE_TOKENS][TILE_VECTORS];
    UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++) {
        const ints start = BYTE_SHIFT * __builtin_convertvector(load(totals + v * LANES), ints);
        UNROLLED for (size_t t = 0; t < tokens; t++) sums[t][v] = start;
    }

    uintptr_t next = ahead->next;
    const size_t stride = ahead->stride;
    const uint8_t *bytes = (const uint8_t *)rows;
    for (const int8_t *step = panel; step < (const int8_t *)scales; step += STEP_BYTES, bytes += 4) {
        ints weights[TILE_VECTORS];
        UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++)
            weights[v] = (ints)load(step + v * sizeof(ints));
        UNROLLED for (size_t i = 0; i < PREFETCHES; i++, next += stride)
            __builtin_prefetch((const void *)next);
        UNROLLED for (size_t t = 0; t < tokens; t++) {
            int32_t four;
            memcpy(&four, bytes + t * sizeof(mg_row), sizeof four);
            UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++)
                sums[t][v] = add_products(sums[t][v], four + (ints){0}, weights[v]);
        }
    }
    ahead->next = next;

    UNROLLED for (size_t t = 0; t < tokens; t++) {
        const floats scale = splat(rows[t].scale), offset = splat(rows[t].offset);
        UNROLLED for (size_t v = 0; v < TILE_VECTORS; v++) {
            const size_t at = v * LANES;
            const floats sum = multiply_add(__builtin_convertvector(sums[t][v], floats), scale,
                                            offset * load(totals + at));
            store(out + t * outputs + at, multiply_add(sum, load(scales + at), load(biases + at)));
        }
    }
}

TARGET static void multiply(const mg_matrix *matrix, const mg_row *rows, size_t count, float *out) {
    const size_t inputs = matrix->inputs, outputs = matrix->outputs;
    const size_t panel_bytes = mg_panel_bytes(inputs, PANEL);
    /* Tiles of even size, since a small one leaves the multipliers idle. */
    const size_t tiles = (count + TILE_TOKENS - 1) / TILE_TOKENS;
    const size_t least = count / tiles, larger_tiles = count % tiles;
    prefetcher ahead = {0, panel_bytes / (tiles * inputs / 4 * PREFETCHES) + 1};
    const int8_t *panel = matrix->panels;
    for (size_t column = 0; column < outputs; column += PANEL, panel += panel_bytes) {
        ahead.next = (uintptr_t)panel + PREFETCH_DISTANCE;
        for (size_t tile = 0, first = 0; tile < tiles; tile++) {
            const size_t tokens = least + (tile < larger_tiles);
            float *corner = out + first * outputs + column;
#define TILE(n) \
    case n: multiply_tile(panel, inputs, rows + first, n, corner, outputs, &ahead); break;
            switch (tokens) {
                TILE(1) TILE(2) TILE(3) TILE(4) TILE(5)
#if TILE_TOKENS > 5
                TILE(6)
#endif
#if TILE_TOKENS > 6
                TILE(7) TILE(8) TILE(9) TILE(10) TILE(11) TILE(12) TILE(13) TILE(14)
#endif
            }
            first += tokens;
        }
    }
}
