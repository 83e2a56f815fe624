/* Exact int8 dot products, one implementation per instruction set. */
#ifndef MEMGRPC_DOT_H
#define MEMGRPC_DOT_H

#include <stddef.h>
#include <stdint.h>

/* Sets out[i] to the dot product of query with the i-th of count rows, which lie end to end.
 * Any alignment and any int8 values will do. The sums fit while width is at most 65,536. */
typedef void mg_dot_rows(const int8_t *rows, const int8_t *query, size_t count, size_t width,
                         int32_t *out);

typedef struct {
    const char *name;
    mg_dot_rows *dot_rows;
} mg_kernel;

#define MG_MAX_KERNELS 3

/* Fills kernels with those that this CPU can run, fastest first, and returns their number. */
size_t mg_available_kernels(mg_kernel kernels[MG_MAX_KERNELS]);

mg_dot_rows mg_dot_rows_portable;

#if defined(__x86_64__) && defined(__GNUC__)
#define MG_X86 1
mg_dot_rows mg_dot_rows_avx2;
mg_dot_rows mg_dot_rows_avx512_vnni;
#elif defined(__aarch64__)
#define MG_NEON 1
mg_dot_rows mg_dot_rows_neon;
#endif

/* The plain loop, which also finishes what is left of a row after its last full register. */
static inline int32_t mg_dot(const int8_t *row, const int8_t *query, size_t from, size_t width) {
    int32_t sum = 0;
    for (size_t i = from; i < width; i++) sum += (int32_t)row[i] * query[i];
    return sum;
}

#endif
