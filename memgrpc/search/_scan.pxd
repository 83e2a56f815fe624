from libc.stdint cimport int8_t, int32_t, uint64_t


cdef extern from "scan/kernels.h" nogil:
    enum: MG_MAX_KERNELS, MG_TILE, MG_TILE_WORDS, MG_STRETCH_WORDS
    enum: MG_VOTE_MULTIPLE, MG_MOST_VOTES

    ctypedef struct mg_vote:
        pass

    ctypedef struct mg_ballot:
        const mg_vote* votes
        size_t count, step

    ctypedef struct mg_kernel:
        const char* name
        void dot_rows(const int8_t*, const int8_t*, size_t, size_t, int32_t*) noexcept nogil
        void count_votes(const uint64_t*, size_t, const mg_ballot*, size_t, void*) noexcept nogil

    size_t mg_digits_for(size_t votes)
    size_t mg_available_kernels(mg_kernel* kernels)


cdef const mg_kernel* kernel_at(size_t number) except NULL
