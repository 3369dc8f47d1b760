// How the threads of a cooperative kernel wait for each other, and stop together.
#include "codegen/gpu/runner.h"

// A counter in device memory (Xiao and Feng, 2010), of whose low bits a thread keeps track.
static void grid_barrier(Runner *r) {
    Emitter *e = r->e;
    Val all = add(e, get(e, r->arrivals), simt_grid(e));
    set(e, r->arrivals, all);
    simt_barrier(e);
    Branch first = begin_if(e, is_int(e, simt_thread(e), 0), "arrive");
    simt_release_add(e, ADDRESS(e, scratch), int64(e, 1));
    Loop wait = begin_loop(e, "wait");
    Val ahead = sub(e, resize(e, simt_acquire(e, ADDRESS(e, scratch)), e->i32), all);
    leave_unless(e, wait, LLVMBuildICmp(e->builder, LLVMIntSLT, ahead, int32(e, 0), ""));
    end_rolled_loop(e, wait);
    end_if(e, first);
    simt_barrier(e);
}

void crew_barrier(Runner *r, Barrier barrier) {
    if (barrier == BARRIER_NONE) return;
    if (crew_is_grid(r->crew))
        grid_barrier(r);
    else if (crew_is_cluster(r->crew))
        simt_cluster_barrier(r->e, barrier == BARRIER_FULL);
    else
        simt_barrier(r->e);
}

// The run's state may change at any time, so one thread looks for all. It posts the number of the poll and not a flag,
// which a slow thread might take for the answer to the poll before.
void leave_if_stopped(Runner *r) {
    Emitter *e = r->e;
    bool is_alone = crew_is_batch(r->crew);
    Val mailbox = scratch_at(e, add_int(e, is_alone ? simt_block(e) : int32(e, 0), SCRATCH_HEADER));
    Val poll = bit_or(e, get(e, r->passes), int32(e, POLL_PERIOD - 1));
    set(e, r->passes, add(e, poll, int32(e, 1)));
    Branch leader = begin_if(e, is_alone ? is_int(e, simt_thread(e), 0) : is_first_of_grid(e), "poll");
    Branch stopped = begin_if(e, run_is_stopped(e), "stopped");
    simt_publish(e, poll, mailbox);
    end_if(e, stopped);
    end_if(e, leader);
    crew_barrier(r, BARRIER_FULL);
    LLVMBasicBlockRef next = new_block(e, "go_on");
    LLVMBuildCondBr(e->builder, equal(e, simt_observe(e, e->i32, mailbox), poll), r->stop, next);
    go_on_at(e, next);
}
