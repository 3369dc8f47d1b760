// Python acts on a signal only once its main thread runs Python again, which a long call holds off. So for the length
// of a call our handler stands before Python's, and leaves a note for the thread that watches calls.
#include "native.h"

#include <signal.h>
#include <stdatomic.h>

// Only the main thread comes to install it, so one of each is enough.
static struct sigaction pythons;
static atomic_bool is_noted;

static void note_interrupt(int number) {
    is_noted = true;
    pythons.sa_handler(number);
}

bool begin_noting_interrupts(void) {
    struct sigaction action;
    if (sigaction(SIGINT, NULL, &action) != 0 || action.sa_flags & SA_SIGINFO) return false;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || action.sa_handler == note_interrupt)
        return false;
    pythons = action;
    action.sa_handler = note_interrupt;
    return sigaction(SIGINT, &action, NULL) == 0;
}

void end_noting_interrupts(void) {
    sigaction(SIGINT, &pythons, NULL);
    is_noted = false;
}

bool was_interrupted(void) {
    return is_noted;
}
