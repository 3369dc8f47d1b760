// One pass of a radix sort, as a counting sort. Where each digit's elements start in a row is known beforehand; see
// plan/sorts.c. If a row is split among tasks, a first launch counts the digits of each split, so that a task's
// elements of one digit can follow those of the tasks before it (Zagha and Blelloch, 1991).
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/traverse.h"

#include "schedule/cpu/partition.h"

// Advances the counter of the item's digit, and unless the item is dry moves it to where that pointed.
static void count_item(Emitter *e, void *counters, Item *item, UNUSED Val lane) {
    item_run(item);
    Val *results = item_results(item);
    Val digit = apply(e, e->code->finish, &results[e->code->key])[0];
    Val counter = element_at(e, e->i64, counters, digit);
    Val destination = load(e, e->i64, counter);
    store(e, add_int(e, destination, 1), counter);
    for (int i = 0; !item->dry && i < e->code->sinks.count; i++)
        if (e->code->sinks.items[i] >= 0) store_elements(e, e->code->sinks.items[i], destination, 1, &results[i]);
}

static Val counts_of_task(Emitter *e, Val task) {
    return scratch_at(e, mul_int(e, task, RADIX));
}

static void find_destinations(Emitter *e, Val row, Val destinations) {
    Val starts_a_row = OWN(e, CpuPartitionArguments, starts_a_row);
    Val first_start = mul_add(e, row, starts_a_row, OWN(e, CpuPartitionArguments, first_start));
    Val first_task = mul(e, row, OWN(e, CpuPartitionArguments, splits));
    Loop digit = begin_count(e, index_of(e, 0), index_of(e, RADIX), "digit");
    Val start;
    load_elements(e, e->code->starts, add(e, first_start, digit.index), 1, &start);
    Var destination = var_new(e, start, "destination");
    Loop earlier = begin_count(e, first_task, e->task, "earlier");
    Val count = load(e, e->i64, element_at(e, e->i64, counts_of_task(e, earlier.index), digit.index));
    set(e, destination, add(e, get(e, destination), count));
    end_rolled_loop(e, earlier);
    store(e, get(e, destination), element_at(e, e->i64, destinations, digit.index));
    end_rolled_loop(e, digit);
}

void cpu_partition(Emitter *e) {
    Val splits = OWN(e, CpuPartitionArguments, splits);
    Val row = quotient(e, e->task, splits);
    Val start = mul(e, row, COMMON(e, along));
    Interval whole_row = {start, add(e, start, COMMON(e, along))};
    Val split_length = OWN(e, CpuPartitionArguments, split_length);
    Interval positions = interval_part(e, whole_row, modulo(e, e->task, splits), split_length);

    Branch counting = begin_launch(e, 0);
    traverse(e, positions, (Visitor){count_item, counts_of_task(e, e->task), .dry = true});
    begin_else(e, &counting);
    Val destinations = stack_array(e, e->i64, RADIX, "destinations");
    find_destinations(e, row, destinations);
    traverse(e, positions, (Visitor){count_item, destinations, .dry = false});
    end_if(e, counting);
}
