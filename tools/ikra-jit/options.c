#include "tool.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char letter; // names it in this file and in Command.options
    bool shared;
    const char *name, *value, *help;
} Option;

static const Option OPTIONS[] = {
    {'O', false, "out", "NAME=FILE",
     "write an output, or any other name, to a file: .npy, .npz, .h5, .csv, .png and others"},
    {'j', false, "json", NULL, "print JSON"},
    {'p', false, "profile", NULL, "say on standard error where the time went, and why; in JSON with --json"},
    {'R', false, "resume", NULL, "go on from the spec's checkpoint, if there is one"},
    {'L', false, "line-info", NULL, "put the spec's lines into a GPU's code, for ncu and compute-sanitizer"},
    {'g', false, "dot", NULL, "print a graph for Graphviz"},
    {'e', false, "emit", "STAGE", "ptx (the default), llvm, llvm-opt, ir, plan or graph"},
    {'o', false, "output", "FILE", "write to FILE instead of standard output; also -o"},
    {'r', false, "ranks", "COUNT", "show how so many ranks would share the run; needs no MPI"},
    {'i', true, "in", "NAME=FILE", "read an input from a file: .npy, .npz, .h5, .nc, .csv, .png, .bin and others"},
    {'s', true, "set", "NAME=VALUE", "give a param or a size a value"},
    {'d', true, "device", "DEVICE", "auto (the default: a GPU if one is free), cpu, cuda or cuda:N"},
    {'a', true, "arch", "ARCH", "the chip to generate code for, from sm_75 to sm_121"},
    {'m', true, "math", "MODE", "standard (the default), strict or fast"},
    {'A', true, "accumulate", "TYPE", "f64 or f32, for the sums that do not say; in place of the spec's"},
    {'F', true, "no-fuse", NULL, "make every step a kernel of its own"},
    {'T', true, "trap-nan", NULL, "make a fault of the first step that turns numbers into a NaN; nothing is fused"},
    {'P', true, "passes-per-trip", "N",
     "passes of a stencil loop in one trip through memory; a model's choice by default"},
    {'H', true, "host-loops", NULL, "run no loop as a cooperative kernel"},
    {'C', true, "no-cache", NULL, "neither read nor write the cache of code and tuned sizes"},
    {'z', true, "sizes", "FILE", "launch sizes, as tune writes them or in ATLAS's form"},
    {'l', true, "gpu-load", "PERCENT", "how busy the GPU is, to pick among the sizes in that file"},
    {'M', true, "memory-limit", "BYTES", "stream what needs more device memory; K, M and G are powers of 1024"},
    {'D', true, "distributed", NULL, "share the run among the processes that mpirun starts"},
    {'t', true, "threads", "COUNT", "threads on the CPU; one for each processor by default"},
    {'h', true, "help", NULL, "print this and exit"},
    {'v', true, "version", NULL, "print the version and exit"},
};

enum { OPTION_COUNT = sizeof OPTIONS / sizeof *OPTIONS };

static bool takes(const Command *command, const Option *option) {
    return strchr(command->options, option->letter) ||
           (option->shared && (command->takes_spec || strchr("hv", option->letter)));
}

void print_help(const Command *command) {
    printf("Usage: ikra-jit %s %s\n\n%s\n\nOptions:\n", command->name, command->arguments, command->details);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (takes(command, option))
            printf("  --%s %-*s %s\n", option->name, 20 - (int)strlen(option->name), option->value ? option->value : "",
                   option->help);
}

static void add_assignment(Tool *tool, char kind, const Option *option, char *text) {
    char *sign = strchr(text, '=');
    if (!sign || sign == text || !sign[1])
        fail_usage(tool, "--%s takes %s, not '%s'", option->name, option->value, text);
    *sign = '\0';
    tool->assignments[tool->assignment_count++] = (Assignment){kind, text, sign + 1};
}

static double parse_amount(Tool *tool, const Option *option, const char *text, double least, double most) {
    static const char units[] = "KMGT";
    char *end;
    double amount = strtod(text, &end);
    const char *unit = *end && option->letter == 'M' ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) amount *= (double)(1ULL << (10 * (unit - units + 1)));
    if (unit) end += 1 + strspn(end + 1, "iB");
    if (end == text || *end || !(amount >= least && amount <= most))
        fail_usage(tool, "--%s takes a number from %.0f to %.0f, not '%s'", option->name, least, most, text);
    return amount;
}

static ikra_math parse_math(Tool *tool, const char *text) {
    static const char *const names[] = {"standard", "strict", "fast"};
    for (int mode = 0; mode <= IKRA_MATH_FAST; mode++)
        if (!strcmp(text, names[mode])) return (ikra_math)mode;
    fail_usage(tool, "--math takes standard, strict or fast, not '%s'", text);
}

static const ikra_type *parse_accumulate(Tool *tool, const char *text) {
    static const ikra_type types[] = {IKRA_F32, IKRA_F64};
    if (strcmp(text, "f32") != 0 && strcmp(text, "f64") != 0)
        fail_usage(tool, "--accumulate takes f64 or f32, not '%s'", text);
    return &types[!strcmp(text, "f64")];
}

static void apply(Tool *tool, const Command *command, const Option *option, char *value) {
    ikra_context_options *context = &tool->context_options;
    switch (option->letter) {
    case 'O': add_assignment(tool, 'o', option, value); break;
    case 'i':
    case 's': add_assignment(tool, option->letter, option, value); break;
    case 'j': tool->json = true; break;
    case 'p': tool->profile = true; break;
    case 'R': tool->resume = true; break;
    case 'L': tool->program_options.line_info = true; break;
    case 'g': tool->dot = true; break;
    case 'e': tool->emit = value; break;
    case 'o': tool->output = value; break;
    case 'd': context->device = value; break;
    case 'a': context->arch = value; break;
    case 'm': tool->program_options.math = parse_math(tool, value); break;
    case 'A': tool->accumulate = parse_accumulate(tool, value); break;
    case 'F': tool->program_options.no_fuse = true; break;
    case 'T': tool->program_options.traps |= IKRA_TRAP_NAN; break;
    case 'P': tool->program_options.passes_per_trip = (int64_t)parse_amount(tool, option, value, 1, 1024); break;
    case 'D': tool->distributed = true; break;
    case 'r': tool->imagined_ranks = (int)parse_amount(tool, option, value, 1, 1 << 20); break;
    case 'H': tool->program_options.host_loops = true; break;
    case 'C': context->no_cache = true; break;
    case 'z': context->sizes_file = value; break;
    case 'l': context->gpu_load = (int)parse_amount(tool, option, value, 0, 100); break;
    case 'M': context->memory_limit = (size_t)parse_amount(tool, option, value, 1, 1e18); break;
    case 't': context->threads = (int)parse_amount(tool, option, value, 1, 4096); break;
    case 'h': print_help(command); finish(tool, EXIT_SUCCESS);
    default: printf("ikra-jit %s\n", ikra_version()); finish(tool, EXIT_SUCCESS);
    }
}

// getopt takes abbreviations, which a later option could make ambiguous; so only whole names count.
static bool is_spelled_out(const char *word, const Option *option) {
    size_t length = strlen(option->name);
    return word[1] != '-' ||
           (!strncmp(word + 2, option->name, length) && (!word[2 + length] || word[2 + length] == '='));
}

void parse_options(Tool *tool, const Command *command, int count, char **arguments) {
    struct option known[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++)
        known[i] = (struct option){OPTIONS[i].name, OPTIONS[i].value != NULL, NULL, OPTIONS[i].letter};
    tool->assignments = calloc((size_t)count, sizeof *tool->assignments);
    if (!tool->assignments) finish(tool, EXIT_RESOURCE);
    for (int letter, at = 1; (letter = getopt_long(count, arguments, "-:o:h", known, NULL)) != -1; at = optind) {
        const Option *option = OPTIONS;
        while (option < OPTIONS + OPTION_COUNT && option->letter != letter) option++;
        if (letter == 1 && command->takes_spec && !tool->spec)
            tool->spec = optarg;
        else if (letter == 1)
            fail_usage(tool, "unexpected argument '%s'", optarg);
        else if (letter == ':')
            fail_usage(tool, "%s needs a value", arguments[at]);
        else if (option == OPTIONS + OPTION_COUNT || !takes(command, option) || !is_spelled_out(arguments[at], option))
            fail_usage(tool, "'%s' has no option '%s'", command->name, arguments[at]);
        else
            apply(tool, command, option, optarg);
    }
    if (command->takes_spec && !tool->spec && optind < count) tool->spec = arguments[optind++];
    if (optind < count) fail_usage(tool, "unexpected argument '%s'", arguments[optind]);
    if (command->takes_spec && !tool->spec) fail_usage(tool, "'%s' needs a spec", command->name);
}
