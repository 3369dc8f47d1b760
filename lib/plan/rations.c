// A select could keep all of its domain, but mostly keeps far less. So a large one gets only the room that it last
// needed, drops what does not fit, and runs again if its count shows that there was any.
#include "plan/planner.h"

enum { FEWEST_RATIONED = 1 << 24 }; // elements; fewer are not worth a second launch

// The one select of a kernel that runs once, or NULL.
static const Node *lone_select(const Planner *p, const Kernel *kernel) {
    const Node *select = NULL;
    EACH (field, kernel->writes) {
        const Node *node = producer(p, *field);
        if (!node_selects(node)) continue;
        if ((select && select != node) || producer_info(p, *field)->section != NO_SECTION) return NULL;
        select = node;
    }
    return select;
}

void ration_selects(Planner *p) {
    if (!p->options.on_gpu || p->options.inputs_expire) return;
    EACH (kernel, p->plan->kernels) {
        const Node *select = lone_select(p, kernel);
        if (!select || !premise_of_count(p, &select->domain, FEWEST_RATIONED, MAX_ELEMENTS)) continue;
        int count = select->first_field + select->field_count - 1;
        if (!ints_contain(kernel->writes, count)) continue;
        kernel->scan.is_rationed = true;
        kernel->scan.count = count;
        for (int field = select->first_field; field < count; field++) PUSH(p->arena, p->plan->rationed, field);
    }
}
