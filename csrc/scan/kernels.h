/* The inner loops of the vector scans, with one implementation per instruction set. */
#ifndef MEMGRPC_KERNELS_H
#define MEMGRPC_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* Sets out[i] to the dot product of query with the i-th of count rows, which lie end to end.
 * Any alignment and any int8 values will do. The sums fit while width is at most 65,536. */
typedef void mg_dot_rows(const int8_t *rows, const int8_t *query, size_t count, size_t width,
                         int32_t *out);

/* How far ahead a scan asks for rows, since a CPU's own prefetcher stops at the end of each page.
 * Nothing follows the few rows of one record. */
static inline size_t mg_bytes_ahead(size_t count, size_t width) {
    enum { FAR = 8 << 10 };
    return count * width > FAR ? FAR : 0;
}

/* Signs lie in a plane for each of a vector's values, and a plane has one bit for each vector. So a
 * scan reads only the planes that it cares about. They hold whole tiles of so many vectors, and a
 * stretch of a few tiles is counted at once. */
enum { MG_TILE = 1024, MG_TILE_WORDS = MG_TILE / 64, MG_STRETCH_WORDS = 8 * MG_TILE_WORDS };
enum { MG_VOTE_MULTIPLE = 32, MG_MOST_DIGITS = 16, MG_MOST_VOTES = 1 << (MG_MOST_DIGITS - 2) };

/* A vote goes to each vector whose bit in a plane is set; or clear, if flip is all ones. */
typedef struct {
    uint64_t word; /* at which the plane begins */
    uint64_t flip;
} mg_vote;

typedef struct {
    const mg_vote *votes;
    size_t count; /* a multiple of MG_VOTE_MULTIPLE, and not zero */
    size_t step;  /* words from a stretch to the one that will be counted next */
} mg_ballot;

/* A number for each vector of a stretch, as a plane for each binary digit, the ones first. */
typedef uint64_t mg_counters[MG_MOST_DIGITS][MG_STRETCH_WORDS];

/* One digit more than so many votes need. */
static inline size_t mg_digits_for(size_t votes) { return 65 - (size_t)__builtin_clzll(votes); }

/* Sets each vector's counter to start plus the votes that it gets, in mg_digits_for digits.
 * `stretch` points into the first plane, and has so many words, which are whole tiles. */
typedef void mg_count_votes(const uint64_t *stretch, size_t words, const mg_ballot *ballot,
                            size_t start, mg_counters counters);

typedef struct {
    const char *name;
    mg_dot_rows *dot_rows;
    mg_count_votes *count_votes;
} mg_kernel;

#define MG_MAX_KERNELS 3

/* Fills kernels with those that this CPU can run, fastest first, and returns their number. */
size_t mg_available_kernels(mg_kernel kernels[MG_MAX_KERNELS]);

mg_dot_rows mg_dot_rows_portable;
mg_count_votes mg_count_votes_portable;

#if defined(__x86_64__) && defined(__GNUC__)
#define MG_X86 1
mg_dot_rows mg_dot_rows_avx2;
mg_dot_rows mg_dot_rows_avx512_vnni;
mg_count_votes mg_count_votes_avx2;
mg_count_votes mg_count_votes_avx512;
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
