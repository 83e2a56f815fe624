/* The inner loops of the vector scans, with one implementation per instruction set. */
#ifndef MEMGRPC_KERNELS_H
#define MEMGRPC_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* Sets out[i] to the dot product of query with the i-th of count rows, which lie end to end.
 * Any alignment and any int8 values will do. The sums fit while width is at most 65,536. */
typedef void mg_dot_rows(const int8_t *rows, const int8_t *query, size_t count, size_t width,
                         int32_t *out);

/* 64 signs of a query. Each has a weight from 0 to 3, of which ones and twos hold the two bits. */
typedef struct {
    uint64_t signs, ones, twos;
} mg_weighted_signs;

/* Stored signs lie in blocks of so many vectors: the first word of each, then the second, and so on. */
#define MG_SIGN_BLOCK 8

/* Sets out[i] to minus the weight of the signs in which the i-th vector differs from the query. */
typedef void mg_compare_signs(const uint64_t *signs, const mg_weighted_signs *query, size_t blocks,
                              size_t words, float *out);

typedef struct {
    const char *name;
    mg_dot_rows *dot_rows;
    mg_compare_signs *compare_signs;
} mg_kernel;

#define MG_MAX_KERNELS 3

/* Fills kernels with those that this CPU can run, fastest first, and returns their number. */
size_t mg_available_kernels(mg_kernel kernels[MG_MAX_KERNELS]);

mg_dot_rows mg_dot_rows_portable;
mg_compare_signs mg_compare_signs_portable;

#if defined(__x86_64__) && defined(__GNUC__)
#define MG_X86 1
mg_dot_rows mg_dot_rows_avx2;
mg_dot_rows mg_dot_rows_avx512_vnni;
mg_compare_signs mg_compare_signs_avx2;
mg_compare_signs mg_compare_signs_avx512_vnni;
#elif defined(__aarch64__)
#define MG_NEON 1
mg_dot_rows mg_dot_rows_neon;
mg_compare_signs mg_compare_signs_neon;
#endif

/* The plain loop, which also finishes what is left of a row after its last full register. */
static inline int32_t mg_dot(const int8_t *row, const int8_t *query, size_t from, size_t width) {
    int32_t sum = 0;
    for (size_t i = from; i < width; i++) sum += (int32_t)row[i] * query[i];
    return sum;
}

#endif
