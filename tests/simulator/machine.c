// Every thread is a fiber, which runs until it has to wait. A few blocks are resident at a time, and take turns in
// a random order, as do the warps within one. Blocks also start in a random order, as no kernel may rely on one.
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { WARP = 32, MAX_BLOCK = 1024, RESIDENT_THREADS = 4096, MAX_RESIDENT = 48, STACK_BYTES = 256 << 10 };

typedef enum { READY, IN_WARP, IN_BARRIER, DONE } State;

// An asynchronous copy that has not landed.
typedef struct {
    void *to;
    unsigned char bytes[16];
    unsigned count, group;
} Copy;

typedef struct {
    void *resume[5]; // for __builtin_longjmp, which unlike swapcontext makes no system call
    State state;
    unsigned thread, meetings;
    struct Block *block;
    bool started;
    Copy *copies; // the oldest first
    unsigned copy_count, copy_room, groups;
} Fiber;

typedef struct Block {
    Fiber *fibers;
    unsigned number, running, in_barrier;
    unsigned in_warp[MAX_BLOCK / WARP];
    uint32_t words[2][MAX_BLOCK]; // by turns, since a lane may reach the next meeting before another has left this one
    Fragment fragments[2][MAX_BLOCK];
    _Alignas(16) unsigned char shared[MAX_STATIC_SHARED + MAX_DYNAMIC_SHARED];
} Block;

// The driver runs one launch at a time.
static struct {
    Fiber fibers[RESIDENT_THREADS], *current;
    Block blocks[MAX_RESIDENT];
    void *scheduler[5];
    KernelEntry kernel;
    const void *arguments;
    unsigned grid, block, shared;
    bool is_cluster;
    unsigned in_cluster_barrier;
    uint64_t random;
} machine;

static unsigned random_below(unsigned limit) {
    machine.random = machine.random * 6364136223846793005 + 1442695040888963407;
    return (unsigned)((machine.random >> 32) * limit >> 32);
}

// --- Fibers

// Callers must not learn which registers these functions leave alone, since other fibers run meanwhile.
#if __has_attribute(noipa)
#define OPAQUE __attribute__((noipa))
#else
#define OPAQUE __attribute__((noinline))
#endif

OPAQUE static _Noreturn void jump_to(void **place) {
    __builtin_longjmp(place, 1);
}

OPAQUE static void suspend(State state) {
    machine.current->state = state;
    if (!__builtin_setjmp(machine.current->resume)) jump_to(machine.scheduler);
}

static void run_threads(void) {
    for (;;) {
        machine.kernel(machine.arguments);
        machine.current->block->running--;
        suspend(DONE);
    }
}

OPAQUE static void start_fiber(void) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    context.uc_stack.ss_size =
        STACK_BYTES - 64 * (machine.current->thread % 256); // or every stack would use the same cache sets
    makecontext(&context, run_threads, 0);
    setcontext(&context);
}

OPAQUE static void resume(Fiber *fiber) {
    machine.current = fiber;
    if (__builtin_setjmp(machine.scheduler)) return;
    if (fiber->started) jump_to(fiber->resume);
    fiber->started = true;
    start_fiber();
}

// --- What kernels call

uint32_t simt_thread(void) {
    return machine.current->thread;
}

uint32_t simt_block(void) {
    return machine.current->block->number;
}

uint32_t simt_grid(void) {
    return machine.grid;
}

void *simt_shared(uint32_t offset) {
    return machine.current->block->shared + offset;
}

void simt_pause(void) {
    suspend(READY);
}

static void wake(Fiber *fibers, unsigned count) {
    for (unsigned i = 0; i < count; i++) fibers[i].state = READY;
}

// Threads that have left do not count as arrived: a kernel that relied on that would be wrong.
void simt_barrier(void) {
    Block *block = machine.current->block;
    if (++block->in_barrier < machine.block) {
        suspend(IN_BARRIER);
        return;
    }
    block->in_barrier = 0;
    wake(block->fibers, machine.block);
    suspend(READY);
}

static void require(bool holds, const char *complaint) {
    if (holds) return;
    fprintf(stderr, "the simulated GPU: %s\n", complaint);
    abort();
}

// Block k of a cluster is the machine's block k.
void simt_cluster_barrier(void) {
    require(machine.is_cluster, "a barrier for a cluster, in a launch without one");
    if (++machine.in_cluster_barrier < machine.grid * machine.block) {
        suspend(IN_BARRIER);
        return;
    }
    machine.in_cluster_barrier = 0;
    wake(machine.fibers, machine.grid * machine.block);
    suspend(READY);
}

void *simt_in_block(void *shared, uint32_t number) {
    require(machine.is_cluster && number < machine.grid, "shared memory of a block outside the cluster");
    require(machine.blocks[number].running, "shared memory of a block that has ended");
    return machine.blocks[number].shared + ((unsigned char *)shared - machine.current->block->shared);
}

// Gives the word of each lane of the warp.
static const uint32_t *meet_warp(uint32_t word) {
    Fiber *self = machine.current;
    Block *block = self->block;
    unsigned first = self->thread / WARP * WARP;
    uint32_t *words = block->words[self->meetings++ % 2];
    words[self->thread] = word;
    if (++block->in_warp[first / WARP] < WARP) {
        suspend(IN_WARP);
    } else {
        block->in_warp[first / WARP] = 0;
        wake(block->fibers + first, WARP);
    }
    return words + first;
}

uint32_t simt_shuffle(uint32_t word, uint32_t lane) {
    const uint32_t *words = meet_warp(word);
    return lane < WARP ? words[lane] : word;
}

uint32_t simt_ballot(uint32_t condition) {
    const uint32_t *words = meet_warp(condition);
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < WARP; lane++) lanes |= words[lane] << lane;
    return lanes;
}

const Fragment *machine_share(const void *own, size_t bytes) {
    Fiber *self = machine.current;
    Fragment *fragments = self->block->fragments[self->meetings % 2];
    memcpy(&fragments[self->thread], own, bytes);
    meet_warp(0);
    return fragments + self->thread / WARP * WARP;
}

void machine_require_aligned(const void *address, size_t bytes) {
    require((uintptr_t)address % bytes == 0, "an access is not aligned");
}

// A copy lands only at its wait, and spoils its target at once. So a read shows whether it is too early or too late.
void simt_copy_async(void *to, const void *from, uint32_t bytes, uint32_t bytes_to_read) {
    Fiber *self = machine.current;
    machine_require_aligned(to, bytes);
    if (bytes_to_read) machine_require_aligned(from, bytes);
    if (self->copy_count == self->copy_room) {
        self->copy_room = 2 * self->copy_room + 8;
        self->copies = reallocarray(self->copies, self->copy_room, sizeof *self->copies);
    }
    Copy *copy = &self->copies[self->copy_count++];
    *copy = (Copy){to, {0}, bytes, self->groups};
    if (bytes_to_read) memcpy(copy->bytes, from, bytes_to_read);
    memset(to, 0xff, bytes);
}

void simt_commit_copies(void) {
    machine.current->groups++;
}

void simt_await_copies(uint32_t groups_left) {
    Fiber *self = machine.current;
    unsigned kept = 0;
    for (const Copy *copy = self->copies; copy < self->copies + self->copy_count; copy++) {
        if (copy->group + groups_left < self->groups)
            memcpy(copy->to, copy->bytes, copy->count);
        else
            self->copies[kept++] = *copy;
    }
    self->copy_count = kept;
}

// --- Scheduling

static void start_block(Block *block, unsigned number) {
    block->number = number;
    block->running = machine.block;
    block->in_barrier = 0;
    memset(block->in_warp, 0, sizeof block->in_warp);
    memset(block->shared, 0xcd, MAX_STATIC_SHARED + machine.shared);
    for (unsigned thread = 0; thread < machine.block; thread++) {
        Fiber *fiber = &block->fibers[thread];
        fiber->state = READY;
        fiber->thread = thread;
        fiber->meetings = fiber->copy_count = fiber->groups = 0;
        fiber->block = block;
    }
}

// Gives each warp, from a random one on, a random number of turns. False if nothing could move.
static bool advance(Block *block) {
    unsigned warps = (machine.block + WARP - 1) / WARP, first = random_below(warps);
    bool moved = false;
    for (unsigned i = 0; i < warps; i++) {
        unsigned start = (first + i) % warps * WARP, end = start + WARP < machine.block ? start + WARP : machine.block;
        for (unsigned turns = 1 + random_below(8); turns; turns--) {
            bool ready = false;
            for (Fiber *fiber = block->fibers + start; fiber < block->fibers + end; fiber++) {
                if (fiber->state != READY) continue;
                resume(fiber);
                moved = ready = true;
            }
            if (!ready) break;
        }
    }
    return moved;
}

// A block of a cluster may have to wait for the others.
static bool advance_any(Block *chosen) {
    bool moved = advance(chosen);
    for (unsigned i = 0; machine.is_cluster && !moved && i < machine.grid; i++) moved = advance(&machine.blocks[i]);
    return moved;
}

static unsigned count_running(unsigned resident) {
    unsigned count = 0;
    for (unsigned i = 0; i < resident; i++) count += machine.blocks[i].running > 0;
    return count;
}

bool machine_launch(KernelEntry kernel, const void *arguments, Dimensions dimensions, uint64_t seed) {
    unsigned grid = dimensions.grid, block = dimensions.block;
    machine.shared = dimensions.shared;
    machine.is_cluster = dimensions.is_cluster;
    machine.in_cluster_barrier = 0;
    machine.kernel = kernel;
    machine.arguments = arguments;
    machine.grid = grid;
    machine.block = block;
    machine.random = seed;
    // Enough small blocks are resident for a look-back to need more than one window.
    unsigned resident = block <= WARP ? MAX_RESIDENT : RESIDENT_THREADS / MAX_BLOCK, shift = random_below(grid),
             started = 0, unfinished = grid;
    for (unsigned i = 0; i < resident; i++) {
        machine.blocks[i].fibers = machine.fibers + (size_t)i * block;
        machine.blocks[i].running = 0;
    }
    for (; machine.is_cluster && started < grid; started++) start_block(&machine.blocks[started], started);
    while (unfinished) {
        Block *chosen = &machine.blocks[random_below(resident)];
        if (!chosen->running && started < grid)
            start_block(chosen, (unsigned)(((uint64_t)grid - 1 - started++ + shift) % grid));
        if (!chosen->running) continue;
        if (!advance_any(chosen)) break;
        unfinished = machine.is_cluster ? count_running(grid) : unfinished - !chosen->running;
    }
    for (unsigned i = 0; unfinished && i < RESIDENT_THREADS; i++)
        machine.fibers[i].started = false; // they are stuck inside the kernel
    return !unfinished;
}
