// Fusion, in two decisions, made for each node in order.
//
// 1. Is a map inlined? It is computed again wherever it is read, unless that would repeat real work or make a kernel
//    too large. Every other node is a root, and its fields are stored if anything outside its kernel reads them.
// 2. Which kernel does a root enter? The earliest that its reads allow and whose pattern agrees, or else a new one.
//
// For a softmax, whose steps are top = max(x), e = exp(x - top), total = sum(e) and y = e / total along rows:
//
//     top      a root      starts kernel 0, as a reduce
//     e        inlined     it is read only at its own position
//     total    a root      reads `top` by row, so it can enter kernel 0 if the rows stay on the chip
//     y        a root      it is an output; it enters likewise, and finds `e` there already
//
// A map's cost shows only once it is known how many kernels inline it. So if a costly one has ended up in several, it
// is made a root and all is done again.
//
// This is greedy producer-consumer and sibling fusion, as in Futhark (Henriksen and Oancea, 2013). Unlike there, a
// cheap producer may be duplicated, and what follows a reduce of rows may join it.
#include "plan/fusion.h"

#include "plan/hazards.h"

enum { PATIENT_ROUNDS = 8 };

static void find_lockstep(Planner *p) {
    for (int n = 0; n < p->graph->nodes.count; n++) {
        const Node *node = &p->graph->nodes.items[n];
        bool is_whole_loop = node->kind == NODE_MAP && node->map.is_whole_loop;
        p->info[n].in_lockstep = is_whole_loop && needs_lockstep(p, &node->domain);
    }
}

static void fuse_in_rounds(Planner *p, const Readers *readers) {
    int rounds = 0;
    do {
        p->groups.count = p->first_open_group = p->epoch = 0;
        for (int n = 0; n < p->graph->nodes.count; n++) {
            NodeInfo *info = &p->info[n];
            NodeKind kind = p->graph->nodes.items[n].kind;
            if (!info->live || kind == NODE_INPUT || kind == NODE_JOIN) continue;
            if (is_mark(&p->graph->nodes.items[n])) {
                p->first_open_group = p->groups.count;
                p->epoch = p->graph->nodes.items[n].mark.epoch;
                continue;
            }
            if (info->chain || kind == NODE_EFFECT) {
                (info->chain ? place_link : place_effect)(p, n);
                continue;
            }
            weigh_node(p, n);
            find_bounds(p, n);
            if (kind == NODE_MAP) info->reason = reason_to_store(p, n, &readers[n]);
            info->inlined = kind == NODE_MAP && !info->reason;
            if (!info->inlined) place_root(p, n);
        }
    } while (store_maps_before_updates(p) || store_shared_maps(p, readers, ++rounds > PATIENT_ROUNDS));
}

// What fusion has had to store tells where a chain of stencils would gain.
void fuse_nodes(Planner *p) {
    find_lockstep(p);
    find_batches(p, false);
    const Readers *readers = count_readers(p);
    fuse_in_rounds(p, readers);
    if (p->options.fuse && p->options.chained_bytes && find_chains(p)) fuse_in_rounds(p, readers);
    find_batches(p, true);
}
