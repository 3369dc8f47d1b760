// Distributions compile libpng.a for executables, so it can reach only a `stderr` that is inside the library. The
// linker's --wrap sends it to this copy.
#include <stdio.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
extern FILE *__real_stderr __attribute__((visibility("default")));
FILE *__wrap_stderr;

__attribute__((constructor)) static void copy_stderr(void) {
    __wrap_stderr = __real_stderr;
}
// NOLINTEND(bugprone-reserved-identifier)
