# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The native encoder of csrc/encoder. Input is checked, then the GIL is released once."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.errno cimport ERANGE, errno
from libc.stdint cimport uint32_t

import numpy as np

cdef extern from "encoder/encoder.h" nogil:
    ctypedef struct mg_shape:
        size_t vocabulary, max_tokens, width, heads, inner, layers, first_token
        float epsilon, token_scale, token_zero
    ctypedef struct mg_encoder_kernel:
        pass
    ctypedef struct mg_model:
        pass
    ctypedef struct mg_team:
        pass
    enum: MG_MAX_TOKENS
    const mg_encoder_kernel* mg_encoder_kernel_at(size_t index)
    const char* mg_encoder_kernel_name(const mg_encoder_kernel* kernel)
    bint mg_shape_is_supported(const mg_shape* shape)
    size_t mg_tensor_count(const mg_shape* shape)
    size_t mg_tensor_bytes(const mg_shape* shape, size_t index)
    mg_model* mg_model_new(const mg_shape*, const void** tensors, const mg_encoder_kernel*)
    void mg_model_free(mg_model* model)
    mg_team* mg_team_new(const mg_model* model, size_t threads)
    void mg_team_free(mg_team* team)
    void mg_encode(mg_team* team, const uint32_t* ids, size_t count, bint gives_way, float*)

cdef object empty = np.empty, FLOAT = np.dtype(np.float32)


def available_kernels():
    """Names of the kernels that this CPU runs, fastest first. There may be none."""
    names = []
    while mg_encoder_kernel_at(len(names)):
        names.append(mg_encoder_kernel_name(mg_encoder_kernel_at(len(names))).decode())
    return names


cdef void* address_of(array) except NULL:
    """It holds as long as the array does."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address


cdef class Weights:
    cdef mg_model* model
    cdef readonly object tokens
    cdef object positions

    def __dealloc__(self):
        mg_model_free(self.model)


@cython.no_gc_clear  # a late helper reads the weights until the team is freed
cdef class Team:
    cdef mg_team* team
    cdef Weights weights

    def __cinit__(self, Weights weights not None, size_t threads):
        self.weights, self.team = weights, mg_team_new(weights.model, threads)
        if not self.team:
            raise MemoryError()

    def __dealloc__(self):
        mg_team_free(self.team)


cdef class NativeBert:
    """Safe between threads. Raises ValueError for a model that it cannot run on this CPU."""

    cdef mg_shape shape
    cdef Weights weights
    cdef list idle, idle_with_helpers  # teams; the GIL guards both

    def __cinit__(
        self, bert, size_t max_tokens, bint first_token=False, size_t threads=1, size_t kernel=0
    ):
        tokens, positions, *rest = bert.tensors
        self.shape = mg_shape(
            len(tokens), max_tokens, tokens.shape[1], bert.heads, bert.inner, bert.layers,
            first_token, bert.epsilon, bert.token_scale, bert.token_zero,
        )
        if not mg_encoder_kernel_at(kernel):
            raise ValueError("there is no kernel for this CPU")
        if not mg_shape_is_supported(&self.shape):
            raise ValueError("the model's sizes are not supported")
        tensors = [tokens.copy(), positions[:max_tokens].copy(), *rest]
        sizes = [mg_tensor_bytes(&self.shape, i) for i in range(mg_tensor_count(&self.shape))]
        if [tensor.nbytes for tensor in tensors] != sizes:
            raise ValueError("the model's tensors disagree with its sizes")
        self.pack(tensors, mg_encoder_kernel_at(kernel))
        self.idle = []
        self.idle_with_helpers = [Team(self.weights, threads)] if threads > 1 else []

    cdef pack(self, list tensors, const mg_encoder_kernel* kernel):
        cdef Weights weights = Weights()
        cdef int problem
        cdef const void** addresses = <const void**>PyMem_Malloc(len(tensors) * sizeof(void*))
        if not addresses:
            raise MemoryError()
        try:
            for i, tensor in enumerate(tensors):
                addresses[i] = address_of(tensor)
            with nogil:
                weights.model = mg_model_new(&self.shape, addresses, kernel)
                problem = errno
        finally:
            PyMem_Free(addresses)
        if not weights.model and problem == ERANGE:
            raise ValueError("this CPU multiplies only weights of 7 bits exactly")
        if not weights.model:
            raise MemoryError()
        weights.tokens, weights.positions = tensors[:2]
        self.weights = weights

    @property
    def input_table(self):
        return self.weights.tokens

    def encode(self, list ids not None, bint is_alone=False):
        """The unit vector of a text, whose ids include the special tokens at its ends.

        A text that is alone may have helpers. Any other lets waiting threads run between blocks.
        """
        cdef uint32_t[MG_MAX_TOKENS] checked
        cdef size_t i, count = len(ids)
        if not 0 < count <= self.shape.max_tokens:
            raise ValueError(f"a text has 1 to {self.shape.max_tokens} tokens, not {count}")
        for i in range(count):
            number = ids[i]
            if type(number) is not int or not 0 <= number < self.shape.vocabulary:
                raise ValueError(f"the model has no token {number!r}")
            checked[i] = number
        vector = empty(self.shape.width, FLOAT)
        cdef float* out = <float*>address_of(vector)
        cdef list teams = self.idle
        if is_alone and self.idle_with_helpers:
            teams = self.idle_with_helpers
        cdef Team team = teams.pop() if teams else Team(self.weights, 1)
        with nogil:
            mg_encode(team.team, checked, count, not is_alone, out)
        teams.append(team)
        return vector
