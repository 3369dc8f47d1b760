#include "schedule/gpu/lines.h"

#include "scalar/passes.h"
#include "schedule/gpu/crew.h"
#include "schedule/gpu/policy.h"

static const Sizes USUAL = {.block = 128, .items = 16};

enum {
    USUAL_STAGE_BYTES = 24 << 10, // one warp of a block steps while others load, so many blocks have to fit
    MOST_STAGE_BYTES = 40 << 10,
    UNROLLED_BODY_COST = 1024,
    REQUEST_BYTES = 128, // that a line had better have in each tile
    FEWEST_STEPS = 4,    // that it does have
    FEWEST_COLUMNS = 8,  // side by side, to fill a sector
    SECTOR_BYTES = 32,
    ASKEW_REQUEST_BYTES = 2 * REQUEST_BYTES,
    BLOCKS_A_MULTIPROCESSOR = 4,
    SHORTEST_LINE = 64,
    MANY_COLUMNS = 32768, // that keep memory busy without any help from other threads

    // A fold that associates:
    WIDEST_FOR_LOOK_BACK = 8,        // bytes an item
    COSTLIEST_FOR_LOOK_BACK = 128,   // machine instructions
    MANY_ROWS = 8192,                // that need not be cut
    FEWEST_UNCUT = 2048,             // rows, if they cannot be
    FEWEST_TO_CUT = 8 * SMALL_COUNT, // positions
};

int line_slots(const Specialized *kernel, Variant variant) {
    int spares = has_inner_axes(kernel) ? 0 : variant.lines;
    return (int)round_up(tile_size(variant) + spares, sizeof(uint64_t));
}

// The collectives take turns in it.
int line_stage_bytes(const Specialized *kernel, Variant variant) {
    int slot_bytes = 0;
    EACH (fold, kernel->code.collectives) slot_bytes = MAX(slot_bytes, fold_bytes(*fold));
    return slot_bytes * line_slots(kernel, variant);
}

bool may_cut_rows(const Specialized *kernel) {
    return !code_is_sequential(&kernel->code) && kernel->code.collectives.count == 1;
}

static bool cuts_rows(const Specialized *kernel, const Workload *work) {
    return may_cut_rows(kernel) && work->outer < MANY_ROWS;
}

// Of a line of whole rows, or of a column.
static int64_t whole_length(const Specialized *kernel, const Workload *work) {
    return has_inner_axes(kernel) ? work->along : work->along * MAX(SHORTEST_LINE / work->along, 1);
}

// --- The variant

// A sector that two tiles share is moved twice, so rows that start inside sectors make longer requests.
static int64_t steps_a_request(const Demand *d) {
    int bytes = MAX(widest_element(d->kernel), 4);
    bool is_askew =
        !has_inner_axes(d->kernel) && !cuts_rows(d->kernel, d->work) && d->work->along % (SECTOR_BYTES / bytes);
    return (is_askew ? ASKEW_REQUEST_BYTES : REQUEST_BYTES) / bytes;
}

// A block of a crew that took a second unit would wait for all the steps of a line again.
static int64_t member_blocks_at_least(const Demand *d) {
    if (!crew_is_grid(d->work->crew)) return d->work->crew.blocks;
    return MIN(divide_up(work_positions(d->work), d->sizes.block), d->target->chip.multiprocessors);
}

// A tile has as many lines as leave each a whole request to memory; but a warp's worth at least, for a costly step.
// Few lines are spread over the GPU, in tiles that are all the longer.
static int lines_in_tile(const Demand *d, Variant variant) {
    int64_t tile = tile_size(variant);
    int64_t most = MIN(MAX(tile / steps_a_request(d), MIN(WARP, tile / FEWEST_STEPS)), variant.block);
    if (cuts_rows(d->kernel, d->work)) return (int)most;
    int64_t lines = divide_up(work_positions(d->work), whole_length(d->kernel, d->work));
    int multiprocessors = d->target->chip.multiprocessors;
    int64_t spread = power_of_two_down(lines / BLOCKS_A_MULTIPROCESSOR / multiprocessors);
    if (d->kernel->member) spread = power_of_two_up(divide_up(lines, member_blocks_at_least(d)));
    int64_t fewest = MIN(power_of_two_up(d->work->inner), FEWEST_COLUMNS);
    return (int)MIN(MAX(spread, fewest), most);
}

// The fold's cost does not limit the items, as it is not written out for each.
static Variant vary(const Demand *d) {
    int affordable = d->kernel->has_loops ? 1 : UNROLLED_BODY_COST / MAX(ir_cost(d->kernel->code.body), 1);
    Demand with_items = *d;
    with_items.sizes.items = (int)power_of_two_down(d->sizes.items ? d->sizes.items : MIN(USUAL.items, affordable));
    Variant variant = tiled_variant(&with_items, 1, USUAL);
    int room = d->sizes.items ? MOST_STAGE_BYTES : USUAL_STAGE_BYTES;
    for (;; variant.depth /= 2) {
        variant.lines = lines_in_tile(d, variant);
        if (variant.depth == 1 || line_stage_bytes(d->kernel, variant) <= room) return variant;
    }
}

// A look-back combines each item many times over, and shuffles all its scalars for each. Here it is combined once.
// And a costly body leaves a look-back so few items a thread that it mostly waits for the tiles before.
static bool beats_look_back(const Demand *d) {
    const Code *code = &d->kernel->code;
    if (has_inner_axes(d->kernel) || scan_tallies(d->kernel)) return false;
    if (code->fold && !code->fold->commutative) return false;
    if (scan_item_bytes(d->kernel) <= WIDEST_FOR_LOOK_BACK)
        return d->kernel->cost > COSTLIEST_FOR_LOOK_BACK && d->work->outer >= MANY_ROWS;
    return cuts_rows(d->kernel, d->work) ? work_positions(d->work) >= FEWEST_TO_CUT : d->work->outer >= FEWEST_UNCUT;
}

static bool suits(const Demand *d) {
    const Workload *work = d->work;
    bool suits_columns = work->inner >= FEWEST_COLUMNS && work->outer * work->inner >= MANY_COLUMNS;
    bool is_wanted = code_is_sequential(&d->kernel->code) ? !suits_columns : beats_look_back(d);
    return is_wanted && work_positions(work) && line_stage_bytes(d->kernel, vary(d)) <= MOST_STAGE_BYTES;
}

// --- The layout

// Rows that are cut make one wave of units, with whole tiles.
static int64_t cut_length(const Layout *l) {
    int64_t steps_a_tile = tile_size(l->variant) / l->variant.lines;
    return round_up(divide_up(work_positions(l->work), l->wave * l->variant.lines), steps_a_tile);
}

static void lay_out_lines(Layout *l) {
    bool cuts = cuts_rows(l->kernel, l->work);
    LineArguments arguments = {.length = cuts ? cut_length(l) : whole_length(l->kernel, l->work)};
    arguments.lines = divide_up(work_positions(l->work), arguments.length);
    arguments.skipped_launches = !cuts;
    int64_t units = divide_up(arguments.lines, l->variant.lines);
    int totalled = cuts ? l->kernel->code.collectives.items[0]->count : 0;
    arguments.line_totals = after_final_parts(&l->kernel->code, units);
    arguments.unit_totals = arguments.line_totals + totalled * arguments.lines;
    give_arguments(l, &arguments);
    l->geometry->common.units = units;
    l->geometry->launches = cuts ? 2 : 1;
    l->geometry->scratch_bytes = (size_t)(arguments.unit_totals + totalled * units) * sizeof(uint64_t);
}

static void estimate(const Specialized *kernel, Variant variant, Resources *resources) {
    resources->static_shared += line_stage_bytes(kernel, variant);
}

const FormRules GPU_LINES = {
    .on_gpu = true,
    .patterns = ONLY(PATTERN_SCAN),
    .suits = suits,
    .vary = vary,
    .lay_out = lay_out_lines,
    .own_words = OWN_WORDS(LineArguments),
    .estimate = estimate,
};
