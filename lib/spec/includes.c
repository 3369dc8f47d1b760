// Finding the files that `include` names. Each is read once, depth first, so that it is listed after all that it needs.
#include "spec/spec.h"

#include "spec/standard.h"
#include "support/destination.h"

#include <errno.h>
#include <stdint.h>
#include <sys/stat.h>

enum { MAX_INCLUDE_DEPTH = 64 };
enum { MAX_INCLUDED_MIB = 64 };

static const char STANDARD_PREFIX[] = "std/";

// A file that has been found, but perhaps not read.
typedef struct {
    FileDraft file;
    const Source *standard; // NULL for one on disk
} Found;

static Found find_standard(Arena *arena, Phrase name) {
    Text known = {.arena = arena};
    for (const Source *source = STANDARD_FILES; source->name; source++) {
        const char *with_extension = arena_format(arena, "%s.yaml", source->name);
        if (same_text(name.text, source->name) || same_text(name.text, with_extension))
            return (Found){{.path = source->name, .identity = source->name, .is_standard = true}, source};
        text_add(&known, "%s%s", known.length ? ", " : "", source->name);
    }
    fail_at(arena, name.place, "cannot include '%s': the built-in files are %s; for a file of your own, write ./%s",
            name.text, text_string(&known), name.text);
}

static const char *identity_of(Arena *arena, const struct stat *status) {
    return arena_format(arena, "%ju %ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

static Found find_on_disk(Arena *arena, const Inclusion *includer, Phrase name) {
    const char *path = path_beside(arena, includer->path, name.text);
    struct stat status;
    if (stat(path, &status) != 0) fail_at(arena, name.place, "cannot include %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode)) fail_at(arena, name.place, "cannot include %s: it is not a plain file", path);
    return (Found){.file = {.path = path, .identity = identity_of(arena, &status), .bytes = status.st_size}};
}

// The spec may have come from memory, under any name, and so has no identity until it is needed.
static bool is_same_file(Arena *arena, const Inclusion *reading, const FileDraft *file) {
    if (reading->includer) return same_text(reading->file->identity, file->identity);
    struct stat status;
    return stat(reading->path, &status) == 0 && same_text(identity_of(arena, &status), file->identity);
}

static void refuse_circle(Arena *arena, const Inclusion *includer, const FileDraft *file, Place place) {
    const char *circle = path_name(file->path);
    for (const Inclusion *reading = includer; reading; reading = reading->includer) {
        if (is_same_file(arena, reading, file))
            fail_at(arena, place, "this include is circular: %s includes %s", path_name(reading->path), circle);
        circle = arena_format(arena, "%s, which includes %s", path_name(reading->path), circle);
    }
}

static void check_limits(Draft *draft, const Inclusion *includer, const FileDraft *file, Place place) {
    int depth = 1;
    int64_t bytes = file->bytes;
    for (; includer->includer; includer = includer->includer) {
        depth++;
        bytes += includer->file->bytes;
    }
    EACH (earlier, draft->included) bytes += (*earlier)->bytes;
    if (depth > MAX_INCLUDE_DEPTH)
        fail_at(&draft->arena, place, "includes nest deeper than the limit of %d", MAX_INCLUDE_DEPTH);
    if (draft->included.count + depth > MAX_INCLUDES)
        fail_at(&draft->arena, place, "the spec includes more files than the limit of %d", MAX_INCLUDES);
    if (bytes > (int64_t)MAX_INCLUDED_MIB << 20)
        fail_at(&draft->arena, place, "the included files are over the limit of %d MiB in all", MAX_INCLUDED_MIB);
}

typedef struct {
    Arena *arena;
    const Found *found;
    const Document *root;
} Reading;

static void parse_file(void *context) {
    Reading *r = context;
    const Source *standard = r->found->standard;
    r->root = standard ? document_parse(r->arena, standard) : document_read(r->arena, r->found->file.path);
}

// Gives the file's number.
static int read_file(Draft *draft, const Inclusion *includer, const Found *found, Place place) {
    Arena *arena = &draft->arena;
    refuse_circle(arena, includer, &found->file, place);
    check_limits(draft, includer, &found->file, place);
    FileDraft *file = CLONE(arena, FileDraft, &found->file, 1);
    arena_enter(arena, place, "included here");
    Reading reading = {arena, found, NULL};
    if (!arena_try(arena, arena->error, parse_file, &reading)) {
        error_wrap(arena->error, arena->chain->place, "cannot include %s", path_name(file->path));
        arena_unwind(arena);
    }
    spec_read_included(draft, reading.root, &(Inclusion){file, file->path, includer});
    arena_leave(arena);
    int number = draft->included.count;
    file->sees[number] = true;
    PUSH(arena, draft->included, file);
    return number;
}

static int number_of(const Draft *draft, const FileDraft *file) {
    for (int number = 0; number < draft->included.count; number++)
        if (same_text(draft->included.items[number]->identity, file->identity)) return number;
    return NO_NAME;
}

void spec_include(Draft *draft, const Inclusion *includer, Phrase name) {
    Arena *arena = &draft->arena;
    bool is_standard = !strncmp(name.text, STANDARD_PREFIX, strlen(STANDARD_PREFIX));
    Found found = is_standard ? find_standard(arena, name) : find_on_disk(arena, includer, name);
    int number = number_of(draft, &found.file);
    if (number == NO_NAME) number = read_file(draft, includer, &found, name.place);
    const FileDraft *file = draft->included.items[number];
    for (int i = 0; i <= number; i++) includer->file->sees[i] |= file->sees[i];
}
