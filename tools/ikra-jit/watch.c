// A thread that looks after the tool: it shows the progress of a long run on a terminal, and takes Ctrl-C.
//
// Nothing asks the run to stop, since a loop inside a block would not listen. The process ends, and with it whatever
// the GPU was doing; all that has to be tidied are files that are half written.
#include "tool.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { TICK_NANOSECONDS = 200 * 1000 * 1000, QUIET_MS = 1000 };

static struct {
    pthread_mutex_t lock;
    sem_t has_begun;
    sigset_t signals;
    const ikra_run *run;
    ikra_context *context;
    double started_ms;
    bool line_shown;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void clear_line(void) {
    if (watch.line_shown) fputs("\r\033[K", stderr);
    watch.line_shown = false;
}

static void show_progress(void) {
    double ms = now_ms() - watch.started_ms;
    int64_t passes = 0, most = 0;
    if (!watch.run || ms < QUIET_MS) return;
    clear_line();
    fprintf(stderr, "running for %.0f s", ms / 1000);
    if (ikra_run_progress(watch.run, &passes, &most)) fprintf(stderr, ": pass %" PRId64, passes);
    if (most) fprintf(stderr, " of %" PRId64 " (%.0f%%)", most, 100.0 * (double)passes / (double)most);
    watch.line_shown = true;
}

// Dying of the signal itself tells a shell that its script was interrupted too.
static void die_of(int number) {
    clear_line();
    ikra_context_abandon_files(watch.context);
    signal(number, SIG_DFL); // a library may have set a handler since
    pthread_sigmask(SIG_UNBLOCK, &watch.signals, NULL);
    raise(number);
}

static void *keep_watch(void *unused) {
    sem_post(&watch.has_begun);
    for (bool terminal = isatty(STDERR_FILENO);;) {
        int number = sigtimedwait(&watch.signals, NULL, &(struct timespec){0, TICK_NANOSECONDS});
        pthread_mutex_lock(&watch.lock);
        if (number > 0) die_of(number);
        if (terminal) show_progress();
        pthread_mutex_unlock(&watch.lock);
    }
    return unused;
}

void start_watching(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2};
    sigemptyset(&watch.signals);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaddset(&watch.signals, endings[i]);
    }
    sigset_t before;
    pthread_t thread;
    pthread_sigmask(SIG_BLOCK, &watch.signals, &before);
    sem_init(&watch.has_begun, 0, 0);
    if (pthread_create(&thread, NULL, keep_watch, NULL) != 0) {
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        return;
    }
    pthread_detach(thread);
    // A leak checker would report the memory of a thread that is still being set up when a quick command ends.
    sem_wait(&watch.has_begun);
}

void watch_context(ikra_context *context) {
    pthread_mutex_lock(&watch.lock);
    watch.context = context;
    pthread_mutex_unlock(&watch.lock);
}

void watch_print(void *unused, const char *line) {
    (void)unused;
    pthread_mutex_lock(&watch.lock);
    clear_line();
    fprintf(stderr, "%s\n", line);
    pthread_mutex_unlock(&watch.lock);
}

void watch_run(const ikra_run *run) {
    pthread_mutex_lock(&watch.lock);
    clear_line();
    watch.run = run;
    watch.started_ms = now_ms();
    pthread_mutex_unlock(&watch.lock);
}
