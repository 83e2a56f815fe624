/* The compiler makes each adder two instructions of three inputs, where AVX2 needs five. */
#include "kernels.h"

#ifdef MG_X86
#ifdef MG_EMULATE_AVX512 /* Lets the tests run this kernel on a CPU without it. */
#define TARGET
#else
#define TARGET __attribute__((target("avx512f")))
#endif
#define REGISTER_BYTES 64
#define KERNEL mg_count_votes_avx512
#include "signs.h"
#endif
