#include "scalar/passes.h"

#include "support/basics.h"

#include <stdio.h>

static void substitute(char *message, size_t capacity, const char *mark, const char *text) {
    char *found = strstr(message, mark);
    char rest[sizeof((Error *)0)->message];
    if (!found) return;
    snprintf(rest, sizeof rest, "%s", found + strlen(mark));
    snprintf(found, capacity - (size_t)(found - message), "%s%s", text, rest);
}

bool fault_report(Fault fault, const Number *symbols, Error *error) {
    const Site *site = fault.site;
    char message[sizeof error->message];
    snprintf(message, sizeof message, "%s", site->message);
    substitute(message, sizeof message, "{value}", number_format(site->culprit, fault.culprit).text);
    substitute(message, sizeof message, "{limit}",
               number_format(I64, (Number){.i = dim_value(site->limit, symbols)}).text);
    if (!site->step) return error_at(error, STATUS_INVALID, site->place, "%s", message);
    if (!site->domain || !site->domain->rank)
        return error_at(error, STATUS_FAULT, site->place, "%s, in step '%s'", message, site->step);

    Extent position = shape_extent(site->domain, symbols);
    for (int axis = position.rank - 1; axis >= 0; axis--) {
        int64_t size = MAX(position.sizes[axis], 1);
        position.sizes[axis] = fault.position % size;
        fault.position /= size;
    }
    return error_at(error, STATUS_FAULT, site->place, "%s, in step '%s' at position %s", message, site->step,
                    extent_text(&position).text);
}
