#include "tool.h"

#include <stdio.h>

// Replaces the tool's array with an output in host memory, and returns the milliseconds that took.
static double fetch(Tool *tool, const char *name) {
    double start = now_ms();
    ikra_array *result = NULL;
    ikra_array_free(tool->array);
    tool->array = NULL;
    check(tool, ikra_run_result(tool->run, name, &result, &tool->error));
    ikra_status status = ikra_array_to_host(result, &tool->array, &tool->error);
    ikra_array_free(result);
    check(tool, status);
    return now_ms() - start;
}

static const char *destination(Tool *tool, const char *name, ikra_save_options *options) {
    const char *path = NULL;
    check(tool, ikra_builder_destination(tool->builder, name, &path, options, &tool->error));
    return path;
}

// Files come first, so that standard output never holds half an answer.
static double deliver(Tool *tool, bool to_files) {
    double transfer_ms = 0;
    const char *name, *separator = "";
    for (int i = 0; (name = ikra_program_output_name(tool->program, i)); i++) {
        ikra_save_options options;
        const char *path = destination(tool, name, &options);
        if (tool->json ? (path != NULL) != to_files : !to_files) continue;
        if (!has_other_ranks(tool)) transfer_ms += fetch(tool, name);
        watch_over(NULL, path);
        if (path) check(tool, ikra_run_save_output(tool->run, i, tool->array, &tool->error));
        if (path && tool->json) continue;
        check(tool, tool->array ? ikra_array_describe(tool->array, tool->json, new_text(tool), &tool->error)
                                : ikra_run_describe_output(tool->run, name, tool->json, new_text(tool), &tool->error));
        if (tool->json)
            printf("%s\"%s\": %s", separator, name, tool->text);
        else
            printf("%s: %s%s%s\n", name, tool->text, path ? "  -> " : "", path ? path : "");
        separator = ", ";
    }
    return transfer_ms;
}

static void run(Tool *tool) {
    start_watching();
    open_device(tool);
    compile_spec(tool);
    const char *name;
    for (int i = 0; (name = ikra_program_output_name(tool->program, i)); i++)
        destination(tool, name, &(ikra_save_options){0});
    check(tool, ikra_run_new(tool->program, &tool->run, &tool->error));
    if (tool->profile) ikra_run_enable_profile(tool->run);
    watch_over(tool->run, NULL);
    ikra_status status = ikra_run_execute(tool->run, &tool->error);
    watch_over(NULL, NULL);
    check(tool, status);

    double transfer_ms = deliver(tool, true);
    if (tool->json) {
        printf("{");
        transfer_ms += deliver(tool, false);
        printf("}\n");
    }
    if (!tool->profile) return;
    check(tool, ikra_run_describe_profile(tool->run, new_text(tool), &tool->error));
    say(tool, "%s%-32s %10.3f ms\n", tool->text, "transfers to the host", transfer_ms);
}

const Command RUN = {
    "run",
    "SPEC [OPTION]...",
    "run a spec, and write or print its outputs",
    "Runs the spec, writes the outputs that have a file, and prints a summary of each. With --json it prints\n"
    "one object that holds every output that has no file.",
    "Ojp",
    true,
    run};
