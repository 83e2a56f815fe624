/* The compiler makes this SSE2 on x86, and NEON on ARM. */
#include "kernels.h"

#define TARGET
#define REGISTER_BYTES 16
#define KERNEL mg_count_votes_portable
#include "signs.h"
