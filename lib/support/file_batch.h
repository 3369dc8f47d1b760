// Files that replace others all together, or not at all. Failures unwind through the arena.
//
// Each is written beside its destination as NAME.SALT.part, and synced. Only when all are complete do they take their
// names. Freeing the arena before then removes them.
#pragma once

#include "support/destination.h"

#include <pthread.h>
#include <stdio.h>

typedef struct FileBatch FileBatch;

// The batches that some threads have in hand, so that another can tidy up after them.
typedef struct {
    pthread_mutex_t lock;
    FileBatch *batches;
} Unfinished;

typedef struct NewFile {
    Destination destination;
    FILE *stream;          // NULL once it is finished
    const char *temporary; // NULL unless the destination is replaced

    const char *backup; // a second name for the old file, while the batch may yet have to put it back
    bool was_absent;
    struct NewFile *next;
} NewFile;

void unfinished_init(Unfinished *unfinished);
void unfinished_destroy(Unfinished *unfinished);
// For a process that is about to die: removes every unfinished file, and stops for ever each thread that goes on to
// make or name one. So none reports the loss.
void unfinished_abandon(Unfinished *unfinished);

// Until the arena is freed, which has to be on this thread, a limit on the size of files or a closed pipe makes a write
// fail instead of ending the process. A batch does this for itself.
void mute_write_signals(Arena *arena);

// `unfinished` may be NULL.
FileBatch *batch_new(Arena *arena, Unfinished *unfinished);
NewFile *batch_create(FileBatch *batch, const Destination *destination);
// Fails if anything that was written to the file has been lost.
void batch_finish(FileBatch *batch, NewFile *file);
// Gives the finished files their names. If one cannot have its own, the files that the others replaced are put back.
void batch_commit(FileBatch *batch);
// For a batch of one file, which gives way to any that has its name already.
void batch_commit_unless_present(FileBatch *batch);

// A batch of one file, finished but not committed.
FileBatch *batch_of_bytes(Arena *arena, Unfinished *unfinished, const Destination *destination, const void *bytes,
                          size_t length);
// Flushes and syncs a stream on an ordinary file. Returns 0, or a value of errno if anything has been lost.
int stream_sync(FILE *stream);
