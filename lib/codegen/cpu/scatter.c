// Scatters. With few bins, each task folds into bins of its own with no atomics, and a second launch folds the tasks'.
// With many, tasks seldom meet in one, and go straight to the result by atomics.
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/traverse.h"

#include "codegen/bins.h"
#include "schedule/cpu/scatter.h"

typedef struct {
    void (*add_to_bin)(Emitter *e, Val bin, const Val *operands);
} Scatter;

static void scatter_item(Emitter *e, void *context, Item *item, UNUSED Val lane) {
    const Scatter *scatter = context;
    item_run(item);
    const Val *results = item_results(item);
    for (int i = 0; i < item->function->results.count; i += 1 + e->code->fold->count) {
        Val bin = results[i];
        Branch real = begin_if(e, bit_not(e, is_int(e, bin, -1)), "has_bin");
        scatter->add_to_bin(e, bin, &results[i + 1]);
        end_if(e, real);
    }
}

static void add_atomically(Emitter *e, Val bin, const Val *operands) {
    Val slot = slot_of_bin(e, bin, OWN_WORD(e, CpuAtomicBinArguments, bins, 0));
    for (int i = 0; i < e->code->fold->count; i++) add_to_slot(e, i, slot, operands[i]);
}

void cpu_scatter_atomically(Emitter *e) {
    Interval positions = task_positions(e, OWN(e, CpuAtomicBinArguments, positions_a_task));
    traverse(e, positions, (Visitor){.visit = scatter_item, .context = &(Scatter){add_atomically}});
}

static Table private_bins(Emitter *e) {
    return (Table){e->code->fold, ADDRESS(e, scratch), .count = OWN(e, CpuPrivateBinArguments, cells)};
}

static void add_privately(Emitter *e, Val bin, const Val *operands) {
    Val cell = mul_add(e, e->task, OWN(e, CpuPrivateBinArguments, padded_bins), bin);
    lanes_add(e, private_bins(e), cell, operands);
}

static void merge_private_bins(Emitter *e) {
    Val padded_bins = OWN(e, CpuPrivateBinArguments, padded_bins);
    Loop bin = begin_count(e, index_of(e, 0), OWN(e, CpuPrivateBinArguments, bins), "bin");
    const Val *total = fold_table(e, private_bins(e), bin.index, padded_bins, COMMON(e, units));
    for (int i = 0; i < e->code->fold->count; i++) store_elements(e, e->code->sinks.items[i], bin.index, 1, &total[i]);
    end_rolled_loop(e, bin);
}

void cpu_scatter_privately(Emitter *e) {
    Branch scattering = begin_launch(e, 0);
    Interval positions = task_positions(e, OWN(e, CpuPrivateBinArguments, positions_a_task));
    traverse(e, positions, (Visitor){.visit = scatter_item, .context = &(Scatter){add_privately}});
    begin_else(e, &scattering);
    merge_private_bins(e);
    end_if(e, scattering);
}
