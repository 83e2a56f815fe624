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

/* Where a key's search begins. Keys keep their order in a larger table, so growing one is quick. */
static inline size_t mg_home_of(size_t capacity, uint64_t key) {
    return (size_t)((key & UINT32_MAX) * capacity >> 32);
}

/* The lists are a hash table with linear probing. This is where a key is, or else its free place. */
static inline size_t mg_place_of(const mg_posting_list *lists, size_t capacity, uint64_t key) {
    size_t at = mg_home_of(capacity, key);
    while (lists[at].key != key && lists[at].key != 0) at = at + 1 < capacity ? at + 1 : 0;
    return at;
}

#endif
