#include "kernels.h"

void mg_dot_rows_portable(const int8_t *rows, const int8_t *query, size_t count, size_t width,
                          int32_t *out) {
    for (size_t r = 0; r < count; r++) out[r] = mg_dot(rows + r * width, query, 0, width);
}
