#include "codegen/gpu/schedules.h"
#include "codegen/gpu/team.h"

void gpu_map(Emitter *e) {
    walk_tiles(e, NULL, NULL);
}
