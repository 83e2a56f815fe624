/* Runs KERNEL without Python. Reads a shape, the tensors, and then texts, each a count and its
 * ids. Writes their vectors. */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

static void *next(size_t bytes) {
    void *read = malloc(bytes);
    if (!read || fread(read, bytes, 1, stdin) != 1) exit(1);
    return read;
}

int main(void) {
    const mg_shape *shape = next(sizeof *shape);
    const void *tensors[mg_tensor_count(shape)];
    for (size_t i = 0; i < mg_tensor_count(shape); i++) tensors[i] = next(mg_tensor_bytes(shape, i));
    mg_team *team = mg_team_new(mg_model_new(shape, tensors, &KERNEL), 2);
    float vector[MG_MAX_INPUTS];
    for (uint32_t count; fread(&count, sizeof count, 1, stdin);) {
        mg_encode(team, next(count * sizeof count), count, count % 2, vector);
        fwrite(vector, sizeof *vector, shape->width, stdout);
    }
    mg_team_free(team);
}
