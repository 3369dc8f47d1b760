#include "tool.h"

#include <stdio.h>

static void devices(Tool *tool) {
    check(tool, ikra_describe_devices(tool->json, new_text(tool), &tool->error));
    fputs(tool->text, stdout);
}

const Command DEVICES = {"devices",
                         "[OPTION]...",
                         "list the CPU and the GPUs",
                         "Lists the devices that --device can name, or says why there is no GPU.",
                         "j",
                         false,
                         devices};
