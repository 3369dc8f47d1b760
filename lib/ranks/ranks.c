#include "ranks/ranks.h"

#include "support/basics.h"

enum { LONGEST_BROADCAST = 8 << 10 };

_Static_assert(sizeof(Error) <= LONGEST_BROADCAST, "an error can be broadcast");

bool ranks_check(const Ranks *ranks, Error *error) {
    if (ranks->rank < 0 || ranks->rank >= ranks->ranks || ranks->local_rank < 0 ||
        ranks->local_rank >= ranks->local_ranks)
        return error_set(error, STATUS_USAGE, "a transport cannot be rank %d of %d, and %d of %d on its machine",
                         ranks->rank, ranks->ranks, ranks->local_rank, ranks->local_ranks);
    return true;
}

bool ranks_can_talk(const Ranks *ranks, Error *error) {
    return !ranks_are_many(ranks) || (ranks->least && ranks->start && ranks->finish) ||
           error_set(error, STATUS_USAGE, "a transport needs all of its functions, except to describe programs");
}

// Nothing more can be agreed over a transport that has failed.
static bool carried(const Ranks *ranks, int code, Error *error) {
    if (!code) return true;
    const char *cause = ranks->describe ? ranks->describe(ranks->state, code) : NULL;
    if (cause)
        error_set(error, STATUS_DEVICE, "the transport between ranks failed: %s", cause);
    else
        error_set(error, STATUS_DEVICE, "the transport between ranks failed with code %d", code);
    error->is_agreed = true;
    return false;
}

// The other ranks offer what cannot be less.
static bool broadcast(const Ranks *ranks, int root, void *bytes, size_t length, Error *error) {
    int64_t words[LONGEST_BROADCAST / sizeof(int64_t)];
    int count = (int)divide_up((int64_t)length, sizeof *words);
    for (int i = 0; i < count; i++) words[i] = INT64_MAX;
    if (ranks->rank == root) memcpy(words, bytes, length);
    if (!carried(ranks, ranks->least(ranks->state, words, count), error)) return false;
    memcpy(bytes, words, length);
    return true;
}

bool ranks_agree(const Ranks *ranks, bool ok, Error *error) {
    if (!ranks_are_many(ranks) || (!ok && error->is_agreed)) return ok;
    int64_t first = ok ? ranks->ranks : ranks->rank;
    if (!carried(ranks, ranks->least(ranks->state, &first, 1), error)) return false;
    if (first == ranks->ranks) return true;
    if (!broadcast(ranks, (int)first, error, sizeof *error, error)) return false;
    if (first) error_wrap(error, (Place){0}, "on rank %d", (int)first);
    error->is_agreed = true;
    return false;
}

bool ranks_least(const Ranks *ranks, int64_t *values, int count, Error *error) {
    return !ranks_are_many(ranks) ||
           (ranks_agree(ranks, true, error) && carried(ranks, ranks->least(ranks->state, values, count), error));
}

bool ranks_gather(const Ranks *ranks, const int64_t *own, int count, int64_t *all, Error *error) {
    for (int i = 0; i < count * ranks_count(ranks); i++) all[i] = i / count == ranks->rank ? own[i % count] : INT64_MAX;
    return ranks_least(ranks, all, count * ranks_count(ranks), error);
}

bool ranks_broadcast(const Ranks *ranks, void *bytes, size_t length, Error *error) {
    return !ranks_are_many(ranks) || (ranks_agree(ranks, true, error) && broadcast(ranks, 0, bytes, length, error));
}

bool ranks_start(const Ranks *ranks, const ikra_message *messages, int count, Error *error) {
    return ranks_agree(ranks, true, error) && carried(ranks, ranks->start(ranks->state, messages, count), error);
}

bool ranks_finish(const Ranks *ranks, Error *error) {
    return carried(ranks, ranks->finish(ranks->state), error);
}
