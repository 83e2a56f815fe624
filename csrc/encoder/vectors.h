/* Vector types for a kernel that has defined LANES and TARGET, and what needs no intrinsics. */
#include <string.h>

#include "model.h"

#define INLINE TARGET static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));

/* Adding this rounds a small float to a whole number, which then lies in the sum's low bits. */
#define ROUNDER 12582912.0f

INLINE floats load(const void *from) {
    floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

INLINE void store(float *to, floats values) { memcpy(to, &values, sizeof values); }

INLINE floats splat(float value) { return value - (floats){0}; }
