#include "dot.h"

size_t mg_available_kernels(mg_kernel kernels[MG_MAX_KERNELS]) {
    size_t count = 0;
#ifdef MG_X86
    /* These also check that the operating system saves the wide registers. */
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni"))
        kernels[count++] = (mg_kernel){"avx512_vnni", mg_dot_rows_avx512_vnni};
    if (__builtin_cpu_supports("avx2")) kernels[count++] = (mg_kernel){"avx2", mg_dot_rows_avx2};
#endif
#ifdef MG_NEON
    kernels[count++] = (mg_kernel){"neon", mg_dot_rows_neon};
#endif
    kernels[count++] = (mg_kernel){"portable", mg_dot_rows_portable};
    return count;
}
