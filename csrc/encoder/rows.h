/* What is done to one token's values: GELU, layer norm and quantising. */
#include <math.h>

/* A sum is kept in 16 lanes whatever the kernel, so that all kernels round alike. */
enum { SUM_LANES = 16, SUM_VECTORS = SUM_LANES / LANES };

INLINE float total(const floats sums[SUM_VECTORS]) {
    float lanes[SUM_LANES];
    memcpy(lanes, sums, sizeof lanes);
    UNROLLED for (size_t half = SUM_LANES / 2; half; half /= 2)
        UNROLLED for (size_t i = 0; i < half; i++) lanes[i] += lanes[i + half];
    return lanes[0];
}

INLINE float largest(floats values) {
    float lanes[LANES];
    store(lanes, values);
    UNROLLED for (size_t half = LANES / 2; half; half /= 2)
        UNROLLED for (size_t i = 0; i < half; i++)
            lanes[i] = lanes[i] > lanes[i + half] ? lanes[i] : lanes[i + half];
    return lanes[0];
}

/* x times the normal distribution function, which is 1/2 + x P(x^2) between -4 and 4. The
 * result is within 0.0002 of the one by erf, far less than quantising then takes away. */
INLINE floats gelu(floats x) {
    static const float terms[] = {2.258847729e-08f, -1.588840105e-06f, 4.776411845e-05f,
                                  -8.121893196e-04f, 8.763696866e-03f, -6.455441413e-02f,
                                  3.978702538e-01f};
    const floats near = smaller(larger(x, splat(-4)), splat(4)), square = near * near;
    floats sum = splat(terms[0]);
    UNROLLED for (size_t i = 1; i < sizeof terms / sizeof *terms; i++)
        sum = multiply_add(sum, square, splat(terms[i]));
    return x * multiply_add(sum, near, splat(0.5f));
}

TARGET static void apply_gelu(float *values, size_t count) {
    for (size_t i = 0; i < count; i += 2 * LANES) {
        const floats one = gelu(load(values + i)), other = gelu(load(values + i + LANES));
        store(values + i, one);
        store(values + i + LANES, other);
    }
}

TARGET static void normalise(float *values, size_t width, const mg_norm *norm, float epsilon) {
    floats sums[SUM_VECTORS] = {{0}}, squares[SUM_VECTORS] = {{0}};
    for (size_t i = 0; i < width; i += SUM_LANES)
        UNROLLED for (size_t v = 0; v < SUM_VECTORS; v++) sums[v] += load(values + i + v * LANES);
    const float mean = total(sums) / (float)width;
    for (size_t i = 0; i < width; i += SUM_LANES)
        UNROLLED for (size_t v = 0; v < SUM_VECTORS; v++) {
            const floats centred = load(values + i + v * LANES) - mean;
            squares[v] = multiply_add(centred, centred, squares[v]);
        }
    const float scale = 1 / sqrtf(total(squares) / (float)width + epsilon);
    const float *gains = norm->gains, *shifts = norm->shifts;
    for (size_t i = 0; i < width; i += LANES)
        store(values + i,
              multiply_add((load(values + i) - mean) * scale, load(gains + i), load(shifts + i)));
}

/* Each row has a scale of its own. Zero stays exact, since GELU gives many values next to it.
 * That shifts the range by up to one step, so it is cut into 254 steps and nothing can overflow. */
TARGET static void quantise(const float *values, size_t width, mg_row *row) {
    floats lows = splat(0), highs = splat(1e-20f);
    for (size_t i = 0; i < width; i += 2 * LANES) {
        const floats one = load(values + i), other = load(values + i + LANES);
        lows = smaller(lows, smaller(one, other));
        highs = larger(highs, larger(one, other));
    }
    const float depth = largest(-lows), range = largest(highs) + depth, per_unit = 254 / range;
    const float zero = (depth * per_unit + 0.5f) + ROUNDER;
    for (size_t i = 0; i < width; i += LANES) {
        const floats rounded = multiply_add(load(values + i), splat(per_unit), splat(zero));
        store_low_bytes(row->bytes + i, (words)rounded - BYTE_SHIFT);
    }
    row->scale = range * (1.0f / 254);
    row->offset = (ROUNDER - zero) * row->scale;
}
