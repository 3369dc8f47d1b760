#include "tool.h"

#include <stdio.h>

static void run(Tool *tool) {
    open_device(tool);
    compile_spec(tool);
    check(tool, ikra_run_new(tool->program, &tool->run, &tool->error));
    check(tool, ikra_run_on_print(tool->run, watch_print, NULL, &tool->error));
    check(tool, ikra_run_resume(tool->run, tool->resume, &tool->error));
    check(tool, ikra_run_check_files(tool->run, &tool->error));
    if (tool->profile) ikra_run_enable_profile(tool->run);
    watch_run(tool->run);
    ikra_status status = ikra_run_execute(tool->run, &tool->error);
    watch_run(NULL);
    check(tool, status);

    // Nothing is printed before all is known to have gone well, so that standard output never holds half an answer.
    check(tool, ikra_run_deliver(tool->run, tool->json, new_text(tool), &tool->error));
    fputs(tool->text, stdout);
    if (!tool->profile) return;
    check(tool, (tool->json ? ikra_run_describe_profile_json : ikra_run_describe_profile)(tool->run, new_text(tool),
                                                                                          &tool->error));
    say(tool, "%s", tool->text);
}

const Command RUN = {
    "run",
    "SPEC [OPTION]...",
    "run a spec, and write or print its outputs",
    "Runs the spec, writes the outputs that have a file, and prints a summary of each. With --json it prints\n"
    "one object that holds every output that has no file.",
    "OjpRL",
    true,
    run};
