#include "kernels.h"

#define KERNEL(name) (mg_kernel){#name, mg_dot_rows_##name, mg_compare_signs_##name}

size_t mg_available_kernels(mg_kernel kernels[MG_MAX_KERNELS]) {
    size_t count = 0;
#ifdef MG_X86
    /* These also check that the operating system saves the wide registers. */
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni")) {
        kernels[count++] = KERNEL(avx512_vnni);
        if (!__builtin_cpu_supports("avx512vpopcntdq")) /* as on Cascade Lake */
            kernels[0].compare_signs = mg_compare_signs_avx2;
    }
    if (__builtin_cpu_supports("avx2")) kernels[count++] = KERNEL(avx2);
#endif
#ifdef MG_NEON
    kernels[count++] = KERNEL(neon);
#endif
    kernels[count++] = KERNEL(portable);
    return count;
}
