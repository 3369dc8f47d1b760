// The module's entrances. The HDF5 library may be built without threads in mind, so one call runs at a time. It prints
// its errors unless told otherwise, and the host program may use it too, so each call puts that setting back.
#include "library.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// --- Problems

static void describe(Hdf5Problem *problem, const char *format, va_list arguments) {
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
}

bool refuse(Hdf5Problem *problem, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    describe(problem, format, arguments);
    va_end(arguments);
    return false;
}

// The walk starts at the innermost error, which names the cause.
static herr_t add_cause(unsigned depth, const H5E_error2_t *error, void *argument) {
    Hdf5Problem *problem = argument;
    size_t length = strlen(problem->text);
    if (depth || !error->desc) return 0;
    if (error->min_num == H5E_TRUNCATED)
        refuse(problem, "it is cut short (%s)", error->desc);
    else if (error->min_num == H5E_NOTHDF5)
        refuse(problem, "it is not an HDF5 file, or it is cut short");
    else if (strstr(error->desc, "unable to lock"))
        refuse(problem, "it is locked, as by a program that still has it open for writing");
    else
        snprintf(problem->text + length, sizeof problem->text - length, ": %.*s", (int)strcspn(error->desc, "\n"),
                 error->desc);
    return 0;
}

bool refuse_as_library(Hdf5Problem *problem, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    describe(problem, format, arguments);
    va_end(arguments);
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, add_cause, problem);
    return false;
}

void release(hid_t id) {
    if (id > 0) H5Idec_ref(id);
}

// --- Entering and leaving

typedef struct {
    H5E_auto2_t function;
    void *argument;
} Printer;

static void silence(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

// After a damaged file the library complains as it shuts down. This runs before that, being registered after it.
static void start_library(void) {
    H5open();
    atexit(silence);
}

static Printer enter(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_mutex_lock(&lock);
    pthread_once(&once, start_library);
    Printer printer = {0};
    H5Eget_auto2(H5E_DEFAULT, &printer.function, &printer.argument);
    silence();
    return printer;
}

static bool leave(Printer printer, bool result) {
    H5Eclear2(H5E_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, printer.function, printer.argument);
    pthread_mutex_unlock(&lock);
    return result;
}

static Hdf5File *open_file(const char *path, bool is_netcdf, Hdf5Problem *problem) {
    Printer printer = enter();
    Hdf5File *file = file_open(path, is_netcdf, problem);
    leave(printer, true);
    return file;
}

static void close_file(Hdf5File *file) {
    Printer printer = enter();
    file_close(file);
    leave(printer, true);
}

static bool list(Hdf5File *file, const Hdf5Entry **entries, int *count, Hdf5Problem *problem) {
    Printer printer = enter();
    bool ok = file_list(file, problem);
    *entries = file->entries;
    *count = file->entry_count;
    return leave(printer, ok);
}

static bool select_dataset(Hdf5File *file, const char *name, Hdf5Dataset *dataset, Hdf5Problem *problem) {
    Printer printer = enter();
    return leave(printer, dataset_select(file, name, dataset, problem));
}

static bool read_rows(Hdf5File *file, const int64_t *sizes, int64_t first_row, int64_t rows, void *to,
                      Hdf5Problem *problem) {
    Printer printer = enter();
    return leave(printer, dataset_read(file, sizes, first_row, rows, to, problem));
}

static bool outline(const char *path, Hdf5Dataset *datasets, int count, Hdf5Problem *problem) {
    Printer printer = enter();
    return leave(printer, write_outline(path, datasets, count, problem));
}

__attribute__((visibility("default")))
const Hdf5Module ikra_hdf5_module_1 = {open_file, close_file, list, select_dataset, read_rows, outline};
