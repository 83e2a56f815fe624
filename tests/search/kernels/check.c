/* Compares the kernel named by KERNEL with a plain loop. For kernels this CPU cannot run. */
#include <stdio.h>
#include <stdlib.h>

#include "dot.h"

int main(void) {
    static const size_t widths[] = {1, 15, 16, 17, 63, 64, 65, 384, 1000, 65536};
    static const int fills[][2] = {{-128, -128}, {127, -128}, {-128, 127}, {127, 127}, {0, 0}};
    enum { COUNT = 7 };
    int checked = 0;
    for (size_t w = 0; w < sizeof widths / sizeof *widths; w++) {
        size_t width = widths[w];
        int8_t *rows = malloc(COUNT * width), *query = malloc(width);
        for (size_t f = 0; f < sizeof fills / sizeof *fills; f++) {
            int32_t out[COUNT];
            for (size_t i = 0; i < COUNT * width; i++) rows[i] = fills[f][0] ? fills[f][0] : rand();
            for (size_t i = 0; i < width; i++) query[i] = fills[f][1] ? fills[f][1] : rand();
            KERNEL(rows, query, COUNT, width, out);
            for (size_t r = 0; r < COUNT; r++, checked++) {
                long long expected = 0;
                for (size_t i = 0; i < width; i++) expected += rows[r * width + i] * query[i];
                if (out[r] != expected) {
                    printf("width %zu: %d, not %lld\n", width, out[r], expected);
                    return 1;
                }
            }
        }
        free(rows);
        free(query);
    }
    printf("%d right\n", checked);
    return 0;
}
