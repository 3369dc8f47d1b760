// The processes that share a run, reached through the host program's transport.
//
// No rank may wait for one that has failed. So each of these calls begins with an agreement, and a rank that fails
// anywhere else makes one more: the others meet it in their next call, and all fail with its error.
#pragma once

#include "support/error.h"

#include <ikra/ikra.h>

typedef ikra_transport Ranks; // zeroed, it is one process

static inline int ranks_count(const Ranks *ranks) {
    return ranks->ranks > 1 ? ranks->ranks : 1;
}

static inline bool ranks_are_many(const Ranks *ranks) {
    return ranks->ranks > 1;
}

bool ranks_check(const Ranks *ranks, Error *error);
bool ranks_can_talk(const Ranks *ranks, Error *error);

// True if all ranks are `ok`. Otherwise the error is that of the first that is not.
bool ranks_agree(const Ranks *ranks, bool ok, Error *error);
// Replaces each value with the least that any rank has in its place.
bool ranks_least(const Ranks *ranks, int64_t *values, int count, Error *error);
// `all` gets `count` values from each rank in turn.
bool ranks_gather(const Ranks *ranks, const int64_t *own, int count, int64_t *all, Error *error);
// Gives every rank the bytes that rank 0 has; at most 8 KiB.
bool ranks_broadcast(const Ranks *ranks, void *bytes, size_t length, Error *error);

// After a start that succeeds, ranks_finish has to come before any other call.
bool ranks_start(const Ranks *ranks, const ikra_message *messages, int count, Error *error);
bool ranks_finish(const Ranks *ranks, Error *error);
