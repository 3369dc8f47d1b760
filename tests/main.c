// Usage: ikra-tests [SUITE]...   Without names it runs every suite that can run here.
//        ikra-tests --results    See common/results.h.
#include "common/results.h"
#include "common/testing.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_SKIPPED = 77 };

#define ENTRY(name) {#name, name##_suite}

static const struct {
    const char *name;
    Suite *(*make)(void);
} SUITES[] = {ENTRY(cases),        ENTRY(assembly),   ENTRY(folds),     ENTRY(orders),       ENTRY(courses),
              ENTRY(stencils),     ENTRY(operations), ENTRY(api),       ENTRY(runtime),      ENTRY(traffic),
              ENTRY(failures),     ENTRY(cache),      ENTRY(sizer),     ENTRY(occupancy),    ENTRY(driver_occupancy),
              ENTRY(declarations), ENTRY(large),      ENTRY(trips),     ENTRY(sections),     ENTRY(loops),
              ENTRY(records),      ENTRY(procedures), ENTRY(buffers),   ENTRY(complex),      ENTRY(threads),
              ENTRY(allocations),  ENTRY(endurance),  ENTRY(streaming), ENTRY(ranks),        ENTRY(host),
              ENTRY(streams),      ENTRY(driver),     ENTRY(mapping),   ENTRY(saving),       ENTRY(effects),
              ENTRY(verifiers),    ENTRY(divisions),  ENTRY(onto),      ENTRY(contractions), ENTRY(simulations),
              ENTRY(ffts),         ENTRY(strides)};

static bool device_is_there(void) {
    ikra_context *context = NULL;
    ikra_error *error = NULL;
    ikra_status status =
        ikra_context_new(OPTIONS(ikra_context_options, .device = test_device(), .no_cache = true), &context, &error);
    if (status != IKRA_OK) printf("skipped: %s\n", ikra_error_message(error));
    ikra_error_free(error);
    ikra_context_free(context);
    return status == IKRA_OK;
}

int main(int count, char **names) {
    if (count == 2 && same_text(names[1], "--results")) return serve_results();
    if (!device_is_there()) return EXIT_SKIPPED;
    check_set_max_msg_size(2 * (size_t)LONGEST_FAILURE);
    SRunner *runner = srunner_create(NULL);
    srunner_set_fork_status(runner, CK_NOFORK); // neither a CUDA context nor a pool of threads survives a fork
    for (int i = 0; i < COUNT_OF(SUITES); i++) {
        if (count > 1 && name_find((const char *const *)names + 1, SUITES[i].name) < 0) continue;
        Suite *suite = SUITES[i].make();
        if (suite)
            srunner_add_suite(runner, suite);
        else
            printf("skipped: %s cannot run here\n", SUITES[i].name);
    }
    srunner_run_all(runner, CK_ENV);
    int ran = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : ran ? EXIT_SUCCESS : EXIT_SKIPPED;
}
