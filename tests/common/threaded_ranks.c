// Messages are copied as late as can be, which shows a sender that reuses its memory too soon.
#include "common/threaded_ranks.h"

#include <pthread.h>
#include <string.h>

typedef struct Rank {
    ikra_transport transport;
    struct Rank *all;
    pthread_barrier_t *barrier;
    void (*work)(ikra_transport *transport, void *context);
    void *context;
    pthread_t thread;

    const int64_t *values;
    const ikra_message *messages;
    int count;
    bool is_exchanging;
} Rank;

static int least(void *state, int64_t *values, int count) {
    Rank *self = state;
    int64_t result[1024];
    self->values = values;
    self->count = count;
    pthread_barrier_wait(self->barrier);
    int mismatches = 0;
    memcpy(result, values, (size_t)count * sizeof *values);
    for (const Rank *other = self->all; other < self->all + self->transport.ranks; other++) {
        mismatches += other->count != count || !other->values;
        for (int i = 0; !mismatches && i < count; i++)
            if (other->values[i] < result[i]) result[i] = other->values[i];
    }
    pthread_barrier_wait(self->barrier);
    memcpy(values, result, (size_t)count * sizeof *values);
    return mismatches;
}

static int start(void *state, const ikra_message *messages, int count) {
    Rank *self = state;
    if (self->is_exchanging) return 1; // a transport carries one exchange at a time
    self->is_exchanging = true;
    self->values = NULL;
    self->messages = messages;
    self->count = count;
    return 0;
}

static const ikra_message *next_with(const Rank *rank, int *position, int peer, bool sends) {
    while (*position < rank->count) {
        const ikra_message *message = &rank->messages[(*position)++];
        if (message->peer == peer && message->sends == sends) return message;
    }
    return NULL;
}

static int receive_from(const Rank *self, const Rank *peer) {
    for (int own = 0, theirs = 0;;) {
        const ikra_message *in = next_with(self, &own, peer->transport.rank, false),
                           *out = next_with(peer, &theirs, self->transport.rank, true);
        if (!in || !out || in->bytes != out->bytes) return in || out;
        memcpy(in->data, out->data, in->bytes);
    }
}

static int finish(void *state) {
    Rank *self = state;
    self->is_exchanging = false;
    pthread_barrier_wait(self->barrier);
    int mismatches = 0;
    for (const Rank *peer = self->all; peer < self->all + self->transport.ranks; peer++)
        mismatches += peer->values || receive_from(self, peer);
    pthread_barrier_wait(self->barrier);
    return mismatches;
}

static void *run_rank(void *argument) {
    Rank *self = argument;
    self->work(&self->transport, self->context);
    return NULL;
}

void on_ranks(int ranks, void (*work)(ikra_transport *transport, void *context), void *context) {
    Rank all[MOST_RANKS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, (unsigned)ranks);
    for (int i = 0; i < ranks; i++)
        all[i] = (Rank){{sizeof(ikra_transport), i, ranks, i, ranks, false, &all[i], least, start, finish, NULL},
                        all,
                        &barrier,
                        work,
                        .context = context};
    for (int i = 0; i < ranks; i++) pthread_create(&all[i].thread, NULL, run_rank, &all[i]);
    for (int i = 0; i < ranks; i++) pthread_join(all[i].thread, NULL);
    pthread_barrier_destroy(&barrier);
}
