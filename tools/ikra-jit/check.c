#include "tool.h"

#include <stdio.h>

static void check_spec(Tool *tool) {
    open_offline(tool, tool->context_options.arch);
    describe_spec(tool, IKRA_DESCRIBE_SIGNATURE);
    fputs(tool->text, stdout);
}

const Command CHECK = {
    "check",
    "SPEC [OPTION]...",
    "check types and shapes, without running",
    "Checks the spec, and prints the type and shape of each input and output. It needs no GPU, and no data\n"
    "for inputs whose type and shape are declared.",
    "",
    true,
    check_spec};
