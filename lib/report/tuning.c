// The results of tuning.
#include "report/facts.h"

#include <inttypes.h>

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
