#include "report/report.h"

#include "support/workers.h"

static void json_gpu(Text *text, int ordinal, const Target *target) {
    text_add(text, ",\n  {\"device\": \"cuda:%d\", \"name\": ", ordinal);
    text_add_quoted(text, target->name);
    text_add(text,
             ", \"arch\": \"sm_%d\", \"multiprocessors\": %d, \"memory_bytes\": %.0f, \"peak_bytes_per_second\": %.0f}",
             target->chip.sm, target->chip.multiprocessors, (double)target->memory, target->peak_bandwidth);
}

void report_devices(Text *text, bool as_json) {
    if (as_json)
        text_add(text, "{\"devices\": [\n  {\"device\": \"cpu\", \"name\": \"cpu\", \"threads\": %d}",
                 processor_count());
    else
        text_add(text, "cpu     %d threads\n", processor_count());
    Error error;
    int count = 0;
    if (!cuda_count(&count, &error) && !as_json) text_add(text, "no GPU: %s\n", error.message);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        Target target;
        bool usable = cuda_describe(ordinal, &target, &error);
        if (usable && as_json) json_gpu(text, ordinal, &target);
        if (usable && !as_json)
            text_add(text, "cuda:%d  %s, sm_%d, %d multiprocessors, %s, %.0f GB/s\n", ordinal, target.name,
                     target.chip.sm, target.chip.multiprocessors, format_bytes((double)target.memory).text,
                     target.peak_bandwidth / 1e9);
        if (!usable && !as_json) text_add(text, "cuda:%d  cannot be used: %s\n", ordinal, error.message);
    }
    if (as_json) text_add(text, "\n]}\n");
}
