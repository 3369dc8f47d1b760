#include "schedule/gpu/crew.h"

#include "scalar/access.h"
#include "scalar/passes.h"
#include "schedule/gpu/homes.h"
#include "schedule/gpu/members.h"

// What a member waits for, however little it computes. In microseconds on an H100; tools/bench/fit_loops.py measures
// them again.
typedef struct {
    double map_us;     // its loads, if all are at the position, and so need no barrier
    double stencil_us; // a barrier, and loads from anywhere
    double fold_us;    // of everything
    double lines_us;   // a fold of rows or columns
    double scan_us;    // or any other verb
} Waits;

static const Waits IN_BLOCK = {0.03, 0.09, 0.26, 0.42, 0.42};
static const Waits IN_BLOCK_OFF_CHIP = {0.15, 0.3, 0.95, 2.0, 2.0};
static const Waits IN_CLUSTER = {0.06, 0.25, 0.58, 0.6, 0.85};
static const Waits IN_CLUSTER_OFF_CHIP = {0.25, 0.8, 1.3, 2.6, 2.6};
static const Waits IN_GRID = {0.3, 1.3, 1.8, 3.1, 3.6};
// For stores to reach other blocks of a cluster.
static const double FAR_STORES_US = 0.45;
// For each further tile that a block takes of a scan, a scatter or a sort.
static const double TILE_US = 0.8;
// In a cycle, from one block's shared memory to the others.
static const double SERVED_BYTES = 60;
// Operations of the scalar IR that a multiprocessor gets through in a cycle, with its arrays on the chip and off it.
static const double RATE_ON_CHIP = 128, RATE_OFF_CHIP = 100;

enum {
    LANES = 128,             // of a multiprocessor
    USUAL_THREADS = 512,     // more make a barrier slower, and leave too few registers
    MOST_THREADS = 768,      // which are worth that if each then has only one position
    FEWEST_THREADS = 128,    // a warp for each scheduler
    THREADS_FOR_FOLDS = 256, // each warp adds shuffles to a fold; a sort needs this many

    BLOCKS_THAT_OVERLAP = 2, // of a batch, on one multiprocessor: their waits count once

    TILE = 1024,          // positions, about
    MOST_BY_OWNER = 2048, // positions
    WIDEST_FOLD = 64,     // scalars, in shares
    WIDEST_SCAN = 16,
    MOST_SCANNED_ITEMS = 8, // of a thread
    COSTLIEST_SCAN = 1200,  // machine instructions for all those

    DEALT_LOAD_COST = 10,  // to find the block that holds an element, and to load it from there
    DEVICE_LOAD_COST = 24, // from memory, at the rate of one multiprocessor
    ATOMIC_COST = 400,     // in bins that are few, and so contended
    FFT_LEVEL_COST = 5,    // of an element, each time that the length doubles
    TURNS_OF_A_LOOP = 16,  // in a block; a guess
    PASSES_IF_UNKNOWN = 8, // of an inner loop; likewise
};

int count_actions(Script script, ActionKind kind) {
    int count = 0;
    for (int i = script.first; i < script.end; i++) count += script.plan->actions.items[i].kind == kind;
    return count;
}

bool lies_in_loop(const Plan *plan, int action) {
    for (int s = 0; s < plan->graph.sections.count; s++)
        if (plan->graph.sections.items[s].loops && plan->sections[s].middle < action &&
            action < plan->sections[s].leave)
            return true;
    return false;
}

// --- Kernels

static bool writes_single(const Plan *plan, const Kernel *kernel) {
    EACH (field, kernel->writes)
        if (field_is_single(&plan->graph, *field)) return true;
    return false;
}

// Any other would have to hand its result to all threads through device memory.
static bool keeps_singles_in_registers(const Plan *plan, const Kernel *kernel) {
    return is_single_map(kernel) || is_sweep(kernel) || !writes_single(plan, kernel);
}

// A block holds all its share of a scan at once.
static bool scans_in_shares(const Kernel *kernel, const Number *symbols, Crew crew) {
    const Code *code = &kernel->code;
    if (kernel->axes.end < kernel->domain.rank || kernel_is_rationed(kernel) || code->fold) return false;
    if (code_is_sequential(code) || code_runs_backwards(code)) return false;
    EACH (fold, code->collectives)
        if ((*fold)->tallies || (*fold)->count > WIDEST_SCAN) return false;
    int64_t share = block_share(shape_count(&kernel->domain, 0, kernel->domain.rank, symbols), crew);
    int64_t items = divide_up(share, USUAL_THREADS);
    return items <= 1 || (items <= MOST_SCANNED_ITEMS && items * kernel->cost <= COSTLIEST_SCAN);
}

bool runs_in_shares(const Plan *plan, const Kernel *kernel, const Number *symbols, Crew crew) {
    if (!keeps_singles_in_registers(plan, kernel)) return false;
    if (kernel->pattern == PATTERN_SCAN) return scans_in_shares(kernel, symbols, crew);
    if (kernel->pattern == PATTERN_REDUCE) return kernel->code.fold->count <= WIDEST_FOLD;
    return kernel->pattern == PATTERN_MAP;
}

// Shared memory has no atomics on integers of 64 bits. For another block's, NVIDIA's assembler (13.0) falls back on a
// plain load and store, which lose updates.
static bool has_wide_integer_atomics(const Kernel *kernel) {
    const Fold *fold = kernel->code.fold;
    for (int i = 0; kernel->pattern == PATTERN_SCATTER && i < fold->count; i++)
        if (scalar_is_integer(fold->types[i]) && scalar_bytes(fold->types[i]) == 8) return true;
    return false;
}

const char *obstacle_to_the_chip(Script script, Crew crew) {
    for (int i = script.first; i < script.end; i++) {
        Action action = script.plan->actions.items[i];
        if (action.kind != ACTION_LAUNCH) continue;
        const Kernel *kernel = &script.plan->kernels.items[action.subject];
        if (!keeps_singles_in_registers(script.plan, kernel))
            return "a step hands a single value to all threads through that";
        if (crew_is_cluster(crew) && has_wide_integer_atomics(kernel))
            return "a scatter's bins are too wide for atomics among the blocks";
    }
    return NULL;
}

bool all_run_in_shares(Script script, const Number *symbols, Crew crew) {
    for (int i = script.first; i < script.end; i++) {
        Action action = script.plan->actions.items[i];
        const Kernel *kernel = action.kind == ACTION_LAUNCH ? &script.plan->kernels.items[action.subject] : NULL;
        if (kernel && (kernel->padded || !runs_in_shares(script.plan, kernel, symbols, crew))) return false;
    }
    return true;
}

// Off the chip, only maps and reduces have forms that are as light.
static bool is_tiled(const Plan *plan, const Kernel *kernel, const Number *symbols, Crew crew) {
    if (crew.on_chip) return !runs_in_shares(plan, kernel, symbols, crew);
    return kernel->pattern != PATTERN_MAP && kernel->pattern != PATTERN_REDUCE;
}

int64_t shared_out(const Kernel *kernel, const Workload *work) {
    return folds_lines(kernel) ? work->outer * work->inner : work_positions(work);
}

typedef struct {
    const Inst *offset;
    bool is_only; // and of stores that every position makes
} StoreSearch;

static void note_store(void *context, Inst *inst) {
    StoreSearch *search = context;
    if (inst->op != IR_STORE) return;
    search->is_only &= !inst->home->owner && (!search->offset || search->offset == inst->args[0]);
    search->offset = inst->args[0];
}

bool runs_by_owner(const Plan *plan, const Kernel *kernel, const Number *symbols) {
    if (kernel->pattern != PATTERN_MAP || !kernel->updates || kernel->padded) return false;
    if (shape_count(&kernel->domain, 0, kernel->domain.rank, symbols) > MOST_BY_OWNER) return false;
    const Field *fields = plan->graph.fields.items;
    EACH (field, kernel->writes)
        if (fields[*field].is_history || !shape_equal(&fields[*field].shape, &fields[kernel->writes.items[0]].shape))
            return false;
    StoreSearch search = {.is_only = true};
    ir_walk(kernel->code.body, note_store, &search);
    return search.offset && search.is_only && !writes_single(plan, kernel) && !ir_count(kernel->code.body, IR_LOOP);
}

// The positions that the busiest block has.
static int64_t load_of_block(const Kernel *kernel, const Workload *work, Crew crew) {
    int64_t count = shared_out(kernel, work);
    return MIN(block_share(count, crew), count) * (folds_lines(kernel) ? work->along : 1);
}

// --- Time

typedef struct {
    const Chip *chip;
    Script script;
    const Number *symbols;
    Crew crew;
    bool is_dealt;
    bool knows_offsets; // from before the first pass; see vary_shares
    double operations;
    bool loads_elsewhere; // than at the position
    int crowded_bytes;    // that a position loads from one block of a cluster, as all others do
} Tally;

static bool is_made_by(Script script, int field) {
    for (int i = script.first; i < script.end; i++) {
        Action action = script.plan->actions.items[i];
        if (action.kind == ACTION_LAUNCH && ints_contain(script.plan->kernels.items[action.subject].writes, field))
            return true;
        if (action.kind == ACTION_JOIN)
            EACH (join, script.plan->graph.sections.items[action.subject].joins)
                if (join->field == field) return true;
    }
    return false;
}

static double bytes_of(const Tally *tally, int field) {
    const Field *info = &tally->script.plan->graph.fields.items[field];
    return (double)shape_count(&info->shape, 0, info->shape.rank, tally->symbols) * scalar_bytes(info->type);
}

// An array that is only read stays in device memory if it is large, even for a crew that has the others on the chip.
static bool is_left_off_chip(const Tally *tally, int field) {
    if (crew_is_batch(tally->crew) && is_made_by(tally->script, field)) return false;
    return tally->crew.on_chip && bytes_of(tally, field) > (double)tally->crew.blocks * tally->chip->block_shared;
}

// Such as the pivot's row in an elimination. A small array would be mirrored, and one that is only read be held whole.
static bool loads_shared_row(const Tally *tally, const Inst *load) {
    const Inst *offset = load->args[0];
    if (offset->op != IR_OFFSET || !is_invariant(offset->args[0]) || is_invariant(offset->args[2])) return false;
    return bytes_of(tally, load->index) > MIRROR_BYTES && is_made_by(tally->script, load->index);
}

static void tally_operations(void *context, Inst *inst) {
    Tally *tally = context;
    bool moves = inst->op == IR_LOAD || inst->op == IR_STORE;
    bool is_elsewhere = moves && inst->args[0]->op != IR_POSITION;
    tally->loads_elsewhere |= is_elsewhere && !ir_is_int(inst->args[0], 0);
    bool is_offset = !moves && (inst->type == I64 || inst->type == BOOL);
    if (inst->uniform || (is_offset && tally->knows_offsets)) return;

    double cost = OPS[inst->op].cost;
    if (inst->type == F64) cost *= moves || inst->op == IR_SELECT ? 2 : (double)LANES / tally->chip->doubles_a_cycle;
    if (is_elsewhere && tally->is_dealt && !tally->knows_offsets) cost += DEALT_LOAD_COST;
    if (inst->op == IR_LOAD && is_left_off_chip(tally, inst->index)) cost += DEVICE_LOAD_COST;
    if (inst->op == IR_LOAD && tally->is_dealt && loads_shared_row(tally, inst))
        tally->crowded_bytes += scalar_bytes(inst->type);
    bool is_in_loop = false;
    for (const Inst *owner = inst->home->owner; owner; owner = owner->home->owner) is_in_loop |= owner->op == IR_LOOP;
    tally->operations += is_in_loop ? cost * TURNS_OF_A_LOOP : cost;
}

static void tally_kernel(Tally *tally, const Kernel *kernel) {
    ir_walk(kernel->code.body, tally_operations, tally);
    tally->knows_offsets = false;
    if (kernel->code.fold) ir_walk(kernel->code.fold->combine, tally_operations, tally);
    EACH (fold, kernel->code.collectives) ir_walk((*fold)->combine, tally_operations, tally);
    if (kernel->pattern == PATTERN_SCATTER) tally->operations += ATOMIC_COST;
}

static double waiting_us(Crew crew, const Kernel *kernel, bool loads_elsewhere) {
    Waits waits = crew_is_grid(crew)      ? IN_GRID
                  : crew_is_cluster(crew) ? (crew.on_chip ? IN_CLUSTER : IN_CLUSTER_OFF_CHIP)
                                          : (crew.on_chip ? IN_BLOCK : IN_BLOCK_OFF_CHIP);
    if (kernel->pattern == PATTERN_MAP) return loads_elsewhere || kernel->updates ? waits.stencil_us : waits.map_us;
    if (kernel->pattern != PATTERN_REDUCE) return waits.scan_us;
    return is_sweep(kernel) ? waits.fold_us : waits.lines_us;
}

static double member_us(const Target *target, Script script, const Kernel *kernel, const Number *symbols, Crew crew,
                        bool is_repeated) {
    if (is_single_map(kernel) && !kernel->updates) return 0; // the same for every crew, and little
    const Plan *plan = script.plan;
    bool has_tiles = is_tiled(plan, kernel, symbols, crew);
    Workload work = measure_work(plan, kernel, symbols);
    int blocks = crew_is_grid(crew) ? target->chip.multiprocessors : crew.blocks;
    int64_t positions = work_positions(&work);
    int64_t load = MIN(positions, MAX(divide_up(positions, blocks), USUAL_THREADS));
    if (crew.on_chip && !has_tiles) load = load_of_block(kernel, &work, crew);
    int64_t turns = crew_is_batch(crew) ? divide_up(crew_blocks(crew), target->chip.multiprocessors) : 1;

    bool has_no_loop = crew.on_chip && is_sweep(kernel) && load <= USUAL_ITEMS * USUAL_THREADS;
    Tally tally = {&target->chip,
                   script,
                   symbols,
                   crew,
                   .is_dealt = crew.on_chip && crew_is_cluster(crew),
                   .knows_offsets = is_repeated && has_no_loop && !kernel->padded};
    tally_kernel(&tally, kernel);
    if (kernel->pattern == PATTERN_FFT) {
        load = MAX(load, work.along);
        tally.operations += FFT_LEVEL_COST * log2_up(work.along) * ir_count(kernel->code.body, IR_COLLECTIVE);
    }
    // A form with tiles stores anywhere, and so needs the full barrier of a cluster.
    Crew waits_as = {crew.blocks, .on_chip = crew.on_chip && !(has_tiles && tally.is_dealt)};
    double us = waiting_us(waits_as, kernel, tally.loads_elsewhere);
    bool stores_anywhere = kernel->padded || (kernel->updates && !runs_by_owner(plan, kernel, symbols));
    if (tally.is_dealt && stores_anywhere) us += FAR_STORES_US;
    if (has_tiles) us += TILE_US * (double)(divide_up(MAX(load, 1), TILE) - 1);
    double cycles = (double)(turns * load) * tally.operations / (crew.on_chip ? RATE_ON_CHIP : RATE_OFF_CHIP);
    double real_share = kernel->padded ? 0.5 : 1; // on average
    cycles += real_share * (double)positions * tally.crowded_bytes / SERVED_BYTES;
    return us * (double)divide_up(turns, BLOCKS_THAT_OVERLAP) + cycles / target->chip.megahertz;
}

int64_t known_passes(const Plan *plan, int section, const Number *symbols) {
    const Section *loop = &plan->graph.sections.items[section];
    bool is_known = loop->passes.symbol == NO_SYMBOL || !plan->graph.symbols.items[loop->passes.symbol].awaits.count;
    return is_known && loop->stop == NO_SYMBOL ? dim_value(loop->passes, symbols) : -1;
}

// Both arms of a branch count.
static double actions_us(const Target *target, Script script, const Number *symbols, Crew crew, bool is_repeated) {
    const Plan *plan = script.plan;
    double us = 0;
    for (int i = script.first; i < script.end; i++) {
        Action action = plan->actions.items[i];
        if (action.kind == ACTION_LAUNCH)
            us += member_us(target, script, &plan->kernels.items[action.subject], symbols, crew, is_repeated);
        if (action.kind != ACTION_ENTER || !plan->graph.sections.items[action.subject].loops) continue;
        int64_t passes = known_passes(plan, action.subject, symbols);
        double pass_us = actions_us(target, script_of_loop(plan, action.subject), symbols, crew, is_repeated);
        us += pass_us * (double)(passes < 0 ? PASSES_IF_UNKNOWN : MAX(passes, 1));
        i = plan->sections[action.subject].leave;
    }
    return us;
}

double crew_us(const Target *target, Script script, const Number *symbols, Crew crew) {
    return actions_us(target, script, symbols, crew, !is_stretch(script) && !has_many_members(script));
}

// --- Threads

int crew_threads(Script script, const Number *symbols, Crew crew) {
    if (crew_is_grid(crew)) return USUAL_THREADS;
    int64_t load = 0;
    bool only_maps = crew.on_chip;
    bool has_tiles = false;
    for (int i = script.first; i < script.end; i++) {
        Action action = script.plan->actions.items[i];
        if (action.kind != ACTION_LAUNCH) continue;
        const Kernel *kernel = &script.plan->kernels.items[action.subject];
        Workload work = measure_work(script.plan, kernel, symbols);
        load = MAX(load, load_of_block(kernel, &work, crew));
        only_maps &= kernel->pattern == PATTERN_MAP;
        has_tiles |= is_tiled(script.plan, kernel, symbols, crew);
    }
    if (only_maps && load <= MOST_THREADS) return (int)round_up(MAX(load, 1), FEWEST_THREADS);
    bool has_few_items = crew.on_chip && !only_maps && !has_tiles && load <= MOST_THREADS;
    int fewest = has_tiles ? THREADS_FOR_FOLDS : FEWEST_THREADS;
    return (int)clamp(power_of_two_up(load), fewest, has_few_items ? THREADS_FOR_FOLDS : USUAL_THREADS);
}
