/* libikra: array pipelines, fused and compiled at run time for an NVIDIA GPU or the CPU.
 *
 * Describe a pipeline with a builder, compile it into a program for a context, and execute it through a run.
 *
 * Ownership. A handle that comes back through an out-parameter is the caller's, to be released with its _free
 * function, which accepts NULL. A pointer that is returned is borrowed from the handle that was asked. Handles keep
 * alive whatever they need, so they may be freed in any order. Text that goes in is copied, and text that comes
 * back through an out-parameter is released with ikra_text_free.
 *
 * Errors. A call that can fail returns a status. If its last argument is not NULL, a failure also stores an error
 * there, which the caller frees; a success leaves it alone. A failed call changes nothing else, except as stated. But
 * after one of the CUDA driver's sticky errors, such as a bad address in any kernel of the process, a GPU is of no use
 * until the process is restarted. The message says so, later calls that need it fail at once, and frees still work.
 *
 * Floats. Every call works in IEEE's default mode, whatever rounding, flushing or traps the thread has set, and leaves
 * the thread's mode as it was, with no new flag. Callbacks are called in the default mode.
 *
 * Threads. Contexts, programs, arrays and sizers may be used from many threads at once. A builder or a run belongs
 * to one thread at a time. Any handle may move between threads. In the child of a fork, whatever came from a context
 * of the parent gives IKRA_ERROR_USAGE, and freeing it does nothing.
 *
 * Options. Each options struct starts with its own size, so that it can grow. Zero is every member's default, and
 * NULL stands for a struct of defaults. In C and in C++:  ikra_step_options step = IKRA_OPTIONS(ikra_step_options);
 */
#ifndef IKRA_IKRA_H
#define IKRA_IKRA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define IKRA_API __attribute__((visibility("default")))
#define IKRA_MAX_RANK 8

/* Initialises an options struct to its defaults, with no warning about the members that are left out. */
#ifdef __cplusplus
#define IKRA_OPTIONS(Type)                                                                                             \
    ([] {                                                                                                              \
        Type defaults{};                                                                                               \
        defaults.size = sizeof defaults;                                                                               \
        return defaults;                                                                                               \
    }())
#else
#define IKRA_OPTIONS(Type) {.size = sizeof(Type)}
#endif

typedef struct ikra_error ikra_error;
typedef struct ikra_context ikra_context;
typedef struct ikra_array ikra_array;
typedef struct ikra_builder ikra_builder;
typedef struct ikra_program ikra_program;
typedef struct ikra_run ikra_run;
typedef struct ikra_sizer ikra_sizer;

/* The version of the library, as "MAJOR.MINOR.PATCH". */
IKRA_API const char *ikra_version(void);
/* Releases text that a call gave. */
IKRA_API void ikra_text_free(char *text);

/* --- Errors --- */

typedef enum {
    IKRA_OK,
    IKRA_ERROR_INVALID, /* The pipeline or its data breaks a rule, or an input file cannot be read. */
    IKRA_ERROR_FAULT,   /* A block faulted while running. */
    IKRA_ERROR_USAGE,   /* An argument is null, unknown or out of place. */
    IKRA_ERROR_DEVICE,  /* The device or its driver is missing, or has failed. */
    IKRA_ERROR_MEMORY,
    IKRA_ERROR_FILE,     /* A file cannot be written. */
    IKRA_ERROR_CANCELLED /* See ikra_run_cancel. */
} ikra_status;

/* What the failed call returned. These functions take NULL as no error. */
IKRA_API ikra_status ikra_error_status(const ikra_error *error);
/* The cause, in one line. */
IKRA_API const char *ikra_error_message(const ikra_error *error);
/* "FILE:LINE:COLUMN: error: MESSAGE" with the source line and a caret, or "error: MESSAGE" if it has no place. The
 * reports of a pipeline's other errors follow that of its first, which the other functions here describe. */
IKRA_API const char *ikra_error_report(const ikra_error *error);
/* Counted from 1; 0 if the error has no place. */
IKRA_API int ikra_error_line(const ikra_error *error);
/* Likewise. */
IKRA_API int ikra_error_column(const ikra_error *error);
/* Releases an error, and its text. */
IKRA_API void ikra_error_free(ikra_error *error);

/* --- Ranks: processes that share each run, and split its arrays along the first axis ---
 *
 * Every rank makes a context with a transport, compiles the same pipeline, and gives it the same params and the same
 * whole inputs; an execution is refused if they differ. All have to make these calls on a run, in the same order: start
 * or execute, bind_part, result, read, result_part, check_files, save and feed_back. If one rank fails in such a call,
 * all fail with its error. <ikra/mpi.h> makes a transport of an MPI communicator. */

typedef struct {
    int peer;
    bool sends; /* Or else it receives. */
    void *data;
    size_t bytes;
} ikra_message;

/* Its functions return 0 for success. They are called on the thread that called the library, one at a time. One
 * that fails may leave no rank waiting: it has to fail on the others too, or end the job. */
typedef struct {
    size_t size;
    int rank, ranks;
    int local_rank, local_ranks; /* Among those of this machine. */
    bool takes_device_memory;    /* Whether a message's data may be a GPU's. */
    void *state;
    /* Replaces each value with the least that any rank has in its place. */
    int (*least)(void *state, int64_t *values, int count);
    /* Starts all the messages. Those from one rank to another arrive in the order of both their lists. */
    int (*start)(void *state, const ikra_message *messages, int count);
    /* Waits for them. */
    int (*finish)(void *state);
    /* The cause of the latest failure, in one line. It may be NULL, and so may what it returns. */
    const char *(*describe)(void *state, int code);
} ikra_transport;

/* Tells the other ranks how this one's own work has gone, such as compiling. Returns IKRA_OK if all have passed that;
 * otherwise the status of the first that has not, whose error replaces any in `*error`. A rank that has failed may also
 * call this while the others make one of the calls above, and needs no agreement on an error from one of those. */
IKRA_API ikra_status ikra_transport_agree(const ikra_transport *transport, ikra_status status, ikra_error **error);

/* --- Contexts: a device, its pool of memory, and the cache of compiled code --- */

typedef struct {
    size_t size;
    const char *device;     /* "auto" (the default: a GPU if one is free), "cpu", "cuda" or "cuda:N". */
    const char *arch;       /* Such as "sm_80", to generate code for an older chip than the GPU's. */
    const char *sizes_file; /* Launch sizes, as `ikra-jit tune` writes them or in ATLAS's form. */
    size_t memory_limit;    /* The most device memory to hold, in bytes. A run that needs more is streamed. */
    size_t cache_limit;     /* The most that the cache may take on disk, in bytes; 256 MiB by default. */
    int gpu_load;           /* From 0 to 100: how busy the GPU is, which picks among the entries of `sizes_file`. */
    int threads;            /* On the CPU; one for each processor by default. */
    bool no_cache;          /* Neither reads nor writes compiled code or tuned sizes. */
    /* Makes this one of several ranks. It is copied, but its state has to outlast the context. "auto" and "cuda" then
     * take a GPU by the local rank. */
    const ikra_transport *transport;
} ikra_context_options;

/* On a GPU the context shares the device's primary CUDA context. "auto" waits for that to start, and passes over a GPU
 * on which it cannot. Otherwise it starts in the background, and if memory is short, each later call tries again. */
IKRA_API ikra_status ikra_context_new(const ikra_context_options *options, ikra_context **context, ikra_error **error);
/* A context without a device, for `arch` or else the CPU. Its programs can be asked and described, but not run. */
IKRA_API ikra_status ikra_context_new_offline(const ikra_context_options *options, ikra_context **context,
                                              ikra_error **error);
/* Releases the handle. The device closes once no program, run or array needs it. */
IKRA_API void ikra_context_free(ikra_context *context);
/* Whether programs run on a GPU. */
IKRA_API bool ikra_context_is_gpu(const ikra_context *context);
/* The N of its "cuda:N", or -1 if it has no GPU. */
IKRA_API int ikra_context_device_number(const ikra_context *context);
/* Gives back the memory that its pool holds for later runs. */
IKRA_API void ikra_context_release_memory(ikra_context *context);
/* Such as "NVIDIA H100 80GB HBM3", or "cpu". */
IKRA_API const char *ikra_context_device_name(const ikra_context *context);
/* Why "auto" took the CPU, or NULL if it did not. */
IKRA_API const char *ikra_context_fallback_reason(const ikra_context *context);
/* Lines for the user, such as why "auto" passed over a GPU, or why the cache is not trusted; NULL past the last. More
 * may follow when the context has been used. */
IKRA_API const char *ikra_context_warning(const ikra_context *context, int index);

/* --- Arrays: immutable and row-major. An array of tuples, records or unions is one array for each field. --- */

typedef enum {
    IKRA_NIL = -4,
    IKRA_UNION,
    IKRA_RECORD,
    IKRA_TUPLE,
    IKRA_BOOL, /* One byte. */
    IKRA_I8,
    IKRA_I16,
    IKRA_I32,
    IKRA_I64,
    IKRA_U8,
    IKRA_U16,
    IKRA_U32,
    IKRA_U64,
    IKRA_F32,
    IKRA_F64,
    IKRA_F16,  /* IEEE binary16. */
    IKRA_BF16, /* The upper half of an IKRA_F32. */
    IKRA_C64,  /* A real and then an imaginary IKRA_F32, as in a float _Complex. */
    IKRA_C128  /* Likewise of IKRA_F64. */
} ikra_type;

typedef void (*ikra_release)(void *owner);

/* Copies host memory. `shape` may be NULL for rank 0. */
IKRA_API ikra_status ikra_array_copy(ikra_type type, int rank, const int64_t *shape, const void *data,
                                     ikra_array **array, ikra_error **error);
/* Borrows host memory, or with a `context` memory of its device, at any alignment. `release`, if not NULL, is called
 * with `owner`, on any thread, once nothing needs the memory any more, or before a failure returns. The memory is
 * written only if the array is bound as an output. It may change while no run is in flight, and each execution sees
 * what it then holds. Where no stream is given, the library's work on it comes after that queued on CUDA's stream 0. */
IKRA_API ikra_status ikra_array_borrow(ikra_context *context, ikra_type type, int rank, const int64_t *shape,
                                       const void *data, ikra_release release, void *owner, ikra_array **array,
                                       ikra_error **error);
/* The same for memory in any order: `data` is the element at 0 on every axis, and `strides` are the bytes from one
 * element to the next on each, which may be 0 or negative. On a device they are multiples of an element's size. Unless
 * they are those of a contiguous, row-major array, each execution works on a dense copy, and the array cannot be bound
 * as an output. */
IKRA_API ikra_status ikra_array_borrow_strided(ikra_context *context, ikra_type type, int rank, const int64_t *shape,
                                               const int64_t *strides, const void *data, ikra_release release,
                                               void *owner, ikra_array **array, ikra_error **error);

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* Borrows a DLPack tensor, with its strides, and calls its deleter once nothing needs it. After a failure it is
 * still the caller's. `context` may be NULL for a tensor on the host. */
IKRA_API ikra_status ikra_array_from_dlpack(ikra_context *context, struct DLManagedTensor *tensor, ikra_array **array,
                                            ikra_error **error);
/* The same for DLPack 1.x. */
IKRA_API ikra_status ikra_array_from_dlpack_versioned(ikra_context *context, struct DLManagedTensorVersioned *tensor,
                                                      ikra_array **array, ikra_error **error);
/* A tensor that shares the memory of an array of scalars until its deleter is called, which may be while work on it is
 * still queued. Writing to it changes the array, which as an input counts as borrowed from now on, and any run that has
 * it as a kept result. An array that is read-only is refused, since only a versioned tensor can say so. */
IKRA_API ikra_status ikra_array_to_dlpack(ikra_array *array, struct DLManagedTensor **tensor, ikra_error **error);
/* The same for DLPack 1.x. */
IKRA_API ikra_status ikra_array_to_dlpack_versioned(ikra_array *array, struct DLManagedTensorVersioned **tensor,
                                                    ikra_error **error);

/* An array of tuples that shares the memory of arrays of one shape. */
IKRA_API ikra_status ikra_array_zip(ikra_array *const *fields, int count, ikra_array **array, ikra_error **error);
/* Likewise an array of records of the class `name`, or for NULL of whichever an input has. An input takes the fields
 * that its type has, by their names. */
IKRA_API ikra_status ikra_array_record(const char *name, const char *const *names, ikra_array *const *fields, int count,
                                       ikra_array **array, ikra_error **error);
/* Likewise an array of unions. `tags` is of IKRA_U8, and picks among `members`, where NULL stands for nil. A tag that
 * is too large picks the last. To be bound from a device, the members have to be in the order that programs use:
 * records by name, tuples by length, the number, bool, nil. */
IKRA_API ikra_status ikra_array_union(ikra_array *tags, ikra_array *const *members, int count, ikra_array **array,
                                      ikra_error **error);

/* Where a value lies in the caller's memory: a number, or `count` `parts`. */
typedef struct ikra_layout {
    const char *name; /* Of a record's field, its name. Of a record that is outermost or in a union, its class. */
    ikra_type type;
    size_t offset;                   /* From the start of the part that holds it. */
    const struct ikra_layout *parts; /* The fields; of a union, its tag, of any integer type, and then its members. */
    int count;
    int64_t tag; /* Of a union's member, the value that selects it. */
} ikra_layout;

/* Copies structs in host memory, each `stride` bytes after the one before, into one array for each field. */
IKRA_API ikra_status ikra_array_from_structs(const ikra_layout *layout, size_t stride, int rank, const int64_t *shape,
                                             const void *structs, ikra_array **array, ikra_error **error);
/* Copies an array, wherever it is, into exactly `count` structs. Bytes that the layout does not name, and those of
 * members that a union does not hold, are left as they are. */
IKRA_API ikra_status ikra_array_to_structs(ikra_array *array, const ikra_layout *layout, size_t stride, int64_t count,
                                           void *structs, ikra_error **error);
/* The same elements on the context's device. What is there already is shared, not copied. */
IKRA_API ikra_status ikra_array_to_device(ikra_array *array, ikra_context *context, ikra_array **moved,
                                          ikra_error **error);
/* Likewise in host memory. */
IKRA_API ikra_status ikra_array_to_host(ikra_array *array, ikra_array **moved, ikra_error **error);
/* Copies an array of scalars, wherever it is, into exactly `bytes` of host memory. */
IKRA_API ikra_status ikra_array_read(const ikra_array *array, void *data, size_t bytes, ikra_error **error);
/* Reads a file in any format that describes itself: all but .bin. "FILE:part" picks a member, a dataset, a field or
 * columns. ikra_builder_input_file also knows what an input declares, and so reads a .bin, and records and labels from
 * a table. */
IKRA_API ikra_status ikra_array_load(const char *path, ikra_array **array, ikra_error **error);

typedef struct {
    size_t size;
    const char *colormap; /* For a .png: "gray", "heat" or "diverging". */
    double low, high;     /* The values at the ends of its scale; the array's finite extremes by default. */
} ikra_save_options;

/* Writes a file in the format of its extension, as ikra_run_save does. */
IKRA_API ikra_status ikra_array_save(ikra_array *array, const char *path, const ikra_save_options *options,
                                     ikra_error **error);
/* All of an array as JSON, or else one line about it. */
IKRA_API ikra_status ikra_array_describe(ikra_array *array, bool json, char **text, ikra_error **error);
/* Releases the handle. Work of the caller's own on the array's device memory has to have ended. */
IKRA_API void ikra_array_free(ikra_array *array);

/* The type of the elements. */
IKRA_API ikra_type ikra_array_type(const ikra_array *array);
/* From 0 to IKRA_MAX_RANK. */
IKRA_API int ikra_array_rank(const ikra_array *array);
/* One size for each axis. */
IKRA_API const int64_t *ikra_array_shape(const ikra_array *array);
/* The number of elements. */
IKRA_API int64_t ikra_array_count(const ikra_array *array);
/* The elements, in host or in device memory; NULL unless they are scalars, contiguous and row-major. */
IKRA_API const void *ikra_array_data(const ikra_array *array);
/* Whether any of its fields is in a GPU's memory. */
IKRA_API bool ikra_array_on_device(const ikra_array *array);
/* Counts the fields of tuples and records; of unions, the tags and then the members. */
IKRA_API int ikra_array_field_count(const ikra_array *array);
/* One of those, borrowed; NULL past the last. */
IKRA_API ikra_array *ikra_array_field(const ikra_array *array, int index);
/* The name of a record, or NULL. */
IKRA_API const char *ikra_array_class(const ikra_array *array);
/* The name of a record's field, or NULL. */
IKRA_API const char *ikra_array_field_name(const ikra_array *array, int index);
/* The field of that name, borrowed, or NULL. */
IKRA_API ikra_array *ikra_array_field_named(const ikra_array *array, const char *name);

/* --- Builders ---
 *
 * Each call says what the same key says in a spec, in the same text, with lists written "a, b". A builder only
 * records: the pipeline is checked when it is compiled. Optional text may be NULL. */

/* An empty builder. */
IKRA_API ikra_status ikra_builder_new(ikra_builder **builder, ikra_error **error);
/* A builder that holds a YAML spec from a file. */
IKRA_API ikra_status ikra_builder_load(const char *path, ikra_builder **builder, ikra_error **error);
/* The same from `text`, for which `name` stands in messages and paths. */
IKRA_API ikra_status ikra_builder_parse(const char *name, const char *text, ikra_builder **builder, ikra_error **error);
/* Releases a builder. Programs that were compiled from it stay. */
IKRA_API void ikra_builder_free(ikra_builder *builder);

/* Sets the default float type, IKRA_F32 or IKRA_F64. */
IKRA_API ikra_status ikra_builder_float(ikra_builder *builder, ikra_type type, ikra_error **error);
/* With IKRA_F32, sums and means of f32 or half floats may add short runs of terms in f32, unless a fold says otherwise.
 * The default is IKRA_F64. */
IKRA_API ikra_status ikra_builder_accumulate(ikra_builder *builder, ikra_type type, ikra_error **error);
/* Declares a record, as in ("Car", "street: i32, speed: f32"). */
IKRA_API ikra_status ikra_builder_record(ikra_builder *builder, const char *name, const char *fields,
                                         ikra_error **error);
/* Declares a param. Without a `type` it is weak; without a `value` every run has to set it. */
IKRA_API ikra_status ikra_builder_param(ikra_builder *builder, const char *name, const char *type, const char *value,
                                        bool constant, ikra_error **error);
/* Declares an input, as in ("u", "f32", "rows, cols"). What is left out comes from ikra_builder_data. */
IKRA_API ikra_status ikra_builder_input(ikra_builder *builder, const char *name, const char *type, const char *shape,
                                        ikra_error **error);
/* Gives an input its default data, which must be on the host. */
IKRA_API ikra_status ikra_builder_data(ikra_builder *builder, const char *input, ikra_array *data, ikra_error **error);
/* Says that runs will bind arrays like `model` to an input. The model, which may be anywhere and is not held, gives the
 * type and the shape that the input does not declare, and the sizes to compile for and to describe. The input then has
 * no default. NULL takes that back. */
IKRA_API ikra_status ikra_builder_input_like(ikra_builder *builder, const char *input, ikra_array *model,
                                             ikra_error **error);
/* Gives an input its default data from a file, which is read at once, by what has been declared and set so far. */
IKRA_API ikra_status ikra_builder_input_file(ikra_builder *builder, const char *input, const char *path,
                                             ikra_error **error);
/* From now on, maps each .npy input of plain numbers instead of reading it, so that only the rows that are used are
 * read. If the file is changed in place, executions and saves fail with an error that names it. The first mapping sets
 * a handler for SIGBUS, which passes on any that is not its own to the handler that it replaces. */
IKRA_API ikra_status ikra_builder_map_files(ikra_builder *builder, ikra_error **error);
/* Gives an input the words, "a, b", that its files may hold in place of 0, 1 and so on. */
IKRA_API ikra_status ikra_builder_labels(ikra_builder *builder, const char *input, const char *labels,
                                         ikra_error **error);
/* States how an input's table is laid out, by the keys of `table` in a spec: "header: true, separator: ';'". It
 * counts for files that are given afterwards. */
IKRA_API ikra_status ikra_builder_table(ikra_builder *builder, const char *input, const char *layout,
                                        ikra_error **error);
/* Gives an input the range, "low, high", from which data is drawn for timing. */
IKRA_API ikra_status ikra_builder_sample(ikra_builder *builder, const char *input, const char *range,
                                         ikra_error **error);
/* Gives a param, const or not, or a size a value, as --set does. NULL puts it back to its default. */
IKRA_API ikra_status ikra_builder_set(ikra_builder *builder, const char *name, const char *value, ikra_error **error);
/* Adds `def`s and `class`es. */
IKRA_API ikra_status ikra_builder_functions(ikra_builder *builder, const char *text, ikra_error **error);
/* Declares a constant, as in ("h", "1.0 / n") or ("weights", "[0.25, 0.5, 0.25]"). */
IKRA_API ikra_status ikra_builder_constant(ikra_builder *builder, const char *name, const char *block,
                                           ikra_error **error);
/* Includes "std/NAME", or a file, which is read at once. A relative path starts from the working directory. */
IKRA_API ikra_status ikra_builder_include(ikra_builder *builder, const char *path, ikra_error **error);
/* Makes an array, a param or a constant an output. */
IKRA_API ikra_status ikra_builder_output(ikra_builder *builder, const char *name, ikra_error **error);
/* Gives an output a file for ikra_run_save, in place of any that it had. Any other name that has been bound outside
 * procedures becomes an output, with the last value that it is given. */
IKRA_API ikra_status ikra_builder_output_file(ikra_builder *builder, const char *output, const char *path,
                                              ikra_error **error);
/* Gives an output its `colormap` and `range`. */
IKRA_API ikra_status ikra_builder_output_options(ikra_builder *builder, const char *output,
                                                 const ikra_save_options *options, ikra_error **error);

/* What a builder has been told of an input or a param. Later releases may add members at the end. */
typedef struct {
    const char *name;
    bool has_type, has_shape;
    bool has_default; /* Data, a file or a value. */
    bool is_const;
} ikra_declaration;

/* The inputs, in the order of their declaration; NULL past the last. It lasts until the next call on the builder. */
IKRA_API const ikra_declaration *ikra_builder_declared_input(ikra_builder *builder, int index);
/* Likewise the params. */
IKRA_API const ikra_declaration *ikra_builder_declared_param(ikra_builder *builder, int index);

typedef struct {
    size_t size;
    const char *shape, *index, *type;
    int block, grid; /* Launch hints. */
    bool keep;
    const char *first, *axis; /* Only for a sort. */
    bool stack;               /* Only for a map or a scatter. */
} ikra_step_options;

/* A verb refuses the members that it has no key for. */
typedef struct {
    size_t size;
    const char *op, *init, *axis, *where, *restart;
    bool commutative, keepdims, exclusive;
    const char *segments, *onto;
    bool reverse, sequential;
    const char *accumulate; /* "f32" or "f64". */
} ikra_fold_options;

/* Each verb adds one step, whose result is named `into`, or replaces a part such as "u[0, :]". A map has the block's
 * value at each position. */
IKRA_API ikra_status ikra_builder_map(ikra_builder *builder, const char *into, const char *block,
                                      const ikra_step_options *step, ikra_error **error);
/* Tuples of `arrays`, "a, b". */
IKRA_API ikra_status ikra_builder_zip(ikra_builder *builder, const char *into, const char *arrays,
                                      const ikra_step_options *step, ikra_error **error);
/* The same elements in a new shape, one entry of which may be -1. */
IKRA_API ikra_status ikra_builder_reshape(ikra_builder *builder, const char *into, const char *array, const char *shape,
                                          const ikra_step_options *step, ikra_error **error);
/* Arrays or views, "a, b[1:]", one after another along `axis`, by default the first. */
IKRA_API ikra_status ikra_builder_concat(ikra_builder *builder, const char *into, const char *arrays, const char *axis,
                                         const ikra_step_options *step, ikra_error **error);
/* A map whose subscripts of the arrays `over` are offsets. `border` and `offsets` are YAML, such as "[{pad: 0}, wrap]"
 * and "{distance: 2}". */
IKRA_API ikra_status ikra_builder_stencil(ikra_builder *builder, const char *into, const char *block, const char *over,
                                          const char *border, const char *offsets, const ikra_step_options *step,
                                          ikra_error **error);
/* Folds the block's values along some axes, by default all. */
IKRA_API ikra_status ikra_builder_reduce(ikra_builder *builder, const char *into, const char *block,
                                         const ikra_fold_options *fold, const ikra_step_options *step,
                                         ikra_error **error);
/* Running folds along one axis, by default the last. */
IKRA_API ikra_status ikra_builder_scan(ikra_builder *builder, const char *into, const char *block,
                                       const ikra_fold_options *fold, const ikra_step_options *step,
                                       ikra_error **error);
/* The block's values where the block `where` is true. */
IKRA_API ikra_status ikra_builder_select(ikra_builder *builder, const char *into, const char *block, const char *where,
                                         const ikra_step_options *step, ikra_error **error);
/* An array of the shape `bins`, with each value folded into the cell `at`. With `onto`, `bins` is NULL. */
IKRA_API ikra_status ikra_builder_scatter(ikra_builder *builder, const char *into, const char *block, const char *at,
                                          const char *bins, const ikra_fold_options *fold,
                                          const ikra_step_options *step, ikra_error **error);
/* The values ordered along an axis, by default the last, by the block `by` or for NULL by themselves. */
IKRA_API ikra_status ikra_builder_sort(ikra_builder *builder, const char *into, const char *block, const char *by,
                                       bool descending, const ikra_step_options *step, ikra_error **error);

typedef struct {
    size_t size;
    const char *axis;   /* One or several, as in "0, 1"; by default the last. */
    const char *length; /* Of the result's last axis among those, if it is both real and inverse. */
    bool inverse, real;
} ikra_fft_options;

/* The discrete Fourier transform of the block's values, with the signs and the scaling of numpy.fft. */
IKRA_API ikra_status ikra_builder_fft(ikra_builder *builder, const char *into, const char *block,
                                      const ikra_fft_options *fft, const ikra_step_options *step, ikra_error **error);
/* A fault wherever the block is false. */
IKRA_API ikra_status ikra_builder_assert(ikra_builder *builder, const char *block, const char *message,
                                         const ikra_step_options *step, ikra_error **error);
/* Saves arrays, such as "u" or "u, v", when the run comes to it. `every` and `picture` may be NULL. */
IKRA_API ikra_status ikra_builder_write(ikra_builder *builder, const char *names, const char *file, const char *every,
                                        const ikra_save_options *picture, ikra_error **error);
/* Gives a line to the callback of ikra_run_on_print. `every` may be NULL. */
IKRA_API ikra_status ikra_builder_print(ikra_builder *builder, const char *text, const char *every, ikra_error **error);
/* What a procedure gives, as in ("u", "smooth(u, f, 2)"). */
IKRA_API ikra_status ikra_builder_call(ikra_builder *builder, const char *into, const char *call,
                                       const ikra_step_options *step, ikra_error **error);

typedef struct {
    size_t size;
    const char *counter;
    const char *until;                              /* Only for a repeat. */
    const char *collect;                            /* YAML, such as "{history: change}". */
    const char *checkpoint_file, *checkpoint_every; /* Both or neither. */
} ikra_loop_options;

/* Each of these three opens a section. It holds the steps that are added up to its ikra_builder_end, and may nest. */
IKRA_API ikra_status ikra_builder_repeat(ikra_builder *builder, const char *count, const ikra_loop_options *loop,
                                         ikra_error **error);
/* A loop that tests its condition before each pass. */
IKRA_API ikra_status ikra_builder_while(ikra_builder *builder, const char *condition, const ikra_loop_options *loop,
                                        ikra_error **error);
/* A branch. */
IKRA_API ikra_status ikra_builder_if(ikra_builder *builder, const char *condition, ikra_error **error);
/* Begins the other arm of the open `if`. */
IKRA_API ikra_status ikra_builder_else(ikra_builder *builder, ikra_error **error);
/* Opens a procedure, which likewise holds the steps up to its ikra_builder_end, but stands inside nothing. `takes` has
 * names with or without shapes, as in "u: [rows, cols], f, count: []". */
IKRA_API ikra_status ikra_builder_procedure(ikra_builder *builder, const char *name, const char *takes,
                                            const char *gives, ikra_error **error);
/* Closes the innermost open section, or else the open procedure. */
IKRA_API ikra_status ikra_builder_end(ikra_builder *builder, ikra_error **error);

/* --- Programs --- */

typedef enum {
    IKRA_MATH_STANDARD, /* IEEE arithmetic, in which a multiply and an add of one block may fuse. */
    IKRA_MATH_STRICT,   /* They never fuse. */
    IKRA_MATH_FAST      /* Division and math functions may be approximate. */
} ikra_math;

enum {
    /* The first step that turns numbers into a NaN is a fault. Nothing is fused, as with no_fuse. */
    IKRA_TRAP_NAN = 1
};

typedef struct {
    size_t size;
    ikra_math math;
    bool no_fuse; /* Makes every step a kernel of its own. */
    /* How many passes a loop of stencils does in one trip through memory, where it can do several. A cost
     * model chooses by default. */
    int64_t passes_per_trip;
    bool host_loops; /* Runs no loop as a cooperative kernel, which holds the whole GPU until it ends. */
    /* If not 0, a GPU's code says which line of the spec each instruction comes from, for profilers and debuggers. */
    int64_t line_info;
    uint64_t traps; /* IKRA_TRAP_NAN, or 0. */
} ikra_program_options;

/* Checks the pipeline as it stands, reads the default files of inputs that have no data, and compiles. New params
 * and sizes need no new program, though the first run to need another variant of a kernel compiles that. */
IKRA_API ikra_status ikra_program_compile(ikra_context *context, ikra_builder *builder,
                                          const ikra_program_options *options, ikra_program **program,
                                          ikra_error **error);
/* Releases the handle. Its runs stay. */
IKRA_API void ikra_program_free(ikra_program *program);
/* The names of the outputs; NULL past the last. */
IKRA_API const char *ikra_program_output_name(const ikra_program *program, int index);
/* The warnings, in the form of ikra_error_report; NULL past the last. */
IKRA_API const char *ikra_program_warning(const ikra_program *program, int index);

/* Something that a program takes or gives. Later releases may add members at the end. */
typedef struct {
    const char *name;
    ikra_type type;
    const char *type_text; /* As a spec writes it, such as "[f32, i32]". */
    int rank;
    const int64_t *shape;          /* -1 for a size that is not fixed. */
    const char *const *size_names; /* NULL for a size that has no name. */
    bool has_default;              /* Of an input or a param. */
    const char *file;              /* Of an output, or NULL; and how it is saved. */
    const ikra_save_options *save;
} ikra_variable;

/* The inputs, in the order of their declaration; NULL past the last. */
IKRA_API const ikra_variable *ikra_program_input(const ikra_program *program, int index);
/* Likewise what ikra_run_set_int and its kin can set: the params that are not const, and the named sizes. */
IKRA_API const ikra_variable *ikra_program_param(const ikra_program *program, int index);
/* Likewise the outputs. */
IKRA_API const ikra_variable *ikra_program_output(const ikra_program *program, int index);

typedef enum {
    IKRA_DESCRIBE_SIGNATURE, /* As `ikra-jit check` prints it. */
    IKRA_DESCRIBE_PLAN,      /* As `ikra-jit explain` does, and the next two with --json and --dot. */
    IKRA_DESCRIBE_PLAN_JSON,
    IKRA_DESCRIBE_PLAN_DOT,
    IKRA_DESCRIBE_SCALAR_FORM, /* The compiler's own IR. */
    IKRA_DESCRIBE_LLVM,
    IKRA_DESCRIBE_OPTIMIZED_LLVM,
    IKRA_DESCRIBE_PTX,         /* Only with a GPU's context, or an offline one with an `arch`. */
    IKRA_DESCRIBE_GRAPH,       /* As `ikra-jit dump --emit graph` prints it: the checked steps, before fusion. */
    IKRA_DESCRIBE_PLAN_LISTING /* As `ikra-jit dump --emit plan` does: the kernels, and what the host does. */
} ikra_description;

/* Describes what a run with the program's default data and params would do. The text changes between releases. */
IKRA_API ikra_status ikra_program_describe(ikra_program *program, ikra_description what, char **text,
                                           ikra_error **error);

/* --- Runs: bindings, buffers and kept results --- */

/* A run with nothing bound but the defaults. Each thread that executes a program needs its own. */
IKRA_API ikra_status ikra_run_new(ikra_program *program, ikra_run **run, ikra_error **error);
/* Releases a run, after waiting for any work in flight. */
IKRA_API void ikra_run_free(ikra_run *run);

/* Binds an input until it is bound again. A host array is converted to the input's type, though never rounded to one
 * that was only inferred from its default data, and is uploaded by the first execution that reads it. Borrowed memory
 * is converted and uploaded by every execution, and what depends on it is not kept. An array on the device is used
 * where it is. */
IKRA_API ikra_status ikra_run_bind(ikra_run *run, const char *input, ikra_array *array, ikra_error **error);
/* Binds only this rank's rows of an input: any number, which come after those of the ranks before. */
IKRA_API ikra_status ikra_run_bind_part(ikra_run *run, const char *input, ikra_array *rows, ikra_error **error);
/* Binds a copy of host memory, as ikra_array_copy makes it. */
IKRA_API ikra_status ikra_run_bind_copy(ikra_run *run, const char *input, ikra_type type, int rank,
                                        const int64_t *shape, const void *data, ikra_error **error);
/* Makes every execution write an output into `array`, until this is called again; NULL ends that. The array borrows
 * memory, on the host or the device, and has the output's type and shape. A first axis whose size only running can tell
 * may be longer, and the rest of it is then unspecified, as is all of it after a failure. An execution is refused if
 * the memory overlaps that of an input or of another output. */
IKRA_API ikra_status ikra_run_bind_output(ikra_run *run, const char *output, ikra_array *array, ikra_error **error);
/* Fills in the shape that an output has with the present bindings; `shape` needs room for its rank. A size that only
 * running can tell is -1 until the run has its results. */
IKRA_API ikra_status ikra_run_output_shape(ikra_run *run, const char *output, int64_t *shape, ikra_error **error);
/* Sets a param or a size. Its type stays, and a value that does not fit is an error. */
IKRA_API ikra_status ikra_run_set_int(ikra_run *run, const char *name, int64_t value, ikra_error **error);
/* Likewise. */
IKRA_API ikra_status ikra_run_set_uint(ikra_run *run, const char *name, uint64_t value, ikra_error **error);
/* Likewise. */
IKRA_API ikra_status ikra_run_set_float(ikra_run *run, const char *name, double value, ikra_error **error);
/* Likewise, for a complex param. The calls above give one an imaginary part of 0. */
IKRA_API ikra_status ikra_run_set_complex(ikra_run *run, const char *name, double real, double imaginary,
                                          ikra_error **error);
/* Puts a param or a size back to what it was when the program was compiled. A size then follows the inputs again. */
IKRA_API ikra_status ikra_run_unset(ikra_run *run, const char *name, ikra_error **error);
/* Takes back all that has been bound and set, and drops the results, so that the run holds nothing of the caller's.
 * Callbacks stay, and so do kept results that follow from the defaults alone. */
IKRA_API ikra_status ikra_run_reset(ikra_run *run, ikra_error **error);

/* CUDA's legacy default stream, which CUDA itself and PyTorch also know as 0. */
#define IKRA_DEFAULT_STREAM ((void *)1)

/* Queues the program on `stream`, a CUstream or cudaStream_t, or for NULL on the run's own, which is ordered with
 * CUDA's stream 0 if any borrowed memory is bound. It returns early unless the host needs a size from the device, has a
 * loop to see through, or has to read or write borrowed memory itself. Until ikra_run_wait the run refuses every other
 * call. On the CPU, when streaming and with several ranks, the work is done here. A failure of either call drops the
 * previous results, and but for a sticky error leaves the run and its context usable. While the stream is being
 * captured into a CUDA graph, both are refused with IKRA_ERROR_USAGE, which changes neither the run nor the capture. */
IKRA_API ikra_status ikra_run_start(ikra_run *run, void *stream, ikra_error **error);
/* Waits for the work that was started, and reports any fault. */
IKRA_API ikra_status ikra_run_wait(ikra_run *run, ikra_error **error);
/* Starts and waits. */
IKRA_API ikra_status ikra_run_execute(ikra_run *run, ikra_error **error);
/* Unlike the other calls on a run, these two may come from any thread, until the run is freed.
 *
 * Ends the execution in progress, whose start or wait then fails with IKRA_ERROR_CANCELLED. Loops of steps end within
 * a few passes; a loop inside a block is not interrupted. Returns false, and does nothing, if there is no execution. */
IKRA_API bool ikra_run_cancel(ikra_run *run);
/* Tells how many passes the outermost loop in progress has finished, and how many it may run: 0 if there is no limit.
 * Returns false outside loops, and in one that has become a single map. */
IKRA_API bool ikra_run_progress(const ikra_run *run, int64_t *passes, int64_t *most_passes);
/* An output, or the result of a step with `keep`, where it was computed. Ask before the next start, bind or set;
 * the array itself stays as it is whatever the run does later, unless it shares borrowed memory. */
IKRA_API ikra_status ikra_run_result(ikra_run *run, const char *name, ikra_array **array, ikra_error **error);
/* With several ranks, ikra_run_result gathers all of an array to each. This gives each its even share of the rows, in
 * the order of the ranks, and the number of the first. An array of rank 0 comes whole. */
IKRA_API ikra_status ikra_run_result_part(ikra_run *run, const char *name, ikra_array **rows, int64_t *first_row,
                                          ikra_error **error);
/* Copies such a result, of scalars, into exactly `bytes` of host memory. */
IKRA_API ikra_status ikra_run_read(ikra_run *run, const char *name, void *data, size_t bytes, ikra_error **error);

/* These two are called on the thread that starts the run, of rank 0 alone, and must not use the run. */
typedef void (*ikra_print_callback)(void *context, const char *line);
/* Returns true to take the array, which is on the host, in place of its file; the host program then frees it. */
typedef bool (*ikra_write_callback)(void *context, const char *name, const char *file, ikra_array *array);

/* Without a callback, the lines of `print` steps go nowhere. */
IKRA_API ikra_status ikra_run_on_print(ikra_run *run, ikra_print_callback callback, void *context, ikra_error **error);
/* The callback is offered each array of each `write` step. NULL takes it away. */
IKRA_API ikra_status ikra_run_on_write(ikra_run *run, ikra_write_callback callback, void *context, ikra_error **error);
/* Whether executions go on from the checkpoints that there are. One of other steps, params or inputs is refused. */
IKRA_API ikra_status ikra_run_resume(ikra_run *run, bool resumes, ikra_error **error);

/* Refuses, before the work, whatever the run's writes and ikra_run_save can be known to refuse with the present
 * bindings. */
IKRA_API ikra_status ikra_run_check_files(ikra_run *run, ikra_error **error);
/* Writes each output that has a file. All are complete and synced before any takes its name, so a failure leaves every
 * file as it was. It refuses to replace a file that is read-only, the spec, one that was only partly read, or another
 * output. A file that is replaced keeps its owner, group, mode and ACL, as far as the process may set them. */
IKRA_API ikra_status ikra_run_save(ikra_run *run, ikra_error **error);
/* Binds each input to the output of the same name, where that is, for the next step of a simulation. */
IKRA_API ikra_status ikra_run_feed_back(ikra_run *run, ikra_error **error);

/* --- Sizers: the kernel-size optimizer, for the caller's own kernels --- */

typedef struct {
    size_t size;
    int block, grid;           /* Used as given; an error if the device cannot honour them. */
    int64_t max_total_threads; /* The grid never holds more. */
    bool cooperative;          /* The whole grid has to be resident at once. */
} ikra_kernel_options;

typedef struct {
    unsigned grid[3], block[3];
} ikra_launch_size;

/* The context has to be a GPU's. Entries of its `sizes_file` come before hints, and hints before the model. */
IKRA_API ikra_status ikra_sizer_new(ikra_context *context, ikra_sizer **sizer, ikra_error **error);
/* Releases a sizer. The kernels stay their owner's. */
IKRA_API void ikra_sizer_free(ikra_sizer *sizer);
/* Registers a CUfunction of the device's primary context as number 0 under `name`, in place of any that was there. */
IKRA_API ikra_status ikra_sizer_register(ikra_sizer *sizer, const char *name, void *function,
                                         const ikra_kernel_options *options, ikra_error **error);
/* Registers `count` of them, numbered from `offset`. */
IKRA_API ikra_status ikra_sizer_register_set(ikra_sizer *sizer, const char *name, void *const *functions, int count,
                                             int offset, const ikra_kernel_options *options, ikra_error **error);
/* The sizes for a launch whose work needs `threads`, or 0 to fill the device. A kernel has to loop over its work by
 * grid strides if that may exceed its maximum, its hint, or what a cooperative grid can hold. */
IKRA_API ikra_status ikra_sizer_get(ikra_sizer *sizer, const char *name, int number, int dynamic_shared_bytes,
                                    int64_t threads, ikra_launch_size *size, ikra_error **error);
/* Chooses exactly the threads that are needed, where a block can divide them, over whole warps and whole waves. */
IKRA_API void ikra_sizer_use_minimal_sizes(ikra_sizer *sizer, bool minimal);
/* Whether the device can keep a whole grid resident. */
IKRA_API bool ikra_sizer_has_cooperative_launch(const ikra_sizer *sizer);
/* Whether its kernels can launch kernels. */
IKRA_API bool ikra_sizer_has_dynamic_parallelism(const ikra_sizer *sizer);

#ifdef __cplusplus
}
#endif

#endif
