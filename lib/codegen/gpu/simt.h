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
Val is_first_of_grid(Emitter *e); // of threads; an i1

// Waits for the stores of the kernel before. A kernel that starts early touches memory only within this branch.
Branch simt_begin_turn(Emitter *e);

void simt_barrier(Emitter *e);
// For a grid that is one cluster. Unless it `is_full`, all that it orders are accesses to shared memory, and of stores
// only those to the block's own.
void simt_cluster_barrier(Emitter *e, bool is_full);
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
LLVMTypeRef simt_shared_pointer(const Emitter *e);
// The same place in the shared memory of another block of the cluster, or of this one.
Val simt_in_block(Emitter *e, Val shared, Val block);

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
// Starts to bring a multiple of 16 bytes of device memory into the L2 cache, on chips that can do so in one
// instruction.
void simt_prefetch(Emitter *e, Val address, int bytes);
// The same for the line of the cache that holds one address, on any chip.
void simt_prefetch_line(Emitter *e, Val address);

// --- Matrix products
//
// Every lane of the warp has to reach these three together. Fragments lie as PTX has them. With g = lane / 4 and
// t = lane % 4, a lane's sums are those of rows g and g + 8, each in columns 2 t and 2 t + 1, of a product of 16 by 8.

// Adds 4 terms to each sum: `a` is column t of rows g and g + 8, and `b` row t of column g. From sm_80 on.
void simt_multiply_doubles(Emitter *e, const Val a[2], Val b, Val sums[4]);
// Adds 16 terms to each f32 sum. An operand is an i32 with two neighbours along the terms, of F16, or from sm_80 on of
// BF16: `a` is rows g and g + 8 at terms 2 t and then at 2 t + 8, and `b` column g at those terms.
void simt_multiply_halves(Emitter *e, Scalar type, const Val a[4], const Val b[2], Val sums[4]);
// Four matrices of 8 by 8 half floats. Lane 8 m + r gives the aligned address, in shared memory, of row r of matrix m.
// Of each matrix a lane gets elements 2 t and 2 t + 1 of row g, or if `transposed` of column g.
void simt_load_matrices(Emitter *e, Val row_address, bool transposed, Val words[4]);

// Starts to copy 4, 8 or 16 aligned bytes from device memory; or zeros, reading nothing, unless `present`, which may be
// NULL. Until this thread has awaited it, the target holds nothing. Before sm_80 it is done at once.
void simt_copy_async(Emitter *e, Val to_shared, Val from, int bytes, Val present);
// Makes a group of this thread's copies since the last.
void simt_commit_copies(Emitter *e);
// Waits for all of this thread's groups but the latest few. Other threads see them only after a barrier.
void simt_await_copies(Emitter *e, int groups_left);
