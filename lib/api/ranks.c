// Runs that several ranks share.
#include "api/api.h"

#include "exec/split/split.h"

bool api_read_transport(const ikra_transport *transport, Ranks *ranks, Error *error) {
    return api_read_options(ranks, sizeof *ranks, transport)
               ? ranks_check(ranks, error)
               : error_set(error, STATUS_USAGE, "a transport needs its size set");
}

ikra_status ikra_transport_agree(const ikra_transport *transport, ikra_status status, ikra_error **error) {
    REQUIRE(transport != NULL);
    Ranks ranks;
    Error failure;
    bool is_usable = api_read_transport(transport, &ranks, &failure) && ranks_can_talk(&ranks, &failure);
    if (is_usable && status && error && *error)
        failure = (*error)->error;
    else if (is_usable && status)
        error_set(&failure, (Status)status, "the host program has failed");
    if (is_usable && ranks_agree(&ranks, !status, &failure)) return IKRA_OK;
    if (status && error) ikra_error_free(*error);
    return api_failure(&failure, error);
}

ikra_status ikra_run_bind_part(ikra_run *run, const char *input, ikra_array *rows, ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL && input != NULL && rows != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_result(run_bind_part(run, input, rows, &failure), &failure, error);
}

ikra_status ikra_run_result_part(ikra_run *run, const char *name, ikra_array **rows, int64_t *first_row,
                                 ikra_error **error) {
    USE_STANDARD_FLOATS();
    REQUIRE(run != NULL && name != NULL && rows != NULL && first_row != NULL);
    REQUIRE_PROCESS(run->device);
    Error failure;
    return api_give_result(run, run_result_part(run, name, first_row, &failure), rows, &failure, error);
}
