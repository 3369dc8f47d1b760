/* What the ikra-jit tool and the Python package need beyond <ikra/ikra.h>. Nothing here carries a promise: it may
 * change in any release. The rules at the top of that header hold here too. */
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

/* For a process that is about to die: removes the files that anything made from the context has begun to write. A
 * thread that goes on with one waits for ever. */
IKRA_API void ikra_context_abandon_files(ikra_context *context);

/* The array in the bytes of a .npy file. */
IKRA_API ikra_status ikra_array_from_npy(const void *bytes, size_t length, ikra_array **array, ikra_error **error);
/* The reverse. The bytes are released with ikra_text_free. */
IKRA_API ikra_status ikra_array_to_npy(ikra_array *array, char **bytes, size_t *length, ikra_error **error);
/* From now on it is an error to bind or set an integer that the float type of its input or param would round. */
IKRA_API void ikra_run_keep_integers_exact(ikra_run *run);

/* Does ikra_run_save's work, and gives what `ikra-jit run` prints, which only the first rank has all of. A profile
 * then has the time taken to bring the outputs to the host. */
IKRA_API ikra_status ikra_run_deliver(ikra_run *run, bool json, char **text, ikra_error **error);
/* Writes text to a file as an output is written, but over none that the program was made from. Without `text`, it only
 * refuses what it would. */
IKRA_API ikra_status ikra_program_save_text(ikra_program *program, const char *path, const char *text,
                                            ikra_error **error);

typedef struct {
    double ms;                 /* Spent compiling so far. */
    int generated, cache_hits; /* Modules. */
} ikra_compile_tally;

/* Whether it has neither loops of steps nor writes, prints or checkpoints. Unless it streams, an execution then has no
 * progress to tell, and no place at which to be cancelled. */
IKRA_API bool ikra_program_runs_straight(const ikra_program *program);
/* What the program has compiled so far. */
IKRA_API ikra_compile_tally ikra_program_tally(ikra_program *program);

/* Binds random data to every input that has none, and makes every execution do all the work, `keep` or not. */
IKRA_API ikra_status ikra_run_prepare_timing(ikra_run *run, ikra_error **error);
/* Times every piece of later executions, waiting after each. */
IKRA_API void ikra_run_enable_profile(ikra_run *run);
/* Those times for the latest execution, with each kernel's lines and what limits it, and any advice. */
IKRA_API ikra_status ikra_run_describe_profile(ikra_run *run, char **text, ikra_error **error);
/* The same, as one line of JSON. */
IKRA_API ikra_status ikra_run_describe_profile_json(ikra_run *run, char **text, ikra_error **error);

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
