// The calls that ranks make together, on ranks that are threads.
#include "common/testing.h"
#include "common/threaded_ranks.h"

#include <pthread.h>
#include <sched.h>

enum { RANKS = 3, ROWS = 301, COLUMNS = 5, STATE_BYTES = 16 << 10 }; // that every run takes

static const char SHIFT[] =
    "params: {bad: -1, passes: 7}\n"
    "inputs: {u: {type: i64, shape: [rows, cols]}}\n"
    "steps:\n"
    "- {repeat: passes, steps: [{stencil: 'u[1, 0] + 1 / min((i - bad).abs, 1)', index: [i, j],\n"
    "   over: u, border: wrap, into: u}]}\n"
    "- {reduce: u, into: total}\n"
    "outputs: [u, total]\n";

typedef struct {
    ikra_transport *transport;
    ikra_context *context;
    ikra_run *run;
    ikra_error *error;
    int wrong; // results
} Rank;

typedef struct {
    void (*act)(Rank *rank);
    size_t limits[RANKS];
    Rank ranks[RANKS];
} Trial;

// Each element starts as its offset. The second rank has no rows.
static bool bind_own_rows(Rank *r) {
    static const int64_t starts[RANKS + 1] = {0, 40, 40, ROWS};
    int64_t first = starts[r->transport->rank], rows = starts[r->transport->rank + 1] - first;
    int32_t values[ROWS * COLUMNS];
    for (int i = 0; i < rows * COLUMNS; i++) values[i] = (int32_t)first * COLUMNS + i;
    ikra_array *part = NULL;
    bool ok = !ikra_array_copy(IKRA_I32, 2, (int64_t[]){rows, COLUMNS}, values, &part, &r->error) &&
              !ikra_run_bind_part(r->run, "u", part, &r->error);
    ikra_array_free(part);
    return ok;
}

static void be_a_rank(ikra_transport *transport, void *trial) {
    Trial *t = trial;
    Rank *r = &t->ranks[transport->rank];
    r->transport = transport;
    ikra_builder *builder = NULL;
    ikra_program *program = NULL;
    if (!ikra_context_new(OPTIONS(ikra_context_options, .device = test_device(), .threads = 1, .no_cache = true,
                                  .memory_limit = t->limits[transport->rank], .transport = transport),
                          &r->context, &r->error) &&
        !ikra_builder_parse("shift", SHIFT, &builder, &r->error) &&
        !ikra_program_compile(r->context, builder, NULL, &program, &r->error) &&
        !ikra_run_new(program, &r->run, &r->error) && bind_own_rows(r))
        t->act(r);
    ikra_transport_agree(transport, ikra_error_status(r->error), &r->error);
    ikra_run_free(r->run);
    ikra_program_free(program);
    ikra_builder_free(builder);
    ikra_context_free(r->context);
}

static void expect_of_all(Trial trial, ikra_status status, const char *words) {
    on_ranks(RANKS, be_a_rank, &trial);
    for (const Rank *r = trial.ranks; r < trial.ranks + RANKS; r++) {
        const char *report = ikra_error_report(r->error);
        ck_assert_msg(ikra_error_status(r->error) == status && strstr(report, words), "got: %s", report);
        ck_assert_str_eq(report, ikra_error_report(trial.ranks[0].error));
        ck_assert_int_eq(r->wrong, 0);
    }
    for (int i = 0; i < RANKS; i++) ikra_error_free(trial.ranks[i].error);
}

static void check_rows(Rank *r, ikra_array *array, int64_t first_row, int64_t rows, int passes) {
    int64_t values[ROWS * COLUMNS];
    r->wrong += ikra_array_read(array, values, (size_t)rows * COLUMNS * sizeof *values, NULL) != IKRA_OK;
    for (int64_t i = 0; !r->wrong && i < rows * COLUMNS; i++)
        r->wrong += values[i] != ((first_row + passes) * COLUMNS + i) % ((int64_t)ROWS * COLUMNS) + passes;
    ikra_array_free(array);
}

static bool check_results(Rank *r, int passes) {
    static const int64_t starts[RANKS + 1] = {0, 101, 201, ROWS}, count = (int64_t)ROWS * COLUMNS;
    ikra_array *array = NULL;
    int64_t first = -1, total = 0;
    if (ikra_run_result_part(r->run, "u", &array, &first, &r->error)) return false;
    r->wrong += first != starts[r->transport->rank];
    check_rows(r, array, first, starts[r->transport->rank + 1] - first, passes);
    if (ikra_run_result(r->run, "u", &array, &r->error)) return false;
    check_rows(r, array, 0, ROWS, passes);
    if (ikra_run_read(r->run, "total", &total, sizeof total, &r->error)) return false;
    r->wrong += total != count * (count - 1) / 2 + passes * count;
    return true;
}

static void simulate(Rank *r) {
    for (int passes = 7; passes <= 21; passes += 7)
        if (ikra_run_execute(r->run, &r->error) || !check_results(r, passes) || ikra_run_feed_back(r->run, &r->error))
            return;
}

START_TEST(parts_go_in_and_come_out) {
    expect_of_all((Trial){.act = simulate}, IKRA_OK, "");
}
END_TEST

// The part is converted, and only its last state is right.
static void execute_on_borrowed_rows(Rank *r) {
    static const int64_t starts[RANKS + 1] = {0, 100, 200, ROWS};
    int64_t first = starts[r->transport->rank], rows = starts[r->transport->rank + 1] - first;
    int32_t values[ROWS * COLUMNS] = {0};
    ikra_array *part = NULL;
    bool ok = !ikra_array_borrow(NULL, IKRA_I32, 2, (int64_t[]){rows, COLUMNS}, values, NULL, NULL, &part, &r->error) &&
              !ikra_run_bind_part(r->run, "u", part, &r->error) && !ikra_run_execute(r->run, &r->error);
    ikra_array_free(part);
    for (int i = 0; i < rows * COLUMNS; i++) values[i] = (int32_t)first * COLUMNS + i;
    if (ok && !ikra_run_execute(r->run, &r->error)) check_results(r, 7);
}

START_TEST(a_borrowed_part_may_change_between_executions) {
    expect_of_all((Trial){.act = execute_on_borrowed_rows}, IKRA_OK, "");
}
END_TEST

START_TEST(all_stream_if_one_has_to) {
    expect_of_all((Trial){simulate, .limits = {0, 0, STATE_BYTES + 8000}}, IKRA_OK, "");
}
END_TEST

// The loop would never end, so the others have to hear of the fault.
static void fault_and_recover(Rank *r) {
    ikra_run_set_int(r->run, "bad", 250, NULL);
    ikra_run_set_int(r->run, "passes", INT64_MAX, NULL);
    ikra_run_execute(r->run, &r->error);
    ikra_run_set_int(r->run, "bad", -1, NULL);
    ikra_run_set_int(r->run, "passes", 3, NULL);
    r->wrong += ikra_run_execute(r->run, NULL) || !check_results(r, 3);
}

START_TEST(a_fault_on_one_rank_is_the_error_of_all) {
    expect_of_all((Trial){.act = fault_and_recover}, IKRA_ERROR_FAULT, "in step 'u' at position [250, ");
}
END_TEST

static void execute(Rank *r) {
    ikra_run_execute(r->run, &r->error);
}

static void execute_unless_second(Rank *r) {
    if (r->transport->rank == 1)
        ikra_run_set_int(r->run, "nothing", 0, &r->error);
    else
        execute(r);
}

static void execute_with_own_params(Rank *r) {
    ikra_run_set_int(r->run, "passes", r->transport->rank, NULL);
    execute(r);
}

// It is the same on all ranks for the first execution.
static void execute_with_own_data(Rank *r) {
    int64_t values[ROWS][COLUMNS] = {0};
    ikra_array *whole = NULL;
    ikra_array_borrow(NULL, IKRA_I64, 2, (int64_t[]){ROWS, COLUMNS}, values, NULL, NULL, &whole, NULL);
    r->wrong += ikra_run_bind(r->run, "u", whole, NULL) || ikra_run_execute(r->run, NULL);
    ikra_array_free(whole);
    values[ROWS / 2][1] = r->transport->rank == 2;
    execute(r);
}

static void *cancel_once_it_runs(void *run) {
    int64_t passes = 0, most;
    while (!ikra_run_progress(run, &passes, &most) || !passes) sched_yield();
    ikra_run_cancel(run);
    return NULL;
}

static void execute_until_cancelled(Rank *r) {
    pthread_t canceller;
    bool cancels = r->transport->rank == 2;
    ikra_run_set_int(r->run, "passes", INT64_MAX, NULL);
    if (cancels) pthread_create(&canceller, NULL, cancel_once_it_runs, r->run);
    execute(r);
    if (cancels) pthread_join(canceller, NULL);
}

START_TEST(no_rank_is_left_waiting) {
    expect_of_all((Trial){.act = execute_until_cancelled}, IKRA_ERROR_CANCELLED, "on rank 2: the run was cancelled");
    expect_of_all((Trial){.act = execute_unless_second}, IKRA_ERROR_USAGE, "on rank 1: there is no param");
    expect_of_all((Trial){.act = execute_with_own_params}, IKRA_ERROR_INVALID, "the ranks differ");
    expect_of_all((Trial){.act = execute_with_own_data}, IKRA_ERROR_INVALID, "differ in the data of the input 'u'");
    expect_of_all((Trial){execute, .limits = {0, STATE_BYTES + 300, 0}}, IKRA_ERROR_MEMORY, "out of memory: ");
}
END_TEST

START_TEST(a_bad_transport_is_refused) {
    ikra_transport transport = {sizeof transport, .rank = 2, .ranks = 2, .local_ranks = 1};
    const ikra_context_options *options = OPTIONS(ikra_context_options, .device = "cpu", .transport = &transport);
    ikra_context *context = NULL;
    ikra_run *run = NULL;
    REFUSED(IKRA_ERROR_USAGE, "rank 2 of 2", ikra_context_new, options, &context);
    transport.rank = 0;
    OK(ikra_context_new, options, &context);
    ikra_program *program = program_of_spec(context, SHIFT);
    REFUSED(IKRA_ERROR_USAGE, "all of its functions", ikra_run_new, program, &run);
    ikra_program_free(program);
    ikra_context_free(context);
}
END_TEST

Suite *ranks_suite(void) {
    return SUITE("ranks", 1, parts_go_in_and_come_out, a_borrowed_part_may_change_between_executions,
                 all_stream_if_one_has_to, a_fault_on_one_rank_is_the_error_of_all, no_rank_is_left_waiting,
                 a_bad_transport_is_refused);
}
