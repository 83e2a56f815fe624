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

/* The lists are a hash table with linear probing. This is where a key is, or else its free place. */
static inline size_t mg_place_of(const mg_posting_list *lists, size_t capacity, uint64_t key) {
    size_t at = key % capacity;
    while (lists[at].key != key && lists[at].key != 0) at = at + 1 < capacity ? at + 1 : 0;
    return at;
}

#endif
