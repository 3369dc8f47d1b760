#include "tool.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const Command *const COMMANDS[] = {&RUN, &CHECK, &EXPLAIN, &DUMP, &BENCH, &TUNE, &DEVICES, NULL};

// As one word for a shell.
static void print_path(FILE *stream, const char *path) {
    const char *quote = strpbrk(path, " \t\n!\"#$&'()*;<>?[\\]`{|}") ? "'" : "";
    fputs(quote, stream);
    for (const char *c = path; *c; c++) {
        if (*c == '\'')
            fputs("'\\''", stream);
        else
            fputc(*c, stream);
    }
    fputs(quote, stream);
}

static void print_example(FILE *stream) {
    char spec[PATH_MAX];
    fputs("\nExample:\n  ikra-jit run ", stream);
    if (find_installed("share/ikra-jit/ir-specs/mandelbrot.yaml", spec)) {
        print_path(stream, spec);
        fputs(" --out counts=mandelbrot.png\n", stream);
    } else {
        fputs("SPEC --in NAME=FILE --out NAME=FILE\n", stream);
    }
}

static void print_overview(FILE *stream) {
    fputs("Usage: ikra-jit COMMAND [SPEC] [OPTION]...\n\n"
          "Compiles a YAML pipeline of array commands into fused kernels, and runs it on a GPU or the "
          "CPU.\n\nCommands:\n",
          stream);
    for (const Command *const *command = COMMANDS; *command; command++)
        fprintf(stream, "  %-8s %s\n", (*command)->name, (*command)->summary);
    print_example(stream);
    fputs(
        "\n'ikra-jit COMMAND --help' lists a command's options. The exit status is 1 for an error in the spec or the\n"
        "data, or a fault; 2 for wrong usage; and 3 when the device or a resource fails.\n",
        stream);
}

static const Command *find_command(Tool *tool, const char *name) {
    for (const Command *const *command = COMMANDS; *command; command++)
        if (!strcmp((*command)->name, name)) return *command;
    fail_usage(tool, "unknown command '%s'; the commands are run, check, explain, dump, bench, tune and devices", name);
}

// If one is closed, the next file to be opened would take its number, and get what is printed. Writing to these fails.
static void occupy_standard_descriptors(void) {
    int file;
    do file = open("/dev/null", O_RDONLY);
    while (file >= 0 && file <= STDERR_FILENO);
    if (file >= 0) close(file);
}

int main(int count, char **arguments) {
    occupy_standard_descriptors();
    signal(SIGXFSZ, SIG_IGN); // so that standard output past a limit on its size is an error
    Tool tool = {.context_options.size = sizeof tool.context_options,
                 .program_options.size = sizeof tool.program_options};
    const char *first = count > 1 ? arguments[1] : "";
    if (count < 2) {
        print_overview(stderr);
        finish(&tool, EXIT_USAGE);
    } else if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help")) {
        if (count > 2)
            print_help(find_command(&tool, arguments[2]));
        else
            print_overview(stdout);
    } else if (!strcmp(first, "--version")) {
        printf("ikra-jit %s\n", ikra_version());
    } else {
        const Command *command = find_command(&tool, first);
        tool.command = command->name;
        parse_options(&tool, command, count - 1, arguments + 1);
        start_watching();
        command->run(&tool);
        all_ranks_say(&tool, true); // one of them may have failed since they last spoke
    }
    finish(&tool, EXIT_SUCCESS);
}
