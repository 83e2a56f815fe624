#include "model.h"

#if defined(MG_ENCODER_NEON) && !defined(__ARM_FEATURE_DOTPROD)
#include <sys/auxv.h>
#define HAS_DOT_PRODUCTS (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#else
#define HAS_DOT_PRODUCTS true
#endif

const mg_encoder_kernel *mg_encoder_kernel_at(size_t index) {
    const mg_encoder_kernel *kernels[2] = {NULL, NULL};
    size_t count = 0;
#ifdef MG_ENCODER_X86
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni"))
        kernels[count++] = &mg_encoder_avx512_vnni;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        kernels[count++] = &mg_encoder_avx2;
#endif
#ifdef MG_ENCODER_NEON
    if (HAS_DOT_PRODUCTS) kernels[count++] = &mg_encoder_neon;
#endif
    return index < count ? kernels[index] : NULL;
}

const char *mg_encoder_kernel_name(const mg_encoder_kernel *kernel) { return kernel->name; }
