// A kernel takes as long as the slower of moving its bytes and doing its operations, on as much of the device as it has
// work for. If that is less than starting it takes, the start is the limit. A measured time overrules the model where
// the two are far apart.
#include "report/verdicts.h"

#include "report/facts.h"
#include "schedule/gpu/crew.h"

#include <inttypes.h>

static const char *const LIMIT_KEYS[] = {"memory", "arithmetic", "latency", "launches", "parallelism"};
static const char *const LIMIT_WORDS[] = {"memory", "arithmetic", "latency", "launches", "too little parallel work"};

static const double SHORTEST_MEASURED_US = 10; // what timing a kernel that does nothing may give
static const double LOW_SHARE = 0.5;           // of the device
static const double HIGH_SHARE = 0.75;         // of the memory's rate
static const double FAR_SLOWER = 4;            // than the model says
enum { LINES_A_MULTIPROCESSOR = 128 };         // a warp for each scheduler

static const Target *target_of(const Situation *s) {
    return &s->program->context->target;
}

static Verdict limited_by(Verdict verdict, Limit limit, const char *words) {
    verdict.limit = limit;
    verdict.words = words;
    return verdict;
}

static int processors_of(const Target *target) {
    return target_is_gpu(target) ? target->chip.multiprocessors : target->threads;
}

static bool runs_lines_in_order(const Effort *effort) {
    return code_is_sequential(&effort->code->code);
}

// Of the device, what has any work.
static double busy_share(const Target *target, const Effort *effort) {
    double units = (double)effort->units;
    if (runs_lines_in_order(effort) && target_is_gpu(target)) units = (double)effort->lines / LINES_A_MULTIPROCESSOR;
    return units > 0 ? MIN(1, units / processors_of(target)) : 1;
}

static const char *counted(Arena *arena, int64_t count, const char *noun) {
    return arena_format(arena, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *why_few_work(const Situation *s, const Effort *effort) {
    const Target *target = target_of(s);
    bool on_gpu = target_is_gpu(target);
    if (runs_lines_in_order(effort))
        return arena_format(s->arena, "a sequential scan takes its elements in order, and this one has only %s",
                            counted(s->arena, effort->lines, "line"));
    return arena_format(s->arena, "it has only %s for %s", counted(s->arena, effort->units, on_gpu ? "block" : "task"),
                        counted(s->arena, processors_of(target), on_gpu ? "multiprocessor" : "thread"));
}

// The model that chose a loop's tiles knows of their rims too. NULL for any other kernel.
static const Tiling *tiling_of_loop(const Situation *s, const Kernel *kernel) {
    for (int section = 0; section < s->plan->graph.sections.count; section++) {
        const Tiling *tiling = &s->strategies[section].tiling;
        if (s->plan->sections[section].trip == kernel - s->plan->kernels.items && tiling->passes) return tiling;
    }
    return NULL;
}

static Verdict by_arithmetic(Verdict verdict) {
    const char *words = "its operations take longer than moving its data, so only computing less would help";
    if (verdict.effort.code->has_loops) words = "most of its time goes to the loops inside its blocks";
    if (verdict.roofline.slow_doubles.share > LOW_SHARE) words = "it computes in f64, at which this GPU is slow";
    return limited_by(verdict, LIMIT_ARITHMETIC, words);
}

static Verdict by_memory(const Situation *s, Verdict verdict) {
    return limited_by(verdict, LIMIT_MEMORY,
                      arena_format(s->arena, "it moves %s and computes little, so only moving less would help",
                                   format_bytes(verdict.effort.bytes).text));
}

static Verdict by_barriers(Verdict verdict) {
    return limited_by(verdict, LIMIT_LATENCY, "it has so little to do that it mostly waits for the step before");
}

static Verdict judge_member(const Situation *s, Verdict verdict) {
    Roofline roofline = verdict.roofline;
    Crew crew = *verdict.effort.crew;
    bool is_small = MAX(roofline.memory_us, roofline.arithmetic_us) < roofline.launch_us;
    if (is_small || !(crew_is_grid(crew) || crew_is_batch(crew))) return by_barriers(verdict);
    return crew.on_chip || roofline.arithmetic_us > roofline.memory_us ? by_arithmetic(verdict) : by_memory(s, verdict);
}

// What the model has not seen: long loops, or loads that wait for each other.
static Verdict judge_straggler(Verdict verdict) {
    const Specialized *code = verdict.effort.code;
    if (code->has_loops) return by_arithmetic(verdict);
    return limited_by(verdict, LIMIT_LATENCY,
                      "it takes far longer than its bytes and operations call for, as when reads are scattered or "
                      "writes collide");
}

Verdict judge(const Situation *s, Effort effort) {
    const Target *target = target_of(s);
    Roofline roofline = roofline_of(target, effort.code, effort.variant, effort.bytes, effort.positions);
    Verdict verdict = {effort, .roofline = roofline};
    if (effort.crew) return judge_member(s, verdict);

    double share = busy_share(target, &effort);
    double us = MAX(roofline.memory_us, roofline.arithmetic_us) / share;
    if (effort.measured_us > 0 ? effort.measured_us < SHORTEST_MEASURED_US : us < roofline.launch_us)
        return limited_by(verdict, LIMIT_LAUNCHES, "it has so little to do that starting it takes most of its time");
    if (share < LOW_SHARE) return limited_by(verdict, LIMIT_PARALLELISM, why_few_work(s, &effort));

    bool is_near_peak = effort.measured_us > 0 && roofline.memory_us > HIGH_SHARE * effort.measured_us;
    if (is_near_peak && target_is_gpu(target)) return by_memory(s, verdict);
    const Tiling *tiling = tiling_of_loop(s, effort.code->kernel);
    if (tiling) return tiling->waits_for_memory ? by_memory(s, verdict) : by_arithmetic(verdict);
    if (roofline.arithmetic_us > roofline.memory_us) return by_arithmetic(verdict);
    // A CPU's rates are only guessed, and its times include the first touch of each page.
    bool straggles = target_is_gpu(target) && effort.measured_us > FAR_SLOWER * us + SHORTEST_MEASURED_US;
    return straggles ? judge_straggler(verdict) : by_memory(s, verdict);
}

void write_verdict(Text *text, const Verdict *verdict) {
    text_add(text, "limited by %s: %s\n", LIMIT_WORDS[verdict->limit], verdict->words);
}

void json_verdict(Text *text, const Verdict *verdict) {
    json_text(text, "limit", verdict ? LIMIT_KEYS[verdict->limit] : NULL);
    json_text(text, "verdict", verdict ? verdict->words : NULL);
}
