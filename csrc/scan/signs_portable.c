#include "kernels.h"

void mg_compare_signs_portable(const uint64_t *signs, const mg_weighted_signs *query, size_t blocks,
                               size_t words, float *out) {
    for (size_t block = 0; block < blocks; block++, signs += words * MG_SIGN_BLOCK) {
        for (size_t lane = 0; lane < MG_SIGN_BLOCK; lane++) {
            int weight = 0;
            for (size_t word = 0; word < words; word++) {
                const uint64_t differs = signs[word * MG_SIGN_BLOCK + lane] ^ query[word].signs;
                weight += __builtin_popcountll(differs & query[word].ones);
                weight += 2 * __builtin_popcountll(differs & query[word].twos);
            }
            *out++ = (float)-weight;
        }
    }
}
