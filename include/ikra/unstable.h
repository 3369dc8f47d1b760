/* What the ikra-jit tool needs beyond <ikra/ikra.h>. Nothing here carries a promise: it may change in any release.
 * The rules at the top of that header hold here too. */
#ifndef IKRA_UNSTABLE_H
#define IKRA_UNSTABLE_H

#include <ikra/ikra.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Waits until the device has started. */
IKRA_API ikra_status ikra_context_await(ikra_context *context, ikra_error **error);
/* The most device memory that the context has held at once. */
IKRA_API size_t ikra_context_peak_bytes(ikra_context *context);
/* The chip, such as 90 for sm_90; 0 for a CPU. */
IKRA_API int ikra_context_chip(const ikra_context *context);
/* What `ikra-jit devices` prints. */
IKRA_API ikra_status ikra_describe_devices(bool json, char **text, ikra_error **error);

/* Where and how an output is to be saved; `*path` is NULL if it is not. Fails if the file surely cannot be written. */
IKRA_API ikra_status ikra_builder_destination(ikra_builder *builder, const char *output, const char **path,
                                              ikra_save_options *options, ikra_error **error);

/* Does ikra_run_save's work for one output. `fetched` is NULL, or the output on the host. */
IKRA_API ikra_status ikra_run_save_output(ikra_run *run, int index, ikra_array *fetched, ikra_error **error);

/* As ikra_array_describe, for a result that ranks may share. All have to call it, and only the first gets any text.
 * A rank for which it fails has to tell the others, with ikra_transport_agree. */
IKRA_API ikra_status ikra_run_describe_output(ikra_run *run, const char *name, bool json, char **text,
                                              ikra_error **error);

/* Removes what this process has so far written in the folder of `path`, and not finished; for one that is about to die.
 */
IKRA_API void ikra_discard_unfinished_files(const char *path);

typedef struct {
    double ms;                 /* Spent compiling so far. */
    int generated, cache_hits; /* Modules. */
} ikra_compile_tally;

/* What the program has compiled so far. */
IKRA_API ikra_compile_tally ikra_program_tally(ikra_program *program);

/* Binds random data to every input that has none, and makes every execution do all the work, `keep` or not. */
IKRA_API ikra_status ikra_run_prepare_timing(ikra_run *run, ikra_error **error);
/* Times every piece of later executions, waiting after each. */
IKRA_API void ikra_run_enable_profile(ikra_run *run);
/* Those times, for the latest execution. */
IKRA_API ikra_status ikra_run_describe_profile(ikra_run *run, char **text, ikra_error **error);

typedef struct {
    size_t size;
    const char *sizes_file; /* Gets the winners, as the cache does. */
    bool json;
    void (*progress)(void *context, int done, int total);
    void *progress_context;
} ikra_tune_options;

/* Times launch sizes for each kernel with the present bindings, and remembers the best. */
IKRA_API ikra_status ikra_run_tune(ikra_run *run, const ikra_tune_options *options, char **report, ikra_error **error);

#ifdef __cplusplus
}
#endif

#endif
