// What the fuzzers of specs and blocks share. A refusal is an answer; they abort on what no text should cause.
#pragma once

#include <ikra/ikra.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline char *fuzz_text(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    if (!text) abort();
    if (size) memcpy(text, data, size);
    return text;
}

// Frees the error of a call, and tells whether there was none.
static inline bool fuzz_passed(ikra_status status, ikra_error **error) {
    if (status == IKRA_OK) return true;
    const char *message = ikra_error_message(*error);
    if (!message[0] || status == IKRA_ERROR_DEVICE || strncmp(message, "internal error", 14) == 0) {
        fprintf(stderr, "%s\n", ikra_error_report(*error));
        abort();
    }
    ikra_error_free(*error);
    *error = NULL;
    return false;
}

// Compiles for the CPU or for a GPU, without a device, and describes the program.
static inline void fuzz_compile(ikra_builder *builder, bool for_gpu, ikra_description what) {
    static ikra_context *contexts[2];
    ikra_context_options options = {.size = sizeof options, .arch = for_gpu ? "sm_90" : NULL, .no_cache = true};
    if (!contexts[for_gpu] && ikra_context_new_offline(&options, &contexts[for_gpu], NULL) != IKRA_OK) abort();
    ikra_error *error = NULL;
    ikra_program *program = NULL;
    char *text = NULL;
    if (fuzz_passed(ikra_program_compile(contexts[for_gpu], builder, NULL, &program, &error), &error))
        fuzz_passed(ikra_program_describe(program, what, &text, &error), &error);
    ikra_text_free(text);
    ikra_program_free(program);
}
