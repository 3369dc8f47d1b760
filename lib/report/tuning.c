// Profiles, and the results of tuning.
#include "report/report.h"

#include "exec/split/split.h"

#include <inttypes.h>

static void write_time(Text *text, const char *label, double ms) {
    Text number = {.arena = text->arena};
    text_add_decimal(&number, ms, 3);
    text_add(text, "%-32s %10s ms", label, text_string(&number));
}

static void write_rate(Text *text, double bytes, double ms, double peak) {
    if (ms > 0 && bytes > 0) text_add(text, " %7.0f GB/s", bytes / ms / 1e6);
    if (ms > 0 && bytes > 0 && peak > 0)
        text_add(text, ", %.0f%% of the peak of %.0f", 1e5 * bytes / ms / peak, peak / 1e9);
    text_add(text, "\n");
}

static bool was_skipped(const Run *run, int kernel) {
    const Plan *plan = run->code->plan;
    for (int i = 0; i < plan->actions.count; i++)
        if (plan->actions.items[i].kind == ACTION_LAUNCH && plan->actions.items[i].subject == kernel)
            return run->skipped[i] && !plan->kernels.items[kernel].on_host;
    return false;
}

// A phase's time includes its copies and messages, which overlap its kernels.
static void write_traffic(Text *text, const Run *run) {
    const Traffic *traffic = split_traffic(run->split);
    text_add(text, "%-32s peak %s\n", "allocation", format_bytes((double)pool_peak(run->device)).text);
    text_add(text, "%-32s %s to the device, %s from it\n", traffic->streamed ? "streamed" : "transfers",
             format_bytes(traffic->uploaded).text, format_bytes(traffic->downloaded).text);
    if (ranks_are_many(&run->program->context->ranks))
        text_add(text, "%-32s %s in %" PRId64 " messages\n", "sent to other ranks", format_bytes(traffic->sent).text,
                 traffic->messages);
    for (int k = 0; k < traffic->plan->kernels.count; k++) {
        if (!traffic->phases[k].slabs) continue;
        write_time(text, traffic->plan->kernels.items[k].name, traffic->phases[k].ms);
        text_add(text, "   in %" PRId64 " slabs\n", traffic->phases[k].slabs);
    }
}

void report_profile(Text *text, Run *run) {
    const Profile *profile = &run->profile;
    if (!profile->enabled || !run->has_results)
        fail(text->arena, STATUS_USAGE, "there is no profile: turn profiling on, and then run");
    CompileTally tally = program_tally(run->program);
    write_time(text, "set-up", run->device->setup_ms);
    text_add(text, "\n");
    write_time(text, "compilation", tally.ms);
    text_add(text, "   modules: %d generated, %d from the cache\n", tally.generated, tally.cache_hits);
    if (run->split) {
        write_traffic(text, run);
        return;
    }
    write_time(text, "allocation", profile->allocation_ms);
    text_add(text, "   peak %s\n", format_bytes((double)pool_peak(run->device)).text);
    write_time(text, "transfers to the device", profile->upload_ms);
    write_rate(text, profile->upload_bytes, profile->upload_ms, 0);
    for (int k = 0; k < run->code->plan->kernels.count; k++) {
        const KernelTime *time = &profile->kernels[k];
        if (!time->launches && !was_skipped(run, k)) continue;
        write_time(text, time->kernel->name, time->ms);
        if (time->launches > 1) text_add(text, "   in %" PRId64 " launches,", time->launches);
        if (time->launches)
            write_rate(text, time->bytes, time->ms, run->device->target.peak_bandwidth);
        else
            text_add(text, "   skipped, as its result was kept\n");
    }
}

static void json_trial(Text *text, const char *before, const Trial *trial) {
    text_add(text, "%s{\"block\": %d, \"items\": %d, \"ms\": ", before, trial->sizes.block, trial->sizes.items);
    text_add_decimal(text, trial->ms, 5);
    text_add(text, "}");
}

static void write_trial(Text *text, const char *label, const Trial *trial) {
    write_time(text,
               arena_format(text->arena, "  %s: block %d, %d items", label, trial->sizes.block, trial->sizes.items),
               trial->ms);
    text_add(text, "\n");
}

void report_tuning(Text *text, TunedVec kernels, bool as_json) {
    if (as_json)
        text_add(text, "{\"kernels\": [");
    else if (!kernels.count)
        text_add(text, "There is nothing to tune: only kernels on a GPU have launch sizes.\n");
    EACH (kernel, kernels) {
        const Trial *trials = kernel->trials.items;
        if (!as_json) {
            text_add(text, "%s, %" PRId64 " elements, %d candidates\n", kernel->name, kernel->elements,
                     kernel->trials.count);
            write_trial(text, "untuned", trials);
            write_trial(text, "chosen", &trials[kernel->best]);
            continue;
        }
        text_add(text, "%s\n  {\"name\": \"%s\", \"elements\": %" PRId64 ", \"driver_block\": %d",
                 kernel == kernels.items ? "" : ",", kernel->name, kernel->elements, kernel->suggested_block);
        json_trial(text, ", \"untuned\": ", trials);
        json_trial(text, ", \"chosen\": ", &trials[kernel->best]);
        for (int i = 0; i < kernel->trials.count; i++) json_trial(text, i ? ", " : ", \"candidates\": [", &trials[i]);
        text_add(text, "]}");
    }
    if (as_json) text_add(text, "\n]}\n");
}
