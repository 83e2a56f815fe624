/* What encode.c needs from a team. */
#ifndef MEMGRPC_ENCODER_TEAM_H
#define MEMGRPC_ENCODER_TEAM_H

#include "model.h"

/* The text between two blocks: a row of floats for each token, and the same quantised. */
typedef struct {
    const mg_model *model;
    float *state;
    mg_row *rows;
} mg_text;

/* Wakes the helpers, who stay awake until mg_team_end. */
const mg_text *mg_team_begin(mg_team *team);
void mg_team_end(mg_team *team);

/* Lets a thread that waits for this core go first. Such a thread often holds the GIL, and Linux
 * may leave it waiting even while another core is idle. After long waits this does nothing for a
 * while, so that a busy program cannot starve the caller. */
void mg_team_give_way(mg_team *team);

/* Runs a block on the text's first count rows. The shares hold until the next call. */
void mg_team_run(mg_team *team, size_t block, size_t count, const float *shares[MG_PARTS]);

#endif
