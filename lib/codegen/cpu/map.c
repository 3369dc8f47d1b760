// A map: each task takes a run of neighbouring positions, in a loop for LLVM to vectorise or else in lockstep.
#include "codegen/cpu/schedules.h"
#include "codegen/cpu/traverse.h"

#include "schedule/cpu/map.h"

void cpu_map(Emitter *e) {
    Interval positions = task_positions(e, OWN(e, CpuMapArguments, positions_a_task));
    traverse(e, positions, (Visitor){.visit = run_item, .repeatable = true});
}
