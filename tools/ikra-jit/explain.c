#include "tool.h"

#include <stdio.h>
#include <string.h>

static void explain(Tool *tool) {
    const ikra_context_options *options = &tool->context_options;
    if (tool->json && tool->dot) fail_usage(tool, "give --json or --dot, not both");
    if (!tool->imagined_ranks) join_ranks(tool);
    if (tool->distributed && !has_other_ranks(tool) && !tool->imagined_ranks) tool->imagined_ranks = 2;
    if (tool->imagined_ranks) imagine_ranks(tool, tool->imagined_ranks);
    bool names_gpu = options->device && !strncmp(options->device, "cuda", 4);
    if (options->arch && !names_gpu)
        open_offline(tool, options->arch);
    else
        open_device(tool);
    ikra_description style = tool->json  ? IKRA_DESCRIBE_PLAN_JSON
                             : tool->dot ? IKRA_DESCRIBE_PLAN_DOT
                                         : IKRA_DESCRIBE_PLAN;
    describe_spec(tool, style);
    fputs(tool->text, stdout);
}

const Command EXPLAIN = {
    "explain",
    "SPEC [OPTION]...",
    "show the kernels, what was fused into each, and why",
    "Shows each kernel's steps, buffers, bytes moved, work and span, launch sizes and occupancy, and why it\n"
    "did not fuse with the one before; its lines, and what limits it; and any change that is known to help.\n"
    "With --arch it shows the plan for that chip, and needs no GPU.\n"
    "For a run that streams or is distributed, it adds the phases, their halos, and what they gather.",
    "jgr",
    true,
    explain};
