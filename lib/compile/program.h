// A checked pipeline, and the plans and machine code that have been made for it so far.
//
// The passes are: graph_check, plan_make, specialize, generate, and the device's load. The first runs once. The others
// run when sizes first call for them, under the program's lock, and the code that they make never changes afterwards.
#pragma once

#include "compile/context.h"
#include "compile/names.h"
#include "plan/split/split.h"
#include "schedule/gpu/loop.h"
#include "schedule/gpu/tiling.h"

typedef enum { MATH_STANDARD, MATH_STRICT, MATH_FAST } Math;

typedef struct {
    Math math;
    bool fuse;
    bool host_loops;     // no cooperative kernels
    int passes_per_trip; // 0 to leave that to the cost model
    bool line_info;      // in a GPU's code
    bool traps_nans;
} ProgramOptions;

// One variant of a kernel, loaded.
typedef struct {
    Digest code;
    Variant variant;
    void *function;
    Resources resources;
    bool has_resources;
    int dynamic_shared, resident; // the driver's latest answer, and what it was for
} Loaded;

// A search for the tiles of a trip or a contraction, which takes longer than a small launch does.
typedef struct {
    Workload work;
    Sizes sizes;
    Tiling tiling;
} KnownTiling;

enum { KNOWN_TILINGS = 8 }; // a split run has slabs of a few sizes

typedef struct {
    const Specialized *specialized;
    Digest code; // a member has none, since only its loop is loaded
    VEC(Loaded *) loaded;
    KnownTiling *tilings; // of a kernel that needs that search: the latest, first
} KernelVersion;

// A plan, with the versions of its kernels.
typedef struct {
    const Plan *plan;
    KernelVersion (*versions)[MODE_COUNT];
    VEC(KernelVersion *) loops; // cooperative kernels, which differ in their lineups
} PlanCode;

// A split plan, with the programs of its routines.
typedef struct {
    const SplitPlan *split;
    struct ikra_program **routines; // NULL until first needed
} SplitCode;

typedef struct {
    double ms;                 // in all passes, without waiting for the device to start
    int generated, cache_hits; // modules
} CompileTally;

typedef struct ikra_program {
    atomic_int references;
    Context *context;
    Draft *draft;
    ProgramOptions options;
    const Graph *graph;
    bool is_routine; // of another program's split plan
    ProgramNames names;
    uint64_t identity; // with several ranks
    NameVec warnings;
    struct Signature *signature; // as the API shows it

    pthread_mutex_t lock;
    Arena arena;
    VEC(PlanCode *) plans;
    VEC(SplitCode *) splits;
    VEC(Loaded *) loaded;
    CompileTally tally;
} Program;

typedef struct {
    KernelVersion *version;
    Variant variant;
} Wanted;

Program *program_new(Context *context, Draft *draft, ProgramOptions options, Error *error);
Program *program_retain(Program *program);
void program_release(Program *program);

// These return NULL or false on failure.
PlanCode *program_plan(Program *program, const Number *symbols, Error *error);
SplitCode *program_split(Program *program, const Number *symbols, Error *error);
Program *program_routine(Program *program, SplitCode *code, const Routine *routine, Error *error); // not a reference
KernelVersion *program_version(Program *program, PlanCode *code, int kernel, Mode mode, Error *error);
// The cooperative kernel with this lineup. It has no `specialized` if it has too many arrays.
KernelVersion *program_loop_version(Program *program, PlanCode *code, const Lineup *lineup, Error *error);
// That of a contraction has only a variant.
Tiling program_tiling(Program *program, KernelVersion *version, const Workload *work, Sizes sizes);
CompileTally program_tally(Program *program);
// Calls pass(job) in the program's arena, and adds its time to the tally. The lock must be held, unless the program is
// not shared yet.
bool program_run_pass(Program *program, void (*pass)(void *), void *job, Error *error);

// loading.c
// Whether one of the others is compiled to the same, and so can stand for it.
bool shares_code(Wanted wanted, const Wanted *others, int count);
// Compiles and loads those that are not loaded yet.
bool program_load(Program *program, const Wanted *wanted, int count, Error *error);
// Loads one if need be, and tells how many of its blocks fit on a multiprocessor.
bool program_kernel(Program *program, Wanted wanted, int dynamic_shared, Loaded *kernel, Error *error);
// The code for some kernels at some level, without the cache.
Image program_generate(Arena *arena, const Program *program, const Wanted *wanted, int count, CodeLevel level);
