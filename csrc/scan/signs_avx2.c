#include "kernels.h"

#ifdef MG_X86
#define TARGET __attribute__((target("avx2")))
#define REGISTER_BYTES 32
#define KERNEL mg_count_votes_avx2
#include "signs.h"
#endif
