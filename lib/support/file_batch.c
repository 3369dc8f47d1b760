#include "support/file_batch.h"

#include "support/name_table.h"
#include "support/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

enum { LONGEST_NAME = 128 }; // of a temporary file; some file systems allow far fewer bytes than NAME_MAX

static const int WRITE_SIGNALS[] = {SIGXFSZ, SIGPIPE};

struct FileBatch {
    Arena *arena;
    Unfinished *unfinished;
    FileBatch *next; // of those that are unfinished
    NewFile *first, **end;
    int count;
    unsigned long long salt;
};

// --- Signals

static void unmute(void *muted) {
    while (sigtimedwait(muted, NULL, &(struct timespec){0}) > 0) {
    }
    pthread_sigmask(SIG_UNBLOCK, muted, NULL);
}

// Those that the host program has blocked itself are left for it to find.
void mute_write_signals(Arena *arena) {
    sigset_t blocked;
    sigset_t *muted = NEW(arena, sigset_t);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigemptyset(muted);
    for (int i = 0; i < COUNT_OF(WRITE_SIGNALS); i++)
        if (!sigismember(&blocked, WRITE_SIGNALS[i])) sigaddset(muted, WRITE_SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, muted, NULL);
    arena_defer(arena, unmute, muted);
}

// --- Tidying up

void unfinished_init(Unfinished *unfinished) {
    unfinished->batches = NULL;
    pthread_mutex_init(&unfinished->lock, NULL);
}

void unfinished_destroy(Unfinished *unfinished) {
    pthread_mutex_destroy(&unfinished->lock);
}

// Whatever makes, renames or removes a file of the batch holds the lock, and must not unwind meanwhile.
static void lock(const FileBatch *batch) {
    if (batch->unfinished) pthread_mutex_lock(&batch->unfinished->lock);
}

static void unlock(const FileBatch *batch) {
    if (batch->unfinished) pthread_mutex_unlock(&batch->unfinished->lock);
}

static void remove_temporaries(const FileBatch *batch) {
    for (const NewFile *file = batch->first; file; file = file->next)
        if (file->temporary) unlink(file->temporary);
}

void unfinished_abandon(Unfinished *unfinished) {
    pthread_mutex_lock(&unfinished->lock);
    for (const FileBatch *batch = unfinished->batches; batch; batch = batch->next) remove_temporaries(batch);
}

static void end_batch(void *argument) {
    FileBatch *batch = argument;
    for (const NewFile *file = batch->first; file; file = file->next)
        if (file->stream) fclose(file->stream);
    lock(batch);
    remove_temporaries(batch);
    if (batch->unfinished) {
        FileBatch **link = &batch->unfinished->batches;
        while (*link != batch) link = &(*link)->next;
        *link = batch->next;
    }
    unlock(batch);
}

FileBatch *batch_new(Arena *arena, Unfinished *unfinished) {
    FileBatch *batch = NEW(arena, FileBatch);
    *batch = (FileBatch){arena, unfinished, .end = &batch->first};
    if (getrandom(&batch->salt, sizeof batch->salt, GRND_NONBLOCK) < 0)
        batch->salt = (unsigned long long)getpid() << 32 ^ (uintptr_t)batch;
    mute_write_signals(arena);
    if (unfinished) {
        lock(batch);
        batch->next = unfinished->batches;
        unfinished->batches = batch;
        unlock(batch);
    }
    arena_defer(arena, end_batch, batch);
    return batch;
}

// --- Writing

// The files of a batch share their salt. So two names that a file system takes for one, as some do that differ in
// letter case, meet here already. A name that has to be cut short gets a salt of its own.
static const char *name_beside(const FileBatch *batch, const char *path, const char *ending) {
    const char *name = path_name(path);
    int folder_length = (int)(name - path);
    int length = (int)strlen(name);
    int suffix_length = snprintf(NULL, 0, ".%016llx%s", batch->salt, ending);
    int room = MAX(MIN(LONGEST_NAME, PATH_MAX - 1 - folder_length) - suffix_length, 0);
    unsigned long long salt = batch->salt;
    if (length > room) {
        length = room;
        while (length && (name[length] & 0xc0) == 0x80) length--; // not in the middle of a character
        salt += (unsigned long long)batch->count;
    }
    return arena_format(batch->arena, "%.*s.%016llx%s", folder_length + length, path, salt, ending);
}

// A file that is to replace another is closed to everyone else until it is complete.
static int create_temporary(FileBatch *batch, NewFile *file) {
    const Destination *destination = &file->destination;
    const char *temporary = name_beside(batch, destination->path, ".part");
    bool is_private = destination->kind == DESTINATION_PRIVATE || destination->present;
    lock(batch);
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666);
    if (descriptor >= 0) file->temporary = temporary;
    unlock(batch);
    if (descriptor < 0 && errno == EEXIST)
        fail(batch->arena, STATUS_FILE, "cannot write %s: its file system takes that for the name of another output",
             destination->given);
    if (descriptor >= 0 && is_private) fchmod(descriptor, 0600); // whatever the umask
    return descriptor;
}

static int open_destination(FileBatch *batch, NewFile *file) {
    const Destination *destination = &file->destination;
    if (destination_is_replaced(destination)) return create_temporary(batch, file);
    if (destination->descriptor != NO_DESCRIPTOR) return fcntl(destination->descriptor, F_DUPFD_CLOEXEC, 0);
    return open(destination->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
}

NewFile *batch_create(FileBatch *batch, const Destination *destination) {
    NewFile *file = CLONE(batch->arena, NewFile, &(NewFile){.destination = *destination}, 1);
    lock(batch);
    *batch->end = file;
    batch->end = &file->next;
    batch->count++;
    unlock(batch);
    file->backup = name_beside(batch, destination->path, ".old.part");

    int descriptor = open_destination(batch, file);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (file->stream) return file;
    int cause = errno;
    if (descriptor >= 0) close(descriptor);
    fail_to_write(batch->arena, destination->given, cause);
}

static int stream_flush(FILE *stream) {
    if (fflush(stream) == 0 && !ferror(stream)) return 0;
    return errno ? errno : EIO;
}

int stream_sync(FILE *stream) {
    int cause = stream_flush(stream);
    if (cause || fsync(fileno(stream)) == 0) return cause;
    return errno == EINVAL || errno == ENOSYS ? 0 : errno; // those come from a file system that never syncs
}

void batch_finish(FileBatch *batch, NewFile *file) {
    const Destination *destination = &file->destination;
    FILE *stream = file->stream;
    file->stream = NULL;
    int cause = stream_flush(stream);
    if (!cause && destination->kind == DESTINATION_FILE) {
        if (destination->present) permissions_inherit(fileno(stream), destination->path);
        cause = stream_sync(stream);
    }
    if (fclose(stream) != 0 && !cause) cause = errno;
    if (cause) fail_to_write(batch->arena, destination->given, cause);
}

FileBatch *batch_of_bytes(Arena *arena, Unfinished *unfinished, const Destination *destination, const void *bytes,
                          size_t length) {
    FileBatch *batch = batch_new(arena, unfinished);
    NewFile *file = batch_create(batch, destination);
    fwrite(bytes, 1, length, file->stream);
    batch_finish(batch, file);
    return batch;
}

// --- Committing

// A file system without hard links gives no way back.
static bool take_name(NewFile *file) {
    const char *path = file->destination.path;
    bool may_be_undone = file->next != NULL;
    bool has_backup = may_be_undone && link(path, file->backup) == 0;
    file->was_absent = may_be_undone && !has_backup && errno == ENOENT;
    if (!has_backup) file->backup = NULL;
    if (rename(file->temporary, path) != 0) return false;
    file->temporary = NULL;
    return true;
}

static void give_name_back(const NewFile *file) {
    if (file->backup) rename(file->backup, file->destination.path);
    if (file->was_absent) unlink(file->destination.path);
}

// Returns the file that could not take its name, or NULL.
static const NewFile *rename_all(const FileBatch *batch, int *cause) {
    NewFile *failed = NULL;
    for (NewFile *file = batch->first; file; file = file->next) {
        if (failed || !file->temporary)
            file->backup = NULL;
        else if (!take_name(file))
            failed = file;
        if (file == failed) *cause = errno;
    }
    for (const NewFile *file = batch->first; failed && file != failed; file = file->next) give_name_back(file);
    for (const NewFile *file = batch->first; file; file = file->next)
        if (file->backup) unlink(file->backup);
    return failed;
}

typedef VEC(const char *) FolderVec;

static FolderVec folders_of(const FileBatch *batch) {
    FolderVec folders = {0};
    NameTable known = {0};
    for (const NewFile *file = batch->first; file; file = file->next) {
        if (file->destination.kind != DESTINATION_FILE) continue;
        const char *folder = path_folder(batch->arena, file->destination.path);
        if (name_table_add(batch->arena, &known, folder, 0)) PUSH(batch->arena, folders, folder);
    }
    return folders;
}

// This makes the new names last. The files are whole either way, so a folder that cannot be synced is no failure.
static void sync_folder(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

void batch_commit(FileBatch *batch) {
    FolderVec folders = folders_of(batch);
    int cause = 0;
    lock(batch);
    const NewFile *failed = rename_all(batch, &cause);
    unlock(batch);
    if (failed) fail_to_write(batch->arena, failed->destination.given, cause);
    EACH (folder, folders) sync_folder(*folder);
}

void batch_commit_unless_present(FileBatch *batch) {
    const NewFile *file = batch->first;
    lock(batch);
    bool is_there = link(file->temporary, file->destination.path) == 0 || errno == EEXIST;
    unlock(batch);
    if (!is_there) batch_commit(batch); // the file system has no hard links
}
