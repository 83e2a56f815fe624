from libc.stdint cimport int8_t, int32_t, uint64_t


cdef extern from "scan/kernels.h" nogil:
    ctypedef struct mg_weighted_signs:
        pass

    ctypedef struct mg_kernel:
        const char* name
        void dot_rows(const int8_t*, const int8_t*, size_t, size_t, int32_t*) noexcept nogil
        void compare_signs(const uint64_t*, const mg_weighted_signs*, size_t, size_t,
                           float*) noexcept nogil

    enum: MG_MAX_KERNELS, MG_SIGN_BLOCK
    size_t mg_available_kernels(mg_kernel* kernels)


cdef const mg_kernel* kernel_at(size_t number) except NULL
