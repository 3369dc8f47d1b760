#include "tool.h"

#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void say_warnings(Tool *tool) {
    for (const char *warning; (warning = ikra_context_warning(tool->context, tool->warnings_said));
         tool->warnings_said++)
        say(tool, "ikra-jit: %s\n", warning);
}

void finish(Tool *tool, int status) {
    if ((fflush(stdout) != 0 || ferror(stdout)) && !status) {
        fprintf(stderr, "ikra-jit: error: cannot write to standard output: %s\n", strerror(errno));
        status = EXIT_RESOURCE;
    }
    watch_run(NULL);
    watch_context(NULL);
    say_warnings(tool);
    free(tool->text);
    free(tool->assignments);
    ikra_run_free(tool->run);
    ikra_program_free(tool->program);
    ikra_builder_free(tool->builder);
    ikra_context_free(tool->context);
    ikra_error_free(tool->error);
    if (tool->leave_ranks) tool->leave_ranks(&tool->transport);
    exit(status);
}

void say(const Tool *tool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!tool->transport.rank) vfprintf(stderr, format, arguments);
    va_end(arguments);
}

void check(Tool *tool, ikra_status status) {
    if (status == IKRA_OK) return;
    if (has_other_ranks(tool)) status = ikra_transport_agree(&tool->transport, status, &tool->error);
    say(tool, "%s%s\n", ikra_error_line(tool->error) ? "" : "ikra-jit: ", ikra_error_report(tool->error));
    finish(tool, status == IKRA_ERROR_USAGE ? EXIT_USAGE : status <= IKRA_ERROR_FAULT ? EXIT_INVALID : EXIT_RESOURCE);
}

void fail_usage(Tool *tool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("ikra-jit: error: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nTry 'ikra-jit%s%s --help'.\n", tool->command ? " " : "", tool->command ? tool->command : "");
    finish(tool, EXIT_USAGE);
}

bool find_installed(const char *file, char path[PATH_MAX]) {
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) <= 0) return false;
    char from_self[PATH_MAX];
    int length = snprintf(from_self, sizeof from_self, "%s/../%s", dirname(self), file);
    return length < PATH_MAX && realpath(from_self, path);
}

double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

char **new_text(Tool *tool) {
    free(tool->text);
    tool->text = NULL;
    return &tool->text;
}

// The first rank speaks for all, unless some have a GPU.
static void say_why_no_gpu(Tool *tool) {
    const char *reason = ikra_context_fallback_reason(tool->context);
    if (all_ranks_say(tool, reason != NULL))
        say(tool, "ikra-jit: no GPU, so using the CPU: %s\n", reason);
    else if (reason)
        fprintf(stderr, "ikra-jit: no GPU for rank %d, so using the CPU: %s\n", tool->transport.rank, reason);
}

void open_device(Tool *tool) {
    join_ranks(tool);
    check(tool, ikra_context_new(&tool->context_options, &tool->context, &tool->error));
    say_why_no_gpu(tool);
    watch_context(tool->context);
    say_warnings(tool);
}

void open_offline(Tool *tool, const char *arch) {
    join_ranks(tool);
    tool->context_options.arch = arch;
    check(tool, ikra_context_new_offline(&tool->context_options, &tool->context, &tool->error));
    watch_context(tool->context);
}

static void load_spec(Tool *tool) {
    check(tool, ikra_builder_load(tool->spec, &tool->builder, &tool->error));
    if (tool->accumulate) check(tool, ikra_builder_accumulate(tool->builder, *tool->accumulate, &tool->error));
    if (tool->distributed || tool->context_options.memory_limit)
        check(tool, ikra_builder_map_files(tool->builder, &tool->error));
    for (const Assignment *a = tool->assignments; a < tool->assignments + tool->assignment_count; a++) {
        if (a->kind == 's') check(tool, ikra_builder_set(tool->builder, a->name, a->value, &tool->error));
        if (a->kind == 'o') check(tool, ikra_builder_output_file(tool->builder, a->name, a->value, &tool->error));
    }
    // Files come last, since the shape of a .bin may need the sizes.
    for (const Assignment *a = tool->assignments; a < tool->assignments + tool->assignment_count; a++)
        if (a->kind == 'i') check(tool, ikra_builder_input_file(tool->builder, a->name, a->value, &tool->error));
}

void compile_spec(Tool *tool) {
    load_spec(tool);
    check(tool,
          ikra_program_compile(tool->context, tool->builder, &tool->program_options, &tool->program, &tool->error));
    const char *warning;
    for (int i = 0; (warning = ikra_program_warning(tool->program, i)); i++) say(tool, "%s\n", warning);
}

void describe_spec(Tool *tool, ikra_description what) {
    compile_spec(tool);
    check(tool, ikra_program_describe(tool->program, what, new_text(tool), &tool->error));
}
