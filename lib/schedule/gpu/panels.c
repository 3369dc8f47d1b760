// Where a contraction's panels and bands lie in shared memory. Pitches are padded so that no two lanes that read
// together meet in one bank.
#include "schedule/gpu/contraction.h"

#include "support/basics.h"

enum {
    REGISTER_PADDING = 4, // elements
    BAND_PADDING = 8,
    LEAST_BAND_BYTES = 16 << 10,
    SPARE_FOR_REGISTER_TILES = 60, // registers beside the sums
    SPARE_FOR_MATRIX_UNITS = 96,
};

static const Fold SINGLE_SUMS[MOST_SUMS] = {
    {.count = 1, .types = (Scalar[]){F32}, .identity = (Number[]){{0}}},
    {.count = 2, .types = (Scalar[]){F32, F32}, .identity = (Number[]){{0}, {0}}},
};

Engine engine_of(Variant variant) {
    if (variant.form == FORM_GPU_REGISTER_TILES) return ENGINE_REGISTERS;
    return variant.blocking.in_singles ? ENGINE_HALVES : ENGINE_DOUBLES;
}

static int padding(const Specialized *kernel, Variant variant, Side side, bool is_by_lines) {
    Engine engine = engine_of(variant);
    if (engine == ENGINE_REGISTERS) return MAX(REGISTER_PADDING, variant.blocking.widths[side]);
    int bytes = scalar_bytes(operand_values(kernel, side).items[0]->type);
    bool reads_32_bytes_a_piece = engine == ENGINE_DOUBLES && (!is_by_lines || bytes == sizeof(double));
    return (reads_32_bytes_a_piece ? 2 * VECTOR_BYTES : VECTOR_BYTES) / bytes;
}

// The matrix units take either order, so theirs is that of memory. A register tile reads vectors of lines.
PanelLayout panel_layout(const Specialized *kernel, Variant variant, Side side) {
    int lines = tile_lines(variant.blocking, side);
    int step = variant.blocking.step;
    bool is_by_lines = kernel->runs_along_depth[side] && engine_of(variant) != ENGINE_REGISTERS;
    int pitch = (is_by_lines ? step : lines) + padding(kernel, variant, side, is_by_lines);
    return (PanelLayout){lines, is_by_lines, pitch, .elements = pitch * (is_by_lines ? lines : step)};
}

int offset_in_stage(const Specialized *kernel, Variant variant, Side side, int value) {
    bool comes_first = side == LEFT || variant.blocking.has_left_apart;
    int offset = comes_first ? 0 : offset_in_stage(kernel, variant, LEFT, operand_values(kernel, LEFT).count);
    int64_t elements = panel_layout(kernel, variant, side).elements;
    for (int i = 0; i < value; i++)
        offset += (int)round_up(elements * scalar_bytes(operand_values(kernel, side).items[i]->type), VECTOR_BYTES);
    return offset;
}

int stage_bytes(const Specialized *kernel, Variant variant) {
    return offset_in_stage(kernel, variant, RIGHT, operand_values(kernel, RIGHT).count);
}

const Fold *patch_fold_of(const Specialized *kernel, Variant variant) {
    return variant.blocking.in_singles ? &SINGLE_SUMS[kernel->code.fold->count - 1] : kernel->code.fold;
}

const Fold *tile_fold(const Specialized *kernel, Variant variant) {
    return variant.blocking.has_runs ? kernel->code.fold : patch_fold_of(kernel, variant);
}

static int band_bytes(const Specialized *kernel, Variant variant, BandLayout band) {
    return band.rows * band.pitch * fold_bytes(tile_fold(kernel, variant));
}

// It takes the room of the stages.
BandLayout band_layout(const Specialized *kernel, Variant variant) {
    int room = MAX(variant.blocking.stages * stage_bytes(kernel, variant), LEAST_BAND_BYTES);
    int columns = tile_lines(variant.blocking, RIGHT);
    BandLayout band = {tile_lines(variant.blocking, LEFT), (int)round_up(columns, BAND_PADDING) + BAND_PADDING};
    while (band.rows * columns > variant.block && band.rows > 1 && band_bytes(kernel, variant, band) > room)
        band.rows /= 2;
    return band;
}

int contraction_shared_bytes(const Specialized *kernel, Variant variant) {
    int stages = variant.blocking.stages * stage_bytes(kernel, variant);
    return MAX(stages, band_bytes(kernel, variant, band_layout(kernel, variant)));
}

int contraction_registers(const Specialized *kernel, Variant variant) {
    int words = fold_words(patch_fold_of(kernel, variant));
    int spare = engine_of(variant) == ENGINE_REGISTERS ? SPARE_FOR_REGISTER_TILES : SPARE_FOR_MATRIX_UNITS;
    return results_a_thread(variant) * words + spare;
}
