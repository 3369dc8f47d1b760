// Where the time of a run went: its parts, and then each kernel with its verdict.
#include "report/facts.h"

#include "exec/split/split.h"
#include "report/verdicts.h"

#include <inttypes.h>

typedef struct {
    const char *name;
    double ms;
    const char *note; // or NULL
    double bytes;
} Part;

// A kernel, or a phase of a run that is split.
typedef struct {
    Part part;
    int64_t launches; // or slabs
    NameVec steps;
    PlaceVec places;
    const Verdict *verdict; // NULL for a phase, and for what was skipped
} Row;

typedef struct {
    Arena *arena;
    Run *run;
    Situation situation;
    CompileTally tally;
    VEC(Part) parts;
    VEC(Row) rows;
    double total_ms, kernels_ms;
    AdviceVec advice;
} Account;

// --- Kernels

static const char *rate_text(Arena *arena, double bytes, double ms, double peak) {
    if (ms <= 0 || bytes <= 0) return NULL;
    Text text = {.arena = arena};
    double rate = bytes / ms / 1e6;
    text_add_decimal(&text, rate, rate < 10);
    text_put(&text, " GB/s");
    if (peak > 0) text_add(&text, ", %.0f%% of the peak of %.0f", 1e11 * rate / peak, peak / 1e9);
    return text_string(&text);
}

static void add_steps(Arena *arena, Row *row, const Kernel *kernel) {
    EACH (step, kernel->steps) PUSH(arena, row->steps, *step);
    EACH (place, kernel->places) PUSH(arena, row->places, *place);
}

static Verdict judge_launches(Account *a, const KernelTime *time) {
    const Workload *work = &time->choice.work;
    double launches = (double)time->launches;
    Verdict verdict = judge(&a->situation, (Effort){.code = time->choice.wanted.version->specialized,
                                                    .variant = time->choice.wanted.variant,
                                                    .bytes = time->bytes / launches,
                                                    .positions = time->positions / launches,
                                                    .lines = work->outer * work->inner,
                                                    .units = time->units,
                                                    .measured_us = 1e3 * time->ms / launches});
    advise_on_kernel(&a->situation, &verdict, &a->advice);
    return verdict;
}

// Members cannot be timed apart, so a cooperative kernel gets the verdict of the one with the most to do.
static Verdict judge_members(Account *a, const Lineup *lineup, Row *row) {
    const Situation *s = &a->situation;
    Verdict heaviest = {0};
    double most_us = -1;
    EACH (member, lineup->members) {
        const Kernel *kernel = member->code->kernel;
        double positions = (double)shape_count(&kernel->domain, 0, kernel->domain.rank, s->symbols);
        Verdict verdict = judge(s, (Effort){member->code, member->variant, bytes_moved(s->plan, kernel, s->symbols),
                                            positions, .crew = &lineup->crew});
        advise_on_kernel(s, &verdict, &a->advice);
        add_steps(a->arena, row, kernel);
        double us = MAX(verdict.roofline.memory_us, verdict.roofline.arithmetic_us);
        if (us > most_us) heaviest = verdict;
        most_us = MAX(most_us, us);
    }
    return heaviest;
}

static void add_kernel(Account *a, const KernelTime *time) {
    const char *rate = rate_text(a->arena, time->bytes, time->ms, a->run->device->target.peak_bandwidth);
    Row row = {{time->kernel->name, time->ms, rate, time->bytes}, .launches = time->launches};
    if (time->launches > 1)
        row.part.note =
            arena_format(a->arena, "in %" PRId64 " launches%s%s", time->launches, rate ? ", " : "", rate ? rate : "");
    add_steps(a->arena, &row, time->kernel);
    if (time->launches) {
        const Cooperation *loop = time->choice.wanted.version->specialized->loop;
        Verdict verdict = loop ? judge_members(a, &loop->lineup, &row) : judge_launches(a, time);
        row.verdict = CLONE(a->arena, Verdict, &verdict, 1);
    } else {
        row.part.note = "skipped, as its result was kept";
    }
    PUSH(a->arena, a->rows, row);
}

static bool was_skipped(const Run *run, int kernel) {
    const Plan *plan = run->code->plan;
    for (int i = 0; i < plan->actions.count; i++)
        if (plan->actions.items[i].kind == ACTION_LAUNCH && plan->actions.items[i].subject == kernel)
            return run->skipped[i] && !plan->kernels.items[kernel].on_host;
    return false;
}

// --- Parts

static void add_part(Account *a, const char *name, double ms, const char *note) {
    PUSH(a->arena, a->parts, (Part){name, ms, .note = note});
}

static void add_transfer(Account *a, const char *name, double ms, double bytes) {
    PUSH(a->arena, a->parts, (Part){name, ms, rate_text(a->arena, bytes, ms, 0), bytes});
}

static const char *peak_text(const Account *a) {
    return arena_format(a->arena, "peak %s", format_bytes((double)pool_peak(a->run->device)).text);
}

static void account_for_plan(Account *a) {
    const Run *run = a->run;
    const Profile *profile = &run->profile;
    const Plan *plan = run->code->plan;
    a->situation = (Situation){a->arena, run->program, plan, run->bindings.symbols, run->strategies};
    add_part(a, "allocation", profile->allocation_ms, peak_text(a));
    add_transfer(a, "transfers to the device", profile->upload_ms, profile->upload_bytes);
    if (profile->copy_bytes > 0) add_transfer(a, "copies for updates", profile->copy_ms, profile->copy_bytes);
    for (int k = 0; k < plan->kernels.count; k++)
        if (profile->kernels[k].launches || was_skipped(run, k)) add_kernel(a, &profile->kernels[k]);
    for (int section = 0; section < plan->graph.sections.count; section++)
        advise_on_loop(&a->situation, section, &a->advice);
}

// A phase's time includes its allocations, copies and messages, which overlap its kernels.
static void account_for_phases(Account *a) {
    const Traffic *traffic = split_traffic(a->run->split);
    for (int k = 0; k < traffic->plan->kernels.count; k++) {
        const Kernel *kernel = &traffic->plan->kernels.items[k];
        PhaseTime time = traffic->phases[k];
        if (!time.slabs) continue;
        Row row = {{kernel->name, time.ms, .note = arena_format(a->arena, "in %" PRId64 " slabs", time.slabs)},
                   .launches = time.slabs};
        add_steps(a->arena, &row, kernel);
        PUSH(a->arena, a->rows, row);
    }
}

static const char KERNELS[] = "kernels";

static Account take_account(Arena *arena, Run *run) {
    if (!run->profile.enabled || !run->has_results)
        fail(arena, STATUS_USAGE, "there is no profile: turn profiling on, and then run");
    Account a = {arena, run, .tally = program_tally(run->program)};
    add_part(&a, "set-up", run->device->setup_ms, NULL);
    add_part(&a, "compilation", a.tally.ms,
             arena_format(arena, "modules: %d generated, %d from the cache", a.tally.generated, a.tally.cache_hits));
    (run->split ? account_for_phases : account_for_plan)(&a);
    EACH (row, a.rows) a.kernels_ms += row->part.ms;
    add_part(&a, KERNELS, a.kernels_ms, NULL);
    add_part(&a, "transfers to the host", run->profile.download_ms, NULL);
    EACH (part, a.parts) a.total_ms += part->ms;
    return a;
}

static double fraction_of(double ms, double whole_ms) {
    return whole_ms > 0 ? ms / whole_ms : 0;
}

// --- Text

static void write_part(Text *text, const char *indent, Part part, double whole_ms) {
    write_time(text, arena_format(text->arena, "%s%s", indent, part.name), part.ms);
    text_add(text, " %4.0f%%%s%s\n", 100 * fraction_of(part.ms, whole_ms), part.note ? "   " : "",
             part.note ? part.note : "");
}

static void write_row(Text *text, const Account *a, const Row *row) {
    write_part(text, "  ", row->part, a->kernels_ms);
    text_add(text, "    lines %s\n", lines_text(text->arena, row->places));
    if (!row->verdict) return;
    text_put(text, "    ");
    write_verdict(text, row->verdict);
}

static void write_traffic(Text *text, const Account *a) {
    const Traffic *traffic = split_traffic(a->run->split);
    text_add(text, "%-32s %s\n", "allocation", peak_text(a));
    text_add(text, "%-32s %s to the device, %s from it\n", traffic->streamed ? "streamed" : "transfers",
             format_bytes(traffic->uploaded).text, format_bytes(traffic->downloaded).text);
    if (ranks_are_many(&a->run->program->context->ranks))
        text_add(text, "%-32s %s in %" PRId64 " messages\n", "sent to other ranks", format_bytes(traffic->sent).text,
                 traffic->messages);
}

static void write_text(Text *text, const Account *a) {
    EACH (part, a->parts) {
        if (part->name == KERNELS && a->run->split) write_traffic(text, a);
        write_part(text, "", *part, a->total_ms);
        if (part->name == KERNELS)
            EACH (row, a->rows) write_row(text, a, row);
    }
    write_time(text, "total", a->total_ms);
    text_put(text, "\n");
    write_advice(text, a->advice);
}

// --- JSON

static void json_part(Text *text, bool is_first, Part part, double whole_ms) {
    text_add(text, "%s{\"name\": ", is_first ? "" : ", ");
    text_add_quoted(text, part.name);
    text_put(text, ", \"ms\": ");
    text_add_decimal(text, part.ms, 5);
    text_put(text, ", \"share\": ");
    text_add_decimal(text, fraction_of(part.ms, whole_ms), 4);
    text_add(text, ", \"bytes\": %.0f", part.bytes);
    json_text(text, "note", part.note);
}

static void json_row(Text *text, const Account *a, const Row *row) {
    json_part(text, row == a->rows.items, row->part, a->kernels_ms);
    text_add(text, ", \"%s\": %" PRId64, a->run->split ? "slabs" : "launches", row->launches);
    json_names(text, "steps", row->steps);
    json_lines(text, row->places);
    json_verdict(text, row->verdict);
    text_put(text, "}");
}

static void json_traffic(Text *text, const Traffic *traffic) {
    text_add(text,
             ", \"traffic\": {\"uploaded\": %.0f, \"downloaded\": %.0f, \"sent\": %.0f, \"messages\": %" PRId64 "}",
             traffic->uploaded, traffic->downloaded, traffic->sent, traffic->messages);
}

// On one line, so that it can be told from any warnings before it.
static void write_json(Text *text, const Account *a) {
    text_put(text, "{\"total_ms\": ");
    text_add_decimal(text, a->total_ms, 5);
    text_add(text, ", \"peak_bytes\": %zu, \"modules_generated\": %d, \"modules_cached\": %d, \"parts\": [",
             pool_peak(a->run->device), a->tally.generated, a->tally.cache_hits);
    EACH (part, a->parts) {
        json_part(text, part == a->parts.items, *part, a->total_ms);
        text_put(text, "}");
    }
    text_put(text, "], \"kernels\": [");
    EACH (row, a->rows) json_row(text, a, row);
    text_put(text, "]");
    if (a->run->split) json_traffic(text, split_traffic(a->run->split));
    json_advice(text, a->advice);
    text_put(text, "}\n");
}

void report_profile(Text *text, Run *run, bool as_json) {
    Account account = take_account(text->arena, run);
    (as_json ? write_json : write_text)(text, &account);
}
