/* A model as it lies in memory, and what a kernel does with it. */
#ifndef MEMGRPC_ENCODER_MODEL_H
#define MEMGRPC_ENCODER_MODEL_H

#include "encoder.h"

enum {
    MG_PARTS = 4,
    MG_MAX_LAYERS = 48,
    MG_MAX_INPUTS = 1024, /* of one matrix */
    MG_MAX_HEAD = 64,
    MG_PADDING = 16, /* attention works on rows up to the next multiple of this */
};

/* A run of panels, each for as many outputs as the kernel's `panel`. A panel holds the weights of
 * four inputs for each output in turn, then those of the next four, and so on. It ends with three
 * rows of floats: the outputs' scales, the sums of their weights, and their biases. */
typedef struct {
    const int8_t *panels;
    size_t inputs, outputs;
} mg_matrix;

static inline size_t mg_panel_bytes(size_t inputs, size_t panel) {
    return panel * (inputs + 3 * sizeof(float));
}

typedef struct {
    const float *gains, *shifts;
} mg_norm;

/* Half of a layer: its attention, or its feed-forward network. Both multiply, do something to
 * the result, and multiply again. Each part does that for a share of the heads or of the inner
 * width, and needs nothing from the others. The block's output is the sum of the parts. */
typedef struct {
    bool is_attention;
    mg_matrix first[MG_PARTS], second[MG_PARTS];
    mg_norm norm;
} mg_block;

struct mg_model {
    mg_shape shape;
    const mg_encoder_kernel *kernel;
    const uint8_t *tokens;
    const float *positions;
    mg_norm norm;
    mg_block blocks[2 * MG_MAX_LAYERS];
    void *memory;
    size_t memory_bytes;
};

/* A token's values, each of which stands for byte * scale + offset. The size is fixed, so that one
 * register addresses many rows, and is an odd number of cache lines, so that they share no set. */
typedef struct {
    _Alignas(64) uint8_t bytes[MG_MAX_INPUTS];
    float scale, offset;
} mg_row;

/* What one thread needs to work on a part. */
typedef struct {
    float *hidden, *context;
    mg_row *rows;
} mg_scratch;

struct mg_encoder_kernel {
    const char *name;
    size_t panel;
    int largest_weight;
    /* Writes a part's share of the block's output for count tokens. */
    void (*run_part)(const mg_shape *shape, const mg_block *block, size_t part, const mg_row *rows,
                     size_t count, const mg_scratch *scratch, float *share);
    /* Adds the MG_PARTS shares to the state, if there are any, normalises it, and quantises it. */
    void (*finish)(const mg_shape *shape, const mg_norm *norm, const float *const *shares,
                   size_t count, float *state, mg_row *rows);
};

#if defined(__x86_64__) && defined(__GNUC__)
#define MG_ENCODER_X86 1
extern const mg_encoder_kernel mg_encoder_avx2, mg_encoder_avx512_vnni;
#elif defined(__aarch64__) && (defined(__ARM_FEATURE_DOTPROD) || \
                               (defined(__linux__) && (!defined(__clang__) || __clang_major__ >= 16)))
#define MG_ENCODER_NEON 1
extern const mg_encoder_kernel mg_encoder_neon;
#endif

#endif
