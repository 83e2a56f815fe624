/* Self-attention, in floats. Each lane of a vector of scores belongs to another query, so softmax
 * needs no mask and no sum across lanes. */
#include <math.h>

enum { AT_ONCE = 8, QUERIES = LANES > AT_ONCE ? LANES : AT_ONCE };

/* 2 to the power of x, for x up to 0, to five digits. The floor keeps products from going
 * subnormal, which is slow. */
INLINE floats power_of_two(floats x) {
    static const float terms[] = {0.00956055f, 0.05591737f, 0.24024983f, 0.69312193f, 0.99999919f};
    x = larger(x, splat(-60));
    const floats rounded = x + ROUNDER, fraction = x - (rounded - ROUNDER);
    floats sum = splat(terms[0]);
    UNROLLED for (size_t i = 1; i < sizeof terms / sizeof *terms; i++)
        sum = multiply_add(sum, fraction, splat(terms[i]));
    return (floats)((words)sum + ((words)rounded << 23));
}

/* AT_ONCE weighted sums of the same count vectors. Sum i weighs vector k by
 * weights[i * per_sum + k * per_vector]. */
INLINE void weigh(const float *weights, size_t per_sum, size_t per_vector, const float *vectors,
                  size_t stride, size_t count, floats sums[AT_ONCE]) {
    UNROLLED for (size_t i = 0; i < AT_ONCE; i++) sums[i] = splat(0);
    for (size_t k = 0; k < count; k++) {
        const floats vector = load(vectors + k * stride);
        UNROLLED for (size_t i = 0; i < AT_ONCE; i++)
            sums[i] = multiply_add(splat(weights[i * per_sum + k * per_vector]), vector, sums[i]);
    }
}

/* Turns LANES columns of scores into weights, and returns what each column's must be scaled by. */
INLINE floats softmax(float *scores, size_t count, float sharpness) {
    floats highest = load(scores), sum = splat(0);
    for (size_t key = 1; key < count; key++) highest = larger(highest, load(scores + key * QUERIES));
    for (size_t key = 0; key < count; key++) {
        const floats weight = power_of_two((load(scores + key * QUERIES) - highest) * sharpness);
        store(scores + key * QUERIES, weight);
        sum += weight;
    }
    return 1 / sum;
}

/* One head, for QUERIES tokens. Rows of queries, keys and values lie 3 * width apart. */
TARGET static void attend_head(const float *queries, const float *keys, const float *values,
                               size_t count, size_t width, size_t head, float *context) {
    const size_t stride = 3 * width;
    const float sharpness = 1.44269504f / sqrtf((float)head); /* log2(e) */
    _Alignas(64) float turned[MG_MAX_HEAD * QUERIES], scores[MG_MAX_TOKENS * QUERIES];
    float scales[QUERIES];
    floats sums[AT_ONCE];
    for (size_t query = 0; query < QUERIES; query++)
        for (size_t i = 0; i < head; i += 16)
            UNROLLED for (size_t j = 0; j < 16; j++)
                turned[(i + j) * QUERIES + query] = queries[query * stride + i + j];

    for (size_t query = 0; query < QUERIES; query += LANES) {
        for (size_t key = 0; key < count; key += AT_ONCE) {
            weigh(keys + key * stride, stride, 1, turned + query, QUERIES, head, sums);
            UNROLLED for (size_t i = 0; i < AT_ONCE; i++)
                store(scores + (key + i) * QUERIES + query, sums[i]);
        }
        store(scales + query, softmax(scores + query, count, sharpness));
    }

    for (size_t query = 0; query < QUERIES; query += AT_ONCE)
        for (size_t at = 0; at < head; at += LANES) {
            weigh(scores + query, 1, QUERIES, values + at, stride, count, sums);
            UNROLLED for (size_t i = 0; i < AT_ONCE; i++)
                store(context + (query + i) * width + at, sums[i] * scales[query + i]);
        }
}

/* Each token's row of `hidden` holds its queries, keys and values, `width` of each. Both arrays
 * have room for the padding, whose results are not used. */
TARGET static void attend(float *hidden, size_t count, size_t width, size_t head, float *context) {
    const size_t stride = 3 * width;
    memset(hidden + count * stride, 0, -count % QUERIES * stride * sizeof(float));
    for (size_t at = 0; at < width; at += head)
        for (size_t first = 0; first < count; first += QUERIES)
            attend_head(hidden + first * stride + at, hidden + width + at, hidden + 2 * width + at,
                        count, width, head, context + first * width + at);
}
