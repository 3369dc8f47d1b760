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

// Takes a position apart, and leaves what lies beyond the domain.
static Extent indices_of(const Shape *domain, const Number *symbols, int64_t *position) {
    Extent indices = domain ? shape_extent(domain, symbols) : (Extent){0};
    for (int axis = indices.rank - 1; axis >= 0; axis--) {
        int64_t size = MAX(indices.sizes[axis], 1);
        indices.sizes[axis] = *position % size;
        *position /= size;
    }
    return indices;
}

// A pass goes by the value of its loop's counter.
static void name_pass(Fault fault, int64_t beyond_domain, char *text, size_t capacity) {
    const Site *site = fault.site;
    int64_t pass = site->counts_passes ? beyond_domain : fault.passes_begun - 1;
    if (!site->counts_passes || site->is_in_round) pass += fault.earlier_passes;
    if (site->counts_passes || fault.passes_begun) snprintf(text, capacity, ", in pass %lld", (long long)pass);
}

static void add_quotes(Fault fault, char *message, size_t capacity) {
    const Site *site = fault.site;
    for (int i = 0; site->quotes && i <= site->quote_count; i++) {
        const Quote *quote = &site->quotes[i];
        bool has_value = i < site->quote_count && fault.quoted;
        Number value = has_value ? number_load(quote->type, &fault.quoted[i]) : (Number){0};
        size_t length = strlen(message);
        snprintf(message + length, capacity - length, "%s%s", quote->before,
                 has_value ? number_format_padded(quote->type, value, quote->width).text : "");
    }
}

bool fault_report(Fault fault, const Number *symbols, Error *error) {
    const Site *site = fault.site;
    char message[sizeof error->message];
    snprintf(message, sizeof message, "%s", site->message);
    substitute(message, sizeof message, "{value}", number_format(site->culprit, fault.culprit).text);
    substitute(message, sizeof message, "{limit}",
               number_format(I64, (Number){.i = dim_value(site->limit, symbols)}).text);
    add_quotes(fault, message, sizeof message);
    Extent indices = indices_of(site->step ? site->domain : NULL, symbols, &fault.position);
    char pass[32] = "";
    name_pass(fault, fault.position, pass, sizeof pass);
    if (!site->step) return error_at(error, STATUS_INVALID, site->place, "%s%s", message, pass);
    if (!indices.rank)
        return error_at(error, STATUS_FAULT, site->place, "%s, in step '%s'%s", message, site->step, pass);
    return error_at(error, STATUS_FAULT, site->place, "%s, in step '%s' at position %s%s", message, site->step,
                    extent_text(&indices).text, pass);
}
