// What `explain` says of cooperative kernels: which blocks run them, where their arrays are, and their barriers.
#include "report/facts.h"

#include <inttypes.h>

static const Cooperation *cooperation_of(const Cooperative *chosen) {
    return chosen->choice.wanted.version->specialized->loop;
}

static const char *name_of(const Cooperative *chosen) {
    return chosen->choice.wanted.version->specialized->kernel->name;
}

static bool has_member(const Cooperative *chosen, const Specialized *code) {
    EACH (member, chosen->lineup.members)
        if (member->code == code) return true;
    return false;
}

const Cooperative *cooperative_around(const Forecast *forecast, const Specialized *member) {
    for (int s = 0; s < forecast->code->plan->graph.sections.count; s++) {
        const Strategy *strategy = &forecast->strategies[s];
        if (strategy->kind == LOOP_COOPERATIVE && has_member(&strategy->cooperative, member))
            return &strategy->cooperative;
    }
    EACH (stretch, forecast->stretches)
        if (has_member(stretch, member)) return stretch;
    return NULL;
}

bool lies_in_stretch(const Forecast *forecast, int action) {
    EACH (stretch, forecast->stretches)
        if (stretch->lineup.script.first <= action && action < stretch->lineup.script.end) return true;
    return false;
}

// Between steps; those within a fold, a scan or a sort are the step's own.
static int count_barriers(const Cooperative *chosen) {
    int count = 0;
    for (int i = chosen->lineup.script.first; i < chosen->lineup.script.end; i++) {
        const Step *step = step_of(cooperation_of(chosen), i);
        count += (step->before != BARRIER_NONE) + (step->before_member != BARRIER_NONE);
    }
    return count;
}

static int count_kernels(const Cooperative *chosen) {
    int count = 0;
    EACH (member, chosen->lineup.members) count += !member->code->kernel->on_host;
    return count;
}

void write_crew(Text *text, const Cooperative *chosen) {
    Crew crew = chosen->lineup.crew;
    if (crew_is_grid(crew))
        text_put(text, "  runs on    the whole GPU, as fewer blocks would be slower\n");
    else if (crew_is_batch(crew))
        text_add(text,
                 "  runs on    %" PRId64 " blocks that never wait for each other, each with %" PRId64
                 " of its independent problems\n",
                 crew_blocks(crew), crew.problems_a_block);
    else if (crew_is_cluster(crew))
        text_add(text, "  runs on    a cluster of %d blocks, whose barrier is quicker than the GPU's\n", crew.blocks);
    else
        text_put(text, "  runs on    one block, as more would wait for longer than they save\n");
    const char *obstacle = obstacle_to_the_chip(chosen->lineup.script, crew);
    if (crew.on_chip)
        text_add(text, "  arrays     %d in shared memory\n", chosen->lineup.residents.count);
    else if (!crew_is_grid(crew))
        text_add(text, "  arrays     in device memory, as %s\n",
                 obstacle ? obstacle : "they do not fit in shared memory, or would be shared out unevenly");
    int kernels = count_kernels(chosen);
    text_add(text, "  barriers   %d, for %d kernel%s\n", count_barriers(chosen), kernels, kernels == 1 ? "" : "s");
}

static const char *crew_name(Crew crew) {
    if (crew_is_batch(crew)) return "batch";
    return crew_is_grid(crew) ? "grid" : crew_is_cluster(crew) ? "cluster" : "block";
}

void json_crew(Text *text, const Cooperative *chosen) {
    Crew crew = chosen->lineup.crew;
    json_text(text, "runs_on", crew_name(crew));
    text_add(text, ", \"arrays_on_chip\": %d, \"barriers\": %d, \"model_us\": ", chosen->lineup.residents.count,
             count_barriers(chosen));
    text_add_decimal(text, chosen->us, 2);
}

void explain_stretches(Text *text, const Forecast *forecast, bool as_json) {
    if (as_json) text_put(text, ", \"stretches\": [");
    EACH (stretch, forecast->stretches) {
        if (as_json) {
            text_add(text, "%s\n  {\"kernels\": %d", stretch == forecast->stretches.items ? "" : ",",
                     count_kernels(stretch));
            json_text(text, "kernel", name_of(stretch));
            json_crew(text, stretch);
            text_put(text, "}");
        } else {
            text_add(text, "\nsmall steps in a row: one launch, %s\n", name_of(stretch));
            write_crew(text, stretch);
        }
    }
    if (as_json) text_put(text, "]");
}
