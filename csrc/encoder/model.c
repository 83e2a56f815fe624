/* Copies a model's weights into one run of memory, in the order in which a text reads them. */
#include "model.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Where the tensors lie in the list: first the model's own, then each layer's. */
enum { TOKENS, POSITIONS, FIRST_NORM, LAYERS = 4 };
enum { QUERY = 0, KEY = 3, VALUE = 6, OUTPUT = 9, ATTENTION_NORM = 12 };
enum { UP = 14, DOWN = 17, FEED_NORM = 20, PER_LAYER = 22 };

enum { HUGE_PAGE = 2 << 20, WIDEST_PANEL = 32 };

bool mg_shape_is_supported(const mg_shape *shape) {
    const size_t step = MG_PARTS * WIDEST_PANEL;
    if (!shape->vocabulary || shape->vocabulary > UINT32_MAX) return false;
    if (!shape->max_tokens || shape->max_tokens > MG_MAX_TOKENS) return false;
    if (!shape->layers || shape->layers > MG_MAX_LAYERS) return false;
    if (!shape->width || shape->width % step || shape->width > MG_MAX_INPUTS) return false;
    if (!shape->inner || shape->inner % step || shape->inner > MG_PARTS * MG_MAX_INPUTS)
        return false;
    if (!shape->heads || shape->heads % MG_PARTS || shape->width % shape->heads) return false;
    const size_t head = shape->width / shape->heads;
    return head % 16 == 0 && head <= MG_MAX_HEAD;
}

size_t mg_tensor_count(const mg_shape *shape) { return LAYERS + PER_LAYER * shape->layers; }

size_t mg_tensor_bytes(const mg_shape *shape, size_t index) {
    const size_t width = shape->width, row = width * sizeof(float);
    if (index == TOKENS) return shape->vocabulary * width;
    if (index == POSITIONS) return shape->max_tokens * row;
    if (index < LAYERS) return row;
    switch ((index - LAYERS) % PER_LAYER) {
        case QUERY: case KEY: case VALUE: case OUTPUT: return width * width;
        case UP: case DOWN: return width * shape->inner;
        case UP + 1: case UP + 2: return shape->inner * sizeof(float);
        default: return row;
    }
}

typedef struct {
    const mg_encoder_kernel *kernel;
    int8_t *next;
    bool has_large_weight;
} packer;

typedef struct {
    size_t start, count;
} range;

/* Appends panels for some of the inputs and outputs of a matrix that has `columns` outputs. */
static void pack(packer *to, const void *const *tensors, size_t columns, range inputs,
                 range outputs, bool with_bias) {
    const int8_t *weights = (const int8_t *)tensors[0] + inputs.start * columns;
    const float *scales = tensors[1], *biases = tensors[2];
    const size_t panel = to->kernel->panel;
    for (size_t first = outputs.start; first < outputs.start + outputs.count; first += panel) {
        int8_t *packed = to->next;
        float *ends = (float *)(packed + panel * inputs.count);
        for (size_t column = 0; column < panel; column++) {
            int sum = 0, largest = 0;
            for (size_t input = 0; input < inputs.count; input++) {
                const int8_t weight = weights[input * columns + first + column];
                packed[(input / 4 * panel + column) * 4 + input % 4] = weight;
                sum += weight;
                if (abs(weight) > largest) largest = abs(weight);
            }
            to->has_large_weight |= largest > to->kernel->largest_weight;
            ends[column] = scales[first + column];
            ends[panel + column] = (float)sum;
            ends[2 * panel + column] = with_bias ? biases[first + column] : 0;
        }
        to->next += mg_panel_bytes(inputs.count, panel);
    }
}

static mg_norm pack_norm(packer *to, const void *const *tensors, size_t width) {
    float *gains = (float *)to->next, *shifts = gains + width;
    memcpy(gains, tensors[0], width * sizeof(float));
    memcpy(shifts, tensors[1], width * sizeof(float));
    to->next = (int8_t *)(shifts + width);
    return (mg_norm){gains, shifts};
}

static void pack_block(packer *to, const mg_shape *shape, const void *const *layer,
                       bool is_attention, mg_block *block) {
    const size_t width = shape->width, inner = is_attention ? width : shape->inner;
    const size_t firsts = is_attention ? 3 : 1; /* query, key and value become one matrix */
    const range all = {0, width};
    block->is_attention = is_attention;
    for (size_t part = 0; part < MG_PARTS; part++) {
        const range own = {part * inner / MG_PARTS, inner / MG_PARTS};
        block->first[part] = (mg_matrix){to->next, width, firsts * own.count};
        for (size_t i = 0; i < firsts; i++)
            pack(to, layer + (is_attention ? QUERY : UP) + 3 * i, inner, all, own, true);
        block->second[part] = (mg_matrix){to->next, own.count, width};
        pack(to, layer + (is_attention ? OUTPUT : DOWN), width, own, all, part == 0);
    }
    block->norm = pack_norm(to, layer + (is_attention ? ATTENTION_NORM : FEED_NORM), width);
}

static size_t packed_bytes(const mg_shape *shape) {
    const size_t width = shape->width, norm = 2 * width * sizeof(float);
    const size_t firsts = mg_panel_bytes(width, 3 * width + shape->inner);
    const size_t seconds = MG_PARTS * (mg_panel_bytes(width / MG_PARTS, width) +
                                       mg_panel_bytes(shape->inner / MG_PARTS, width));
    return norm + shape->layers * (firsts + seconds + 2 * norm);
}

/* Every text reads all the weights once, so with small pages it would miss the TLB on each. */
static int8_t *map_huge_pages(mg_model *model, size_t bytes) {
    model->memory_bytes = bytes + HUGE_PAGE;
    model->memory = mmap(NULL, model->memory_bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (model->memory == MAP_FAILED) return NULL;
    int8_t *start = (int8_t *)model->memory + -(uintptr_t)model->memory % HUGE_PAGE;
#ifdef MADV_HUGEPAGE
    madvise(start, bytes, MADV_HUGEPAGE); /* only a hint */
#endif
    return start;
}

mg_model *mg_model_new(const mg_shape *shape, const void *const *tensors,
                       const mg_encoder_kernel *kernel) {
    mg_model *model = malloc(sizeof *model);
    packer to = {kernel, model ? map_huge_pages(model, packed_bytes(shape)) : NULL, false};
    if (!to.next) {
        free(model);
        errno = ENOMEM;
        return NULL;
    }
    model->shape = *shape;
    model->kernel = kernel;
    model->tokens = tensors[TOKENS];
    model->positions = tensors[POSITIONS];
    model->norm = pack_norm(&to, tensors + FIRST_NORM, shape->width);
    for (size_t i = 0; i < 2 * shape->layers; i++)
        pack_block(&to, shape, tensors + LAYERS + i / 2 * PER_LAYER, i % 2 == 0, &model->blocks[i]);
    if (to.has_large_weight) {
        mg_model_free(model);
        errno = ERANGE;
        return NULL;
    }
    return model;
}

void mg_model_free(mg_model *model) {
    if (model) munmap(model->memory, model->memory_bytes);
    free(model);
}
