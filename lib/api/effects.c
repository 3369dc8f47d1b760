// What the host program chooses about a run's writes, prints and checkpoints.
#include "api/api.h"

#include "exec/run.h"

ikra_status ikra_run_on_print(ikra_run *run, ikra_print_callback callback, void *context, ikra_error **error) {
    REQUIRE(run != NULL);
    Error failure;
    if (!run_is_idle(run, &failure)) return api_failure(&failure, error);
    run->effects.print = callback;
    run->effects.print_context = context;
    return IKRA_OK;
}

ikra_status ikra_run_on_write(ikra_run *run, ikra_write_callback callback, void *context, ikra_error **error) {
    REQUIRE(run != NULL);
    Error failure;
    if (!run_is_idle(run, &failure)) return api_failure(&failure, error);
    run->effects.take = callback;
    run->effects.take_context = context;
    return IKRA_OK;
}

ikra_status ikra_run_resume(ikra_run *run, bool resumes, ikra_error **error) {
    REQUIRE(run != NULL);
    Error failure;
    if (!run_is_idle(run, &failure)) return api_failure(&failure, error);
    run->effects.resumes = resumes;
    return IKRA_OK;
}
