// Writes a simulation as a spec.
#include "properties/simulation.h"

#include <stdio.h>
#include <stdlib.h>

static const char INDICES[] = "ijkl";
static const char *const OPERATORS[] = {"sum", "max", "min", "set"};

typedef struct {
    FILE *out;
    const Simulation *simulation;
    bool has_first_shape; // whose sizes have names
} Writer;

#define SAY(w, ...) fprintf((w)->out, __VA_ARGS__)
// Goes through the axes, and writes `between` them.
#define EACH_AXIS(w, axis, between)                                                                                    \
    for (int axis = 0; axis < (w)->simulation->rank && SAY(w, "%s", axis ? (between) : "") >= 0; axis++)

static void say_size(Writer *w, int field, int axis) {
    if (w->has_first_shape)
        SAY(w, "n%d", axis);
    else
        SAY(w, "size(%s, %d)", field_name(field), axis);
}

// --- Sums

static void say_subscript(Writer *w, const WeightedSum *sum, const Summand *term, int axis) {
    int step = term->offset[axis];
    char index = INDICES[axis];
    if (!step) {
        SAY(w, "%c", index);
    } else if (sum->edges[axis] == EDGE_WRAP) {
        SAY(w, "(%c + %d) %% ", index, step);
        say_size(w, term->field, axis);
    } else if (step < 0) {
        SAY(w, "max(%c - %d, 0)", index, -step);
    } else {
        SAY(w, "min(%c + %d, ", index, step);
        say_size(w, term->field, axis);
        SAY(w, " - 1)");
    }
}

static void say_interior(Writer *w, const WeightedSum *sum, const char *array, const int *offset) {
    SAY(w, "%s[", array);
    EACH_AXIS(w, axis, ", ") {
        int step = offset ? offset[axis] : 0;
        if (sum->before[axis] + step) SAY(w, "%d", sum->before[axis] + step);
        SAY(w, ":");
        if (step - sum->after[axis]) SAY(w, "%d", step - sum->after[axis]);
    }
    SAY(w, "]");
}

static bool is_centre(const Summand *term) {
    return !memcmp(term->offset, (int[GRID_RANK]){0}, sizeof term->offset);
}

static bool is_sliced(const WeightedSum *sum) {
    return sum->spelling == AS_SLICES || sum->spelling == AS_SHRUNK;
}

static void say_read(Writer *w, const WeightedSum *sum, const Summand *term) {
    if (is_sliced(sum)) {
        say_interior(w, sum, field_name(term->field), term->offset);
        return;
    }
    SAY(w, "%s", field_name(term->field));
    if (is_centre(term)) return;
    SAY(w, "[");
    EACH_AXIS(w, axis, ", ")
    if (sum->spelling == AS_INDICES)
        say_subscript(w, sum, term, axis);
    else
        SAY(w, "%d", term->offset[axis]);
    SAY(w, "]");
}

static void say_source(Writer *w, const WeightedSum *sum, const char *value) {
    SAY(w, " + (");
    EACH_AXIS(w, axis, " && ") SAY(w, "%c == %d", INDICES[axis], sum->source[axis]);
    SAY(w, " ? %s : 0)", value);
}

static void say_addends(Writer *w, const WeightedSum *sum) {
    if (sum->adds[ADDS_COEFFICIENT]) SAY(w, is_sliced(sum) ? " + " : " + c");
    if (sum->adds[ADDS_COEFFICIENT] && is_sliced(sum)) say_interior(w, sum, "c", NULL);
    if (sum->adds[ADDS_COUNTER]) SAY(w, " + r");
    if (sum->adds[ADDS_CLOCK]) SAY(w, " + t");
    if (sum->adds[ADDS_PROFILE]) SAY(w, " + profile[%c]", INDICES[sum->profile_axis]);
    // Rounding hides how math libraries differ.
    if (sum->adds[ADDS_SINE]) say_source(w, sum, "round(9 * sin(0.7 * r))");
    if (sum->adds[ADDS_WAVELET]) say_source(w, sum, "wavelet[r]");
    if (!sum->adds[ADDS_FAULT]) return;
    SAY(w, " + wavelet[r >= bad && ");
    EACH_AXIS(w, axis, " && ") SAY(w, "%c == (99 - 7 * r) %% n%d", INDICES[axis], axis);
    SAY(w, " ? %d + r : 0]", BAD_SUBSCRIPT);
}

static void say_stencil_keys(Writer *w, const WeightedSum *sum) {
    static const char *const edges[] = {"result", "keep", "pad", "clamp", "wrap", "reflect", "mirror"};
    int first = sum->terms[0].field;
    int second = first;
    for (const Summand *term = sum->terms; term < sum->terms + sum->count; term++)
        if (term->field != first && !is_centre(term)) second = term->field;
    if (second == first)
        SAY(w, ", over: %s, border: [", field_name(first));
    else
        SAY(w, ", over: [%s, %s], border: [", field_name(first), field_name(second));
    EACH_AXIS(w, axis, ", ")
    if (sum->edges[axis] == EDGE_RESULT || sum->edges[axis] == EDGE_PAD)
        SAY(w, "{%s: %d}", edges[sum->edges[axis]], BORDER_VALUE + axis);
    else
        SAY(w, "%s", edges[sum->edges[axis]]);
    SAY(w, "]");
}

static void say_domain(Writer *w, const WeightedSum *sum) {
    SAY(w, ", index: [");
    EACH_AXIS(w, axis, ", ") SAY(w, "%c", INDICES[axis]);
    SAY(w, "]");
    if (sum->spelling == AS_STENCIL) {
        say_stencil_keys(w, sum);
        return;
    }
    SAY(w, ", shape: ['");
    EACH_AXIS(w, axis, "', '") say_size(w, sum->terms[0].field, axis);
    SAY(w, "']");
}

static void say_sum(Writer *w, const SimulatedStep *step) {
    const WeightedSum *sum = &step->sum;
    const char *target = field_name(step->target);
    SAY(w, "%s: '%s", sum->spelling == AS_STENCIL ? "stencil" : "map", sum->saved >= 0 ? "[" : "");
    if (w->simulation->is_whole) SAY(w, "%s(i32(", scalar_name(w->simulation->type));
    for (int i = 0; i < sum->count; i++) {
        SAY(w, "%s%.17g * ", i ? " + " : "", sum->terms[i].weight);
        say_read(w, sum, &sum->terms[i]);
    }
    say_addends(w, sum);
    if (w->simulation->is_whole) SAY(w, ") %% %d)", MODULUS);
    if (sum->saved >= 0) SAY(w, ", %s]", target);
    SAY(w, "'");
    if (!is_sliced(sum)) say_domain(w, sum);
    if (sum->spelling == AS_SLICES) {
        SAY(w, ", into: '");
        say_interior(w, sum, target, NULL);
        SAY(w, "'");
    } else if (sum->saved >= 0) {
        SAY(w, ", into: [%s, %s]", target, field_name(sum->saved));
    } else {
        SAY(w, ", into: %s", target);
    }
    w->has_first_shape &= sum->spelling != AS_SHRUNK;
}

// --- The other steps

static void say_part(Writer *w, int field, const Cut *cuts) {
    static const char *const spellings[] = {":", "1:-1", "0", "1", "n# / 2", "n# - 2", "n# - 1", "r % n#", ":2", "-1:"};
    SAY(w, "%s[", field_name(field));
    EACH_AXIS(w, axis, ", ")
    for (const char *letter = spellings[cuts[axis]]; *letter; letter++)
        SAY(w, "%c", *letter == '#' ? '0' + axis : *letter);
    SAY(w, "]");
}

static void say_update(Writer *w, const SimulatedStep *step) {
    SAY(w, "map: '");
    if (step->kind == STEP_FILL) SAY(w, step->follows_counter ? "r + 3" : "3");
    if (step->kind == STEP_COPY) say_part(w, step->other, step->from);
    if (step->kind == STEP_RAISE) {
        SAY(w, "%s", w->simulation->is_whole ? "(" : "");
        say_part(w, step->target, step->part);
        SAY(w, " + r");
        if (w->simulation->is_whole) SAY(w, ") %% %d", MODULUS);
    }
    SAY(w, "', into: '");
    say_part(w, step->target, step->part);
    SAY(w, "'");
}

static void say_listed_cell(Writer *w, const char *list) {
    EACH_AXIS(w, axis, ", ") SAY(w, "%s[q, %d]", list, axis);
}

static void say_scatter(Writer *w, const SimulatedStep *step) {
    const char *target = field_name(step->target);
    // Of several values that are set in one cell, any may stay.
    SAY(w, "scatter: '%s + %s', ", step->by == BY_SET ? "sources[q, 0] % 5" : "q", step->follows_counter ? "r" : "1");
    SAY(w, "at: '%s", w->simulation->rank > 1 ? "[" : "");
    say_listed_cell(w, "sources");
    SAY(w, "%s', shape: listed, index: q, ", w->simulation->rank > 1 ? "]" : "");
    SAY(w, "op: %s, onto: %s, into: %s", OPERATORS[step->by], target, target);
}

static void say_observation(Writer *w, const SimulatedStep *step) {
    const char *target = field_name(step->target);
    if (step->kind == STEP_SEE_PART) {
        SAY(w, "map: '");
        say_part(w, step->target, step->part);
        SAY(w, "'");
    } else if (step->kind == STEP_SEE_LISTED) {
        SAY(w, "map: '%s[", target);
        say_listed_cell(w, "receivers");
        SAY(w, "]', shape: listed, index: q");
    } else {
        SAY(w, "reduce: '%s(", w->simulation->is_whole ? "i32" : "");
        if (step->other == step->target)
            SAY(w, "%s", target);
        else
            SAY(w, "abs(%s - %s)", target, field_name(step->other));
        SAY(w, ")', op: %s", OPERATORS[step->by]);
        // A chain's domain may have shrunk to nothing.
        if (!w->simulation->is_loop && step->by != BY_SUM) SAY(w, ", init: %d", step->by == BY_MAX ? -9999 : 9999);
    }
    SAY(w, ", into: %s%d", w->simulation->is_loop ? "now" : "seen", (int)(step - w->simulation->steps));
}

static void say_step(Writer *w, const SimulatedStep *step) {
    switch (step->kind) {
    case STEP_SUM: say_sum(w, step); break;
    case STEP_RENAME: SAY(w, "map: %s, into: %s", field_name(step->other), field_name(step->target)); break;
    case STEP_SUBSAMPLE:
        SAY(w, "map: '%s[", field_name(step->other));
        EACH_AXIS(w, axis, ", ") SAY(w, "::2");
        SAY(w, "]', into: %s", field_name(step->target));
        w->has_first_shape = false;
        break;
    case STEP_FILL:
    case STEP_COPY:
    case STEP_RAISE: say_update(w, step); break;
    case STEP_SCATTER: say_scatter(w, step); break;
    case STEP_TICK: SAY(w, "map: t + %g, into: t", clock_step(w->simulation)); break;
    default: say_observation(w, step);
    }
}

// --- The spec

static void say_inputs(Writer *w) {
    const char *type = scalar_name(w->simulation->type);
    SAY(w, "float: %s\n", w->simulation->type == F64 ? "f64" : "f32");
    SAY(w, "params: {passes: 9, bad: 99, enough: {type: f64, value: -1}%s}\n", w->simulation->is_loop ? "" : ", r: 0");
    SAY(w, "inputs:\n");
    for (const char *name = "uvwc"; *name; name++) {
        SAY(w, "  %c: {type: %s, shape: [", *name, type);
        EACH_AXIS(w, axis, ", ") SAY(w, "n%d", axis);
        SAY(w, "]}\n");
    }
    SAY(w, "  profile: {type: %s, shape: [longest]}\n", type);
    SAY(w, "  wavelet: {type: %s, shape: [samples]}\n", type);
    SAY(w, "  sources: {type: i32, shape: [listed, %d]}\n", w->simulation->rank);
    SAY(w, "  receivers: {type: i64, shape: [listed, %d]}\n", w->simulation->rank);
}

static void say_loop_keys(Writer *w) {
    const Simulation *simulation = w->simulation;
    SAY(w, "  - repeat: passes\n    counter: r\n");
    if (simulation->until >= 0) SAY(w, "    until: now%d <= enough\n", simulation->until);
    const char *heading = "    collect:\n";
    for (int i = 0; i < simulation->count; i++) {
        if (!is_observation(&simulation->steps[i])) continue;
        SAY(w, "%s      seen%d: now%d\n", heading, i, i);
        heading = "";
    }
    SAY(w, "    steps:\n");
}

char *spell_simulation(const Simulation *simulation) {
    char *text = NULL;
    size_t length = 0;
    Writer writer = {open_memstream(&text, &length), simulation, true};
    Writer *w = &writer;
    say_inputs(w);
    SAY(w, "steps:\n  - {map: %s, into: t}\n", simulation->is_whole ? "1" : "1.0");
    if (simulation->is_loop) say_loop_keys(w);
    for (int i = 0; i < simulation->count; i++) {
        SAY(w, "%s- {", simulation->is_loop ? "      " : "  ");
        say_step(w, &simulation->steps[i]);
        SAY(w, "}\n");
    }
    SAY(w, "outputs: [t, r");
    for (int field = 0; field < FIELDS; field++)
        if (simulation->is_output[field]) SAY(w, ", %s", field_name(field));
    for (int i = 0; i < simulation->count; i++)
        if (is_observation(&simulation->steps[i])) SAY(w, ", seen%d", i);
    SAY(w, "]\n");
    fclose(w->out);
    return text;
}
