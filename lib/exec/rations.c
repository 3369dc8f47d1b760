// Launching a select whose room is rationed. The first launch of a run has none, and only counts.
#include "exec/executor.h"

enum { MARGIN_PART = 32 }; // so that a count which wavers from run to run seldom costs a second launch

static void launch_with_room(Run *run, Choice *choice, Ration *ration) {
    const Kernel *kernel = choice->wanted.version->specialized->kernel;
    const Field *fields = run->code->plan->graph.fields.items;
    EACH (field, kernel->writes) {
        if (!plan_rations(run->code->plan, *field)) continue;
        run_drop_field(run, *field); // nothing is in flight that uses it
        run->fields[*field] =
            allocate_like(run, *field, (size_t)ration->room * (size_t)scalar_bytes(fields[*field].type));
    }
    choice->work.room = ration->room;
    launch_choice(run, choice);
    must(run,
         run->device->backend->download(run->device, &run->stream, &ration->count,
                                        run->fields[kernel->scan.count]->data, sizeof ration->count, run->arena.error));
    if (run->may_have_faulted) must(run, run_settle(run, run->arena.error));
}

void launch_rationed(Run *run, Choice *choice) {
    const Kernel *kernel = choice->wanted.version->specialized->kernel;
    Ration *ration = &run->rations[kernel - run->code->plan->kernels.items];
    int64_t most = work_positions(&choice->work);
    ration->room = MIN(ration->room, most);
    for (bool fitted = false; !fitted;) {
        launch_with_room(run, choice, ration);
        fitted = ration->count <= ration->room;
        if (!fitted || ration->count < ration->room / 2)
            ration->room = MIN(ration->count + ration->count / MARGIN_PART, most);
    }
}

// A kernel that was skipped has kept its count, as it has its result.
bool rationed_count(const Run *run, int field, int64_t *count) {
    const Plan *plan = run->code->plan;
    for (int k = 0; k < plan->kernels.count; k++) {
        const Kernel *kernel = &plan->kernels.items[k];
        if (!kernel_is_rationed(kernel) || kernel->scan.count != field) continue;
        *count = run->rations[k].count;
        return true;
    }
    return false;
}
