// What limits a kernel, and what its user could do about that. Private to this folder.
#pragma once

#include "report/report.h"
#include "schedule/roofline.h"

typedef enum { LIMIT_MEMORY, LIMIT_ARITHMETIC, LIMIT_LATENCY, LIMIT_LAUNCHES, LIMIT_PARALLELISM } Limit;

// What there is to know of a run, whether it is foreseen or has been made.
typedef struct {
    Arena *arena;
    const Program *program;
    const Plan *plan;
    const Number *symbols;
    const Strategy *strategies; // by section
} Situation;

// One launch of a kernel, or one turn of a member.
typedef struct {
    const Specialized *code;
    Variant variant;
    double bytes;
    double positions;   // in all the passes that it makes
    int64_t lines;      // that its collectives run along
    int64_t units;      // blocks, or a CPU's tasks
    const Crew *crew;   // of a member, and otherwise NULL
    double measured_us; // 0 if it has not been
} Effort;

typedef struct {
    Effort effort;
    Roofline roofline;
    Limit limit;
    const char *words;
} Verdict;

Verdict judge(const Situation *s, Effort effort);
// As a line of text, and as members of a JSON object.
void write_verdict(Text *text, const Verdict *verdict);
void json_verdict(Text *text, const Verdict *verdict);

// lines.c
// Each line once, in order, as in "heat.yaml:7, 9; smooth.yaml:4".
const char *lines_text(Arena *arena, PlaceVec places);
// Members of a JSON object: "lines"; and "file" and "line".
void json_lines(Text *text, PlaceVec places);
void json_place(Text *text, Place place);

// advice.c
typedef VEC(Advice) AdviceVec;

// These add what is not there yet.
void advise_on_kernel(const Situation *s, const Verdict *verdict, AdviceVec *advice);
void advise_on_loop(const Situation *s, int section, AdviceVec *advice);
void write_advice(Text *text, AdviceVec advice);
void json_advice(Text *text, AdviceVec advice);
