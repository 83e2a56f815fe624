/* Runs a BERT model with int8 weights on one text.
 *
 *   model.c      copies the weights into the order in which they are read
 *   encode.c     takes a text through the model's blocks
 *   team.c       shares a block's parts between threads
 *   kernel_*.c   a few vector operations for each instruction set, from which steps.h builds the
 *                arithmetic
 *
 * Every kernel, on any number of threads, gives the same bits. */
#ifndef MEMGRPC_ENCODER_H
#define MEMGRPC_ENCODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MG_MAX_TOKENS = 512 };

typedef struct {
    size_t vocabulary, max_tokens, width, heads, inner, layers;
    size_t first_token; /* whether the first token's row stands for the text, or else the mean */
    float epsilon;      /* of the layer norms */
    float token_scale, token_zero;
} mg_shape;

typedef struct mg_encoder_kernel mg_encoder_kernel;
typedef struct mg_model mg_model;
typedef struct mg_team mg_team;

/* The kernels that this CPU can run, fastest first. NULL after the last. */
const mg_encoder_kernel *mg_encoder_kernel_at(size_t index);
const char *mg_encoder_kernel_name(const mg_encoder_kernel *kernel);

bool mg_shape_is_supported(const mg_shape *shape);

/* A model comes as a list of tensors, which are floats unless this says otherwise:
 *   - a uint8 row for each token, a row for each position, and a norm;
 *   - for each layer: query, key, value, their output and a norm; then up, down and a norm.
 * A norm is its gains and its shifts. Each of the others is an int8 matrix with a row for each
 * input, then a scale for each output, then a bias for each output. */
size_t mg_tensor_count(const mg_shape *shape);
size_t mg_tensor_bytes(const mg_shape *shape, size_t index);

/* The first two tensors must outlive the model; the rest are copied. Returns NULL with errno set
 * to ENOMEM, or to ERANGE if a weight is too large for the kernel. */
mg_model *mg_model_new(const mg_shape *shape, const void *const *tensors,
                       const mg_encoder_kernel *kernel);
void mg_model_free(mg_model *model);

/* Working memory for one caller at a time, with up to threads - 1 helpers that sleep between
 * texts. After a fork, the caller works alone. Returns NULL if memory has run out. */
mg_team *mg_team_new(const mg_model *model, size_t threads);
void mg_team_free(mg_team *team);

/* Writes the text's unit vector. There are 1 to max_tokens ids, each below the vocabulary.
 * If it gives way, other threads that want its core may have it between blocks. */
void mg_encode(mg_team *team, const uint32_t *ids, size_t count, bool gives_way, float *vector);

#endif
