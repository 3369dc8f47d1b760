#include "tool.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 36 };

static void draw_bar(void *stream, int done, int total) {
    fputs("\rtuning [", stream);
    for (int i = 0; i < BAR_WIDTH; i++) fputc(i * total < done * BAR_WIDTH ? '#' : ' ', stream);
    fprintf(stream, "] %d/%d%s", done, total, done == total ? "\r\033[K" : "");
}

static void tune(Tool *tool) {
    ikra_tune_options options = {sizeof options, tool->context_options.sizes_file, tool->json,
                                 isatty(STDERR_FILENO) ? draw_bar : NULL, stderr};
    if (options.sizes_file && access(options.sizes_file, F_OK) != 0) tool->context_options.sizes_file = NULL;
    open_device(tool);
    compile_spec(tool);
    check(tool, ikra_run_new(tool->program, &tool->run, &tool->error));
    check(tool, ikra_run_prepare_timing(tool->run, &tool->error));
    check(tool, ikra_run_tune(tool->run, &options, new_text(tool), &tool->error));
    fputs(tool->text, stdout);
}

const Command TUNE = {
    "tune",
    "SPEC [OPTION]...",
    "measure launch sizes, and remember the best",
    "Times each kernel with many block sizes and items per thread. The winners are remembered in the cache\n"
    "for this device, and with --sizes are also added to that file, which can be edited and shipped.",
    "j",
    true,
    tune};
