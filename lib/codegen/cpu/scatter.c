// Scatters, and the passes of a radix sort.
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/sweep.h"

// A core prefetches within a page, so each task keeps its bins that far from the next one's.
static Val padded_bins(Emitter *e) {
    return bit_and(e, add_int(e, slot(e, SLOT_BINS), BINS_APART - 1), index_of(e, -BINS_APART));
}

static Table private_bins(Emitter *e) {
    return (Table){e->code->fold, slot(e, SLOT_SCRATCH), mul(e, padded_bins(e), slot(e, SLOT_UNITS)), false};
}

static void scatter_item(Emitter *e, UNUSED void *context, Item *item, UNUSED Val lane) {
    const Fold *fold = e->code->fold;
    item_run(item);
    const Val *results = item_results(item);
    for (const Val *update = results; update < results + item->function->results.count; update += 1 + fold->count) {
        Branch real = begin_if(e, bit_not(e, is_int(e, update[0], -1)), "has_bin");
        if (e->variant.form == FORM_PRIVATE_BINS)
            lanes_add(e, private_bins(e), mul_add(e, e->task, padded_bins(e), update[0]), update + 1);
        for (int i = 0; e->variant.form == FORM_SHARED_BINS && i < fold->count; i++)
            atomic(e, fold->atomics[i], buffer_at(e, e->code->sinks.items[i], update[0]), update[1 + i]);
        end_if(e, real);
    }
}

void cpu_scatter_atomically(Emitter *e) {
    sweep(e, task_positions(e), (Visitor){.visit = scatter_item});
}

void cpu_scatter_privately(Emitter *e) {
    Branch scattering = begin_phase(e, 0);
    sweep(e, task_positions(e), (Visitor){.visit = scatter_item});
    begin_else(e, &scattering);
    Loop bin = begin_count(e, index_of(e, 0), slot(e, SLOT_BINS), "bin");
    const Val *total = fold_table(e, private_bins(e), bin.index, padded_bins(e), slot(e, SLOT_UNITS));
    for (int i = 0; i < e->code->fold->count; i++) store_elements(e, e->code->sinks.items[i], bin.index, 1, &total[i]);
    end_rolled_loop(e, bin);
    end_if(e, scattering);
}

// --- Partitions. If a row is split among tasks, a first phase counts the digits of each part.

// Advances the counter of the item's digit, and unless the item is dry moves it to the place that was there.
static void count_item(Emitter *e, void *counters, Item *item, UNUSED Val lane) {
    item_run(item);
    Val *results = item_results(item);
    Val address = element_at(e, e->i64, counters, apply(e, e->code->finish, &results[e->code->key])[0]),
        place = load(e, e->i64, address);
    store(e, add_int(e, place, 1), address);
    for (int i = 0; !item->dry && i < e->code->sinks.count; i++)
        if (e->code->sinks.items[i] >= 0) store_elements(e, e->code->sinks.items[i], place, 1, &results[i]);
}

static Val part_counts(Emitter *e, Val task) {
    return element_at(e, e->i64, slot(e, SLOT_SCRATCH), mul_int(e, task, RADIX));
}

static void find_first_places(Emitter *e, Val row, Val places) {
    Val table = mul_add(e, row, slot(e, SLOT_BINS), mul_int(e, slot(e, SLOT_PASS), RADIX)), start;
    Loop digit = begin_count(e, index_of(e, 0), index_of(e, RADIX), "digit");
    load_elements(e, e->code->starts, add(e, table, digit.index), 1, &start);
    Var place = var_new(e, start, "place");
    Loop earlier = begin_count(e, mul(e, row, slot(e, SLOT_SPLITS)), e->task, "earlier");
    set(e, place,
        add(e, get(e, place), load(e, e->i64, element_at(e, e->i64, part_counts(e, earlier.index), digit.index))));
    end_rolled_loop(e, earlier);
    store(e, get(e, place), element_at(e, e->i64, places, digit.index));
    end_rolled_loop(e, digit);
}

void cpu_partition(Emitter *e) {
    Val splits = slot(e, SLOT_SPLITS), along = slot(e, SLOT_ALONG), row = quotient(e, e->task, splits),
        start = mul(e, row, along);
    Interval positions =
        interval_part(e, (Interval){start, add(e, start, along)}, modulo(e, e->task, splits), slot(e, SLOT_SPAN));
    Branch counting = begin_phase(e, 0);
    sweep(e, positions, (Visitor){count_item, part_counts(e, e->task), .dry = true});
    begin_else(e, &counting);
    Val places = stack_array(e, e->i64, RADIX, "places");
    find_first_places(e, row, places);
    sweep(e, positions, (Visitor){count_item, places, .dry = false});
    end_if(e, counting);
}
