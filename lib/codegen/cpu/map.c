#include "codegen/cpu/schedules.h"
#include "codegen/cpu/sweep.h"

void cpu_map(Emitter *e) {
    sweep(e, task_positions(e), (Visitor){.visit = run_item, .repeatable = true});
}
