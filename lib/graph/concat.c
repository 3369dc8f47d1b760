// concat: arrays one after another along an axis.
#include "graph/checker.h"

View check_concat(Step *step) {
    fail_at(step->arena, step->draft->place, "'concat' is not available");
}
