/* For each term, the rows that hold it. memgrpc/search/_bm25.pyx builds these. */
#ifndef MEMGRPC_POSTINGS_H
#define MEMGRPC_POSTINGS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t row, count;
} mg_posting;

typedef struct {
    uint64_t key;      /* of the term; zero in a free place */
    mg_posting *items; /* by rising row */
    uint32_t size, capacity;
} mg_posting_list;

#endif
