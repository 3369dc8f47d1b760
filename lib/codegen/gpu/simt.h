// What GPU schedules may ask of the machine. It has two lowerings: to NVPTX, and to calls into a simulator that runs
// the same schedules on the host, a fiber for each thread.
#pragma once

#include "codegen/emit.h"

typedef enum { SHUFFLE_FROM, SHUFFLE_UP, SHUFFLE_DOWN } Shuffle;

// These are all i32.
Val simt_thread(Emitter *e);
Val simt_block(Emitter *e);
Val simt_grid(Emitter *e);
Val simt_lane(Emitter *e);
Val simt_warp(Emitter *e);

void simt_barrier(Emitter *e);
// Every lane of the warp has to reach these together. A shuffle's lane or distance has to be below 32, since a GPU
// reads only five bits of it. A distance that leads out of the warp gives the lane's own value.
void simt_warp_barrier(Emitter *e);
Val simt_shuffle(Emitter *e, Shuffle mode, Val value, Val lane);
Val simt_ballot(Emitter *e, Val condition);
// Whether a condition holds in all lanes that happen to be here, for a choice that is right either way.
Val simt_all_together(Emitter *e, Val condition);
// The lanes whose `word` has the same value as this lane's in one bit.
Val simt_agreeing(Emitter *e, Val word, int bit_mask);
Val simt_and_of_three(Emitter *e, Val a, Val b, Val c); // of 32 bits

// New shared memory, aligned for any type.
Val simt_shared(Emitter *e, int bytes, const char *name);
// Between these, each schedule takes its shared memory from the start of the same.
void simt_begin_overlay(Emitter *e);
void simt_end_overlay(Emitter *e, const char *name);
// The shared memory whose size the launch gives.
Val simt_dynamic_shared(Emitter *e);

// Orders this thread's accesses to device memory, as other blocks see them.
void simt_fence(Emitter *e);
// For a word that other blocks write or read meanwhile.
Val simt_observe(Emitter *e, LLVMTypeRef type, Val address);
void simt_publish(Emitter *e, Val value, Val address);
// On a 64-bit word. Whoever sees the sum also sees what the adder's block wrote before its last barrier.
void simt_release_add(Emitter *e, Val address, Val value);
Val simt_acquire(Emitter *e, Val address);
// In each round of a loop that waits for another block.
void simt_pause(Emitter *e);
// Starts to bring a multiple of 16 bytes into the L2 cache, on chips that can do so in one instruction.
void simt_prefetch(Emitter *e, Val address, int bytes);
