// A step's `where`, as a branch around the rest of its body.
#include "graph/folding.h"

Filter filter_open(Step *step) {
    Filter filter = {.holds = blocks_given(&step->where) ? lower_where(step) : ir_bool(step->b, true)};
    filter.scope = ir_open_scope(step->b);
    filter.test = ir_open_if(step->b, filter.holds);
    return filter;
}

Inst **filter_close(Step *step, Filter filter, Inst *const *values, Inst *const *others, int count) {
    ir_jump(step->b, filter.scope, values, count);
    ir_close(step->b, filter.test);
    ir_jump(step->b, filter.scope, others, count);
    ir_close(step->b, filter.scope);
    return filter.scope->phis.items;
}
