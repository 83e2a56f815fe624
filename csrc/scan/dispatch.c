#include "kernels.h"

#define KERNEL(name, signs) (mg_kernel){#name, mg_dot_rows_##name, mg_count_votes_##signs}

size_t mg_available_kernels(mg_kernel kernels[MG_MAX_KERNELS]) {
    size_t count = 0;
#ifdef MG_X86
    /* These also check that the operating system saves the wide registers. */
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni"))
        kernels[count++] = KERNEL(avx512_vnni, avx512);
    if (__builtin_cpu_supports("avx2")) kernels[count++] = KERNEL(avx2, avx2);
#endif
#ifdef MG_NEON
    kernels[count++] = KERNEL(neon, portable);
#endif
    kernels[count++] = KERNEL(portable, portable);
    return count;
}
