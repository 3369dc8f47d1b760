#include "schedule/cpu/partition.h"

#include "schedule/cpu/policy.h"

static void lay_out_rows(Layout *l) {
    const Workload *work = l->work;
    int64_t threads_a_row = divide_up(l->target->threads, work->outer);
    int64_t split_length = cut_into_units(l, work->along, COARSE * grain_of(l->kernel), threads_a_row);
    int64_t splits = l->geometry->common.units;
    int64_t counting_tasks = splits > 1 ? work->outer * splits : 0;
    add_launch(l, counting_tasks);
    add_launch(l, work->outer * splits);
    give_arguments(l, &(CpuPartitionArguments){.splits = splits,
                                               .split_length = split_length,
                                               .starts_a_row = work->bins,
                                               .first_start = (int64_t)l->kernel->kernel->partition.pass * RADIX});
    l->geometry->scratch_bytes = (size_t)counting_tasks * RADIX * sizeof(uint64_t);
}

const FormRules CPU_PARTITION = {
    .patterns = ONLY(PATTERN_PARTITION),
    .vary = vary_nothing,
    .lay_out = lay_out_rows,
    .own_words = OWN_WORDS(CpuPartitionArguments),
    .zeroes_scratch = true,
};
