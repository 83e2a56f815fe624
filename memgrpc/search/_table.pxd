from memgrpc.search._search cimport mg_facet, mg_numbers, mg_table, mg_test


cdef class Holder:
    cdef list held

    cdef void* take(self, size_t size) except NULL
    cdef const void* hold(self, array, size_t item_size, Py_ssize_t count) except? NULL


cdef class Table(Holder):
    cdef mg_table own
    cdef size_t width  # of its vectors

    cdef mg_test* new_test(self, bint is_negated) except NULL
    cdef mg_numbers numbers(self, array) except *
    cdef mg_numbers rising(self, numbers, size_t end) except *
    cdef mg_facet facet(self, column) except *
