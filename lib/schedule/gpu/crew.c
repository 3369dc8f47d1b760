#include "schedule/gpu/crew.h"

#include "scalar/passes.h"

// What a member waits for, however little it computes. In microseconds on an H100; tools/bench/fit_loops.py measures
// them again.
typedef struct {
    double step_us; // its loads, and a barrier
    double fold_us; // more, if it folds
} Waits;

static const Waits IN_BLOCK = {0.10, 0.25};
static const Waits IN_BLOCK_OFF_CHIP = {0.25, 0.6};
static const Waits IN_CLUSTER = {0.28, 0.45};
static const Waits IN_CLUSTER_OFF_CHIP = {0.9, 0.7};
static const Waits IN_GRID = {1.5, 0.9};
// For stores to reach other blocks of a cluster.
static const double FAR_STORES_US = 0.45;
// For each tile that a block takes of a scan, a scatter or a sort.
static const double TILE_US = 0.8;
// Operations of the scalar IR that a multiprocessor gets through in a cycle, with its arrays on the chip and off it.
static const double RATE_ON_CHIP = 128, RATE_OFF_CHIP = 80;

enum {
    LANES = 128,            // of a multiprocessor
    USUAL_THREADS = 512,    // more make a barrier slower, and leave too few registers
    MOST_THREADS = 768,     // which are worth that if each then has only one position
    FEWEST_THREADS = 128,   // a warp for each scheduler
    FEWEST_FOR_TILES = 256, // as a sort needs
    TILE = 1024,            // positions, about
    MOST_BY_OWNER = 2048,   // positions
    WIDEST_FOLD = 64,       // scalars, in shares
    WIDEST_SCAN = 16,
    MOST_SCANNED_ITEMS = 8, // of a thread
    COSTLIEST_SCAN = 1200,  // machine instructions for all those
    TURNS_OF_A_LOOP = 16,   // in a block; a guess
    PASSES_IF_UNKNOWN = 8,  // of an inner loop; likewise
};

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
static bool scans_in_shares(const Kernel *kernel, const Number *symbols, int blocks) {
    const Code *code = &kernel->code;
    if (kernel->axes.end < kernel->domain.rank || kernel_is_rationed(kernel) || code->fold) return false;
    if (code_is_sequential(code) || code_runs_backwards(code)) return false;
    EACH (fold, code->collectives)
        if ((*fold)->tallies || (*fold)->count > WIDEST_SCAN) return false;
    int64_t items = divide_up(shape_count(&kernel->domain, 0, kernel->domain.rank, symbols), blocks * USUAL_THREADS);
    return items <= 1 || (items <= MOST_SCANNED_ITEMS && items * kernel->cost <= COSTLIEST_SCAN);
}

bool runs_in_shares(const Plan *plan, const Kernel *kernel, const Number *symbols, int blocks) {
    if (!keeps_singles_in_registers(plan, kernel)) return false;
    if (kernel->pattern == PATTERN_SCAN) return scans_in_shares(kernel, symbols, blocks);
    if (kernel->pattern == PATTERN_REDUCE) return kernel->code.fold->count <= WIDEST_FOLD;
    return kernel->pattern == PATTERN_MAP;
}

bool can_run_on_chip(Script script, const Number *symbols, Crew crew) {
    for (int i = script.first; i < script.end; i++) {
        Action action = script.plan->actions.items[i];
        if (action.kind != ACTION_LAUNCH) continue;
        const Kernel *kernel = &script.plan->kernels.items[action.subject];
        if (!keeps_singles_in_registers(script.plan, kernel)) return false;
        if (crew_is_cluster(crew) && !runs_in_shares(script.plan, kernel, symbols, crew.blocks)) return false;
    }
    return true;
}

// Off the chip, only maps and reduces have forms that are as light.
static bool is_tiled(const Plan *plan, const Kernel *kernel, const Number *symbols, Crew crew) {
    if (crew.on_chip) return !runs_in_shares(plan, kernel, symbols, crew.blocks);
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
static int64_t load_of_block(const Kernel *kernel, const Workload *work, int blocks) {
    return divide_up(shared_out(kernel, work), blocks) * (folds_lines(kernel) ? work->along : 1);
}

// --- Time

typedef struct {
    const Chip *chip;
    double operations;
} Tally;

static void tally_operations(void *context, Inst *inst) {
    Tally *tally = context;
    if (inst->uniform) return;
    double cost = OPS[inst->op].cost;
    bool computes = inst->op != IR_LOAD && inst->op != IR_SELECT;
    if (inst->type == F64) cost *= computes ? (double)LANES / tally->chip->doubles_a_cycle : 2;
    bool is_in_loop = false;
    for (const Inst *owner = inst->home->owner; owner; owner = owner->home->owner) is_in_loop |= owner->op == IR_LOOP;
    tally->operations += is_in_loop ? cost * TURNS_OF_A_LOOP : cost;
}

static double operations_of(const Chip *chip, const Kernel *kernel) {
    Tally tally = {chip, 0};
    ir_walk(kernel->code.body, tally_operations, &tally);
    if (kernel->code.fold) ir_walk(kernel->code.fold->combine, tally_operations, &tally);
    EACH (fold, kernel->code.collectives) ir_walk((*fold)->combine, tally_operations, &tally);
    return tally.operations;
}

static Waits waits_of(Crew crew) {
    if (crew_is_grid(crew)) return IN_GRID;
    if (crew_is_cluster(crew)) return crew.on_chip ? IN_CLUSTER : IN_CLUSTER_OFF_CHIP;
    return crew.on_chip ? IN_BLOCK : IN_BLOCK_OFF_CHIP;
}

static double member_us(const Target *target, const Plan *plan, const Kernel *kernel, const Number *symbols,
                        Crew crew) {
    bool is_dealt = crew.on_chip && crew_is_cluster(crew);
    bool has_tiles = is_tiled(plan, kernel, symbols, crew);
    if (is_single_map(kernel) && !kernel->updates) return 0; // the same for every crew, and little

    Waits waits = waits_of(crew);
    double us = waits.step_us + (kernel->pattern == PATTERN_MAP ? 0 : waits.fold_us);
    bool stores_anywhere = kernel->padded || (kernel->updates && !runs_by_owner(plan, kernel, symbols));
    if (is_dealt && stores_anywhere) us += FAR_STORES_US;

    Workload work = measure_work(plan, kernel, symbols);
    int blocks = crew_is_grid(crew) ? target->chip.multiprocessors : crew.blocks;
    int64_t positions = work_positions(&work);
    int64_t load = MIN(positions, MAX(divide_up(positions, blocks), USUAL_THREADS));
    if (crew.on_chip && !has_tiles) load = load_of_block(kernel, &work, blocks);
    if (has_tiles) us += TILE_US * (double)divide_up(load, TILE);
    double cycles = (double)load * operations_of(&target->chip, kernel) / (crew.on_chip ? RATE_ON_CHIP : RATE_OFF_CHIP);
    return us + cycles / target->chip.megahertz;
}

int64_t known_passes(const Plan *plan, int section, const Number *symbols) {
    const Section *loop = &plan->graph.sections.items[section];
    bool is_known = loop->passes.symbol == NO_SYMBOL || !plan->graph.symbols.items[loop->passes.symbol].awaits.count;
    return is_known && loop->stop == NO_SYMBOL ? dim_value(loop->passes, symbols) : -1;
}

// Both arms of a branch count.
double crew_us(const Target *target, Script script, const Number *symbols, Crew crew) {
    const Plan *plan = script.plan;
    double us = 0;
    for (int i = script.first; i < script.end; i++) {
        Action action = plan->actions.items[i];
        if (action.kind == ACTION_LAUNCH)
            us += member_us(target, plan, &plan->kernels.items[action.subject], symbols, crew);
        if (action.kind != ACTION_ENTER || !plan->graph.sections.items[action.subject].loops) continue;
        int64_t passes = known_passes(plan, action.subject, symbols);
        double pass_us = crew_us(target, script_of_loop(plan, action.subject), symbols, crew);
        us += pass_us * (double)(passes < 0 ? PASSES_IF_UNKNOWN : MAX(passes, 1));
        i = plan->sections[action.subject].leave;
    }
    return us;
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
        load = MAX(load, load_of_block(kernel, &work, crew.blocks));
        only_maps &= kernel->pattern == PATTERN_MAP;
        has_tiles |= is_tiled(script.plan, kernel, symbols, crew);
    }
    if (only_maps && load <= MOST_THREADS) return (int)round_up(MAX(load, 1), FEWEST_THREADS);
    return (int)clamp(power_of_two_up(load), has_tiles ? FEWEST_FOR_TILES : FEWEST_THREADS, USUAL_THREADS);
}
