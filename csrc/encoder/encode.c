/* From a text's token ids to its vector. */
#include <math.h>
#include <string.h>

#include "team.h"

static void look_up(const mg_model *model, const uint32_t *ids, size_t count,
                    float *restrict state) {
    const size_t width = model->shape.width;
    const float scale = model->shape.token_scale, zero = model->shape.token_zero;
    for (size_t token = 0; token < count; token++) /* so that the rows' misses overlap */
        for (size_t i = 0; i < width; i += 64)
            __builtin_prefetch(model->tokens + ids[token] * width + i);
    for (size_t token = 0; token < count; token++) {
        const uint8_t *row = model->tokens + ids[token] * width;
        const float *position = model->positions + token * width;
        for (size_t i = 0; i < width; i++)
            state[token * width + i] = (row[i] - zero) * scale + position[i];
    }
}

static void pool(const float *state, size_t count, size_t width, float *restrict vector) {
    memcpy(vector, state, width * sizeof(float));
    for (size_t token = 1; token < count; token++)
        for (size_t i = 0; i < width; i++) vector[i] += state[token * width + i];
    float squares = 0;
    for (size_t i = 0; i < width; i++) squares += vector[i] * vector[i];
    const float length = sqrtf(squares);
    for (size_t i = 0; i < width; i++) vector[i] /= length;
}

void mg_encode(mg_team *team, const uint32_t *ids, size_t count, bool gives_way, float *vector) {
    const mg_text *text = mg_team_begin(team);
    const mg_model *model = text->model;
    const mg_shape *shape = &model->shape;
    look_up(model, ids, count, text->state);
    model->kernel->finish(shape, &model->norm, NULL, count, text->state, text->rows);
    for (size_t i = 0; i < 2 * shape->layers; i++) {
        const float *shares[MG_PARTS];
        if (gives_way) mg_team_give_way(team);
        mg_team_run(team, i, count, shares);
        model->kernel->finish(shape, &model->blocks[i].norm, shares, count, text->state,
                              text->rows);
    }
    mg_team_end(team);
    pool(text->state, shape->first_token ? 1 : count, shape->width, vector);
}
