// Any text as a spec, as far as its plan. The length picks the target.
#include "fuzz.h"

static bool includes_only_std(const char *text) {
    static const char line[] = "include: [std/linalg]";
    for (const char *at = text; (at = strstr(at, "include")); at++)
        if (strncmp(at, line, strlen(line)) != 0) return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    // No spec may name a file to read, and an escape could spell the key.
    bool is_safe = !strstr(text, "file") && includes_only_std(text) && !strchr(text, '\\');
    ikra_builder *builder = NULL;
    ikra_error *error = NULL;
    if (is_safe && fuzz_passed(ikra_builder_parse("fuzz.yaml", text, &builder, &error), &error))
        fuzz_compile(builder, size % 2, IKRA_DESCRIBE_PLAN);
    ikra_builder_free(builder);
    free(text);
    return is_safe ? 0 : -1;
}
