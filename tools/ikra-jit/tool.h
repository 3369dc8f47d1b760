// What the subcommands share. The tool is a process of its own, so a failure prints, cleans up and exits.
#pragma once

#include <ikra/unstable.h>
#include <limits.h>

enum { EXIT_INVALID = 1, EXIT_USAGE = 2, EXIT_RESOURCE = 3 };

typedef struct {
    char kind; // 'i' for --in, 'o' for --out, 's' for --set
    const char *name, *value;
} Assignment;

typedef struct {
    const char *command, *spec, *emit, *output;
    bool json, dot, profile, resume, distributed;
    int imagined_ranks;
    const ikra_type *accumulate; // NULL leaves it to the spec
    Assignment *assignments;
    int assignment_count;
    ikra_context_options context_options;
    ikra_program_options program_options;

    ikra_transport transport;
    void (*leave_ranks)(ikra_transport *transport); // NULL unless MPI has started
    ikra_error *error;
    ikra_builder *builder;
    ikra_context *context;
    ikra_program *program;
    ikra_run *run;
    char *text;
    int warnings_said; // of the context
} Tool;

// Prints to standard error, on the first rank alone.
__attribute__((format(printf, 2, 3))) void say(const Tool *tool, const char *format, ...);
// Exits with the error unless the status is IKRA_OK.
void check(Tool *tool, ikra_status status);
__attribute__((format(printf, 2, 3))) _Noreturn void fail_usage(Tool *tool, const char *format, ...);
_Noreturn void finish(Tool *tool, int status);
double now_ms(void);
// Gives the whole path of a file under the prefix that the tool is installed in, or false if it is not there.
bool find_installed(const char *file, char path[PATH_MAX]);
// Hands over `tool->text`, freeing what was there, for a call to fill.
char **new_text(Tool *tool);

void open_device(Tool *tool);
void open_offline(Tool *tool, const char *arch);
// Reads the spec, applies --set, --in and --out, and compiles it for the context that is open.
void compile_spec(Tool *tool);
// The same, and leaves a description of the program in `tool->text`.
void describe_spec(Tool *tool, ikra_description what);

// Does nothing without --distributed, or a second time.
void join_ranks(Tool *tool);
void imagine_ranks(Tool *tool, int ranks);
bool has_other_ranks(const Tool *tool);
bool all_ranks_say(Tool *tool, bool yes);

// Call this before any thread starts. From then on the tool says which context it has, and which run it is executing;
// NULL for none.
void start_watching(void);
void watch_context(ikra_context *context);
void watch_run(const ikra_run *run);
// As an ikra_print_callback. It keeps clear of the line of progress.
void watch_print(void *unused, const char *line);

typedef struct {
    const char *name, *arguments, *summary, *details;
    const char *options; // the letters of those that it takes beyond the shared ones
    bool takes_spec;
    void (*run)(Tool *tool);
} Command;

extern const Command RUN, CHECK, EXPLAIN, DUMP, BENCH, TUNE, DEVICES;

void parse_options(Tool *tool, const Command *command, int count, char **arguments);
void print_help(const Command *command);
