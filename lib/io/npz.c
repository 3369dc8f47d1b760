// .npz files: .npy files in a ZIP archive, streamed through zlib.
//
// No library for ZIP does better: distributions have no static libzip, and minizip copies a stored member, as NumPy's
// savez writes it, a byte at a time.
#include "io/fields.h"
#include "io/npy.h"
#include "support/name_table.h"

#include <zlib.h>

enum {
    LOCAL = 0x04034b50,
    CENTRAL = 0x02014b50,
    DESCRIPTOR = 0x08074b50,
    END = 0x06054b50,
    END_64 = 0x06064b50,
    LOCATOR = 0x07064b50
};
enum { LOCAL_BYTES = 30, CENTRAL_BYTES = 46, END_BYTES = 22, END_64_BYTES = 56, LOCATOR_BYTES = 20 };
enum { STORED = 0, DEFLATED = 8, ENCRYPTED = 1, HAS_DESCRIPTOR = 8, WIDE_SIZES = 1, VERSION = 45, FIRST_DAY = 0x21 };
enum { MOST_EXPANSION = 1032, MAX_ARRAYS = 1 << 16 }; // deflate cannot do better

typedef struct {
    const char *name; // without .npy
    uint64_t size, packed_size, offset;
    uint32_t checksum;
    int method, flags;
} Member;

typedef VEC(Member) MemberVec;

typedef struct {
    MemberVec members;
    NameTable numbers;
} Directory;

// A member as a stream of its own.
typedef struct {
    FILE *archive, *stream;
    Member member;
    uint64_t done, packed_done;
    uLong checksum;
    z_stream inflater;
    unsigned char buffer[1 << 16];
} MemberStream;

static void close_member_stream(void *member_stream) {
    MemberStream *p = member_stream;
    if (p->stream) fclose(p->stream);
    if (p->inflater.state) inflateEnd(&p->inflater);
}

static MemberStream *open_member_stream(Arena *arena, FILE *archive, const char *mode,
                                        cookie_io_functions_t functions) {
    MemberStream *p = NEW(arena, MemberStream);
    p->archive = archive;
    arena_defer(arena, close_member_stream, p);
    p->stream = fopencookie(p, mode, functions);
    if (!p->stream) fail(arena, STATUS_MEMORY, "out of host memory");
    return p;
}

// --- Reading

static uint64_t number_at(const unsigned char *bytes, int at, int count) {
    uint64_t number = 0;
    memcpy(&number, bytes + at, (size_t)count);
    return number;
}

static _Noreturn void refuse(Arena *arena) {
    fail(arena, STATUS_INVALID, "it is not a .npz file, or it is damaged or cut short");
}

static const unsigned char *read_at(Arena *arena, FILE *stream, uint64_t offset, size_t count, uint32_t signature) {
    unsigned char *bytes = arena_alloc(arena, count + 1, 1);
    if (offset > INT64_MAX || fseeko(stream, (off_t)offset, SEEK_SET) != 0 || fread(bytes, 1, count, stream) != count ||
        (signature && number_at(bytes, 0, 4) != signature))
        refuse(arena);
    return bytes;
}

// Returns where the directory starts. Its record is the last thing but for a comment.
static uint64_t find_directory(Arena *arena, FILE *stream, int64_t length, uint64_t *count) {
    if (length < END_BYTES) refuse(arena);
    int size = (int)MIN(length, LOCATOR_BYTES + END_BYTES + UINT16_MAX);
    int at = size - END_BYTES;
    const unsigned char *tail = read_at(arena, stream, (uint64_t)(length - size), (size_t)size, 0);
    while (at >= 0 && number_at(tail, at, 4) != END) at--;
    if (at < 0) refuse(arena);
    *count = number_at(tail, at + 10, 2);
    if (at < LOCATOR_BYTES || number_at(tail, at - LOCATOR_BYTES, 4) != LOCATOR) return number_at(tail, at + 16, 4);
    const unsigned char *end = read_at(arena, stream, number_at(tail, at - LOCATOR_BYTES + 8, 8), END_64_BYTES, END_64);
    *count = number_at(end, 32, 8);
    return number_at(end, 48, 8);
}

static void read_wide_sizes(Member *member, const unsigned char *extra, int length) {
    for (int at = 0; at + 4 <= length; at += 4 + (int)number_at(extra, at + 2, 2)) {
        uint64_t *sizes[] = {&member->size, &member->packed_size, &member->offset};
        for (int i = 0, next = at + 4; number_at(extra, at, 2) == WIDE_SIZES && i < COUNT_OF(sizes); i++)
            if (*sizes[i] == UINT32_MAX && next + 8 <= length) {
                *sizes[i] = number_at(extra, next, 8);
                next += 8;
            }
    }
}

static MemberVec read_directory(Arena *arena, FILE *stream, int64_t length) {
    MemberVec members = {0};
    uint64_t count;
    uint64_t at = find_directory(arena, stream, length, &count);
    if (count > MAX_ARRAYS) fail(arena, STATUS_INVALID, "it has more members than the limit of %d", MAX_ARRAYS);
    for (; count; count--) {
        const unsigned char *entry = read_at(arena, stream, at, CENTRAL_BYTES, CENTRAL);
        size_t name = number_at(entry, 28, 2);
        size_t extra = number_at(entry, 30, 2);
        const unsigned char *rest = read_at(arena, stream, at + CENTRAL_BYTES, name + extra, 0);
        bool has_extension = name >= 4 && !memcmp(rest + name - 4, ".npy", 4);
        Member member = {arena_substring(arena, (const char *)rest, name - (has_extension ? 4 : 0)),
                         number_at(entry, 24, 4),
                         number_at(entry, 20, 4),
                         number_at(entry, 42, 4),
                         (uint32_t)number_at(entry, 16, 4),
                         (int)number_at(entry, 10, 2),
                         (int)number_at(entry, 8, 2)};
        read_wide_sizes(&member, rest + name, (int)extra);
        PUSH(arena, members, member);
        at += CENTRAL_BYTES + name + extra + number_at(entry, 32, 2);
    }
    return members;
}

// Appending to an archive can repeat a name. The last is the newest, and the one that NumPy reads.
static Directory *open_directory(OpenFile *file, FILE *stream, int64_t length) {
    Arena *arena = &file->arena;
    Directory *directory = NEW(arena, Directory);
    MemberVec listed = read_directory(arena, stream, length);
    EACH (member, listed) {
        if (name_table_add(arena, &directory->numbers, member->name, directory->members.count)) {
            PUSH(arena, directory->members, *member);
            PUSH(arena, file->parts, member->name);
        }
        directory->members.items[name_table_find(&directory->numbers, member->name)] = *member;
    }
    return directory;
}

static size_t inflate_some(MemberStream *p, char *to, size_t bytes) {
    z_stream *z = &p->inflater;
    z->next_out = (Bytef *)to;
    z->avail_out = (uInt)bytes;
    for (int status = Z_OK; z->avail_out && status == Z_OK; status = inflate(z, Z_NO_FLUSH)) {
        if (z->avail_in) continue;
        z->next_in = p->buffer;
        z->avail_in =
            (uInt)fread(p->buffer, 1, MIN(sizeof p->buffer, p->member.packed_size - p->packed_done), p->archive);
        p->packed_done += z->avail_in;
    }
    return bytes - z->avail_out;
}

static ssize_t read_member(void *member_stream, char *to, size_t bytes) {
    MemberStream *p = member_stream;
    bytes = MIN(MIN(bytes, 1 << 30), p->member.size - p->done);
    size_t got = p->member.method == STORED ? fread(to, 1, bytes, p->archive) : inflate_some(p, to, bytes);
    p->checksum = crc32_z(p->checksum, (const Bytef *)to, got);
    p->done += got;
    return (ssize_t)got;
}

static Array *read_array(Arena *arena, FILE *stream, int64_t length, Member member, const Declared *declared) {
    if (member.flags & ENCRYPTED || (member.method != STORED && member.method != DEFLATED))
        fail(arena, STATUS_INVALID, "its member '%s' is encrypted, or compressed by something other than deflate",
             member.name);
    if (member.packed_size > (uint64_t)length ||
        member.size / (member.method == STORED ? 1 : MOST_EXPANSION) > member.packed_size)
        refuse(arena);
    const unsigned char *header = read_at(arena, stream, member.offset, LOCAL_BYTES, LOCAL);
    read_at(arena, stream, member.offset + LOCAL_BYTES, number_at(header, 26, 2) + number_at(header, 28, 2), 0);
    MemberStream *p = open_member_stream(arena, stream, "r", (cookie_io_functions_t){.read = read_member});
    p->member = member;
    if (inflateInit2(&p->inflater, -MAX_WBITS) != Z_OK) fail(arena, STATUS_MEMORY, "out of host memory");
    Array *array = npy_read_stream(arena, p->stream, (int64_t)member.size, declared);
    if (p->done != member.size || p->checksum != member.checksum)
        fail(arena, STATUS_INVALID, "its member '%s' is damaged: the checksum is wrong", member.name);
    return array;
}

Array *npz_read(Reading *reading) {
    OpenFile *file = reading->file;
    int64_t length;
    FILE *stream = reading_stream(reading, &length);
    if (length < 0) fail(reading->arena, STATUS_INVALID, "it is a pipe, and a .npz cannot be read from one");
    if (!file->contents) file->contents = open_directory(file, stream, length);
    const Directory *directory = file->contents;
    const char *name = wanted_part(reading);
    int number = name_table_find(&directory->numbers, name);
    if (number == NO_NAME) refuse_missing_part(reading, "member", name);
    Array *array = read_array(reading->arena, stream, length, directory->members.items[number], reading->declared);
    if (takes_all_fields(reading->declared->type, array)) PUSH(&file->arena, file->taken, number);
    return array;
}

// --- Writing. Members are stored, and every size has 64 bits, so none has to be known beforehand.

typedef struct {
    uint64_t value;
    size_t bytes;
} Field;

static uint64_t put_fields(FILE *stream, const Field *fields) {
    uint64_t bytes = 0;
    for (; fields->bytes; fields++) bytes += fwrite(&fields->value, 1, fields->bytes, stream);
    return bytes;
}

#define PUT(stream, ...) put_fields(stream, (const Field[]){__VA_ARGS__, {0}})

// The part that a member's two headers share.
static uint64_t put_common(FILE *stream, const Member *m, uint64_t extra) {
    return PUT(stream, {VERSION, 2}, {HAS_DESCRIPTOR, 2}, {STORED, 2}, {0, 2}, {FIRST_DAY, 2}, {m->checksum, 4},
               {UINT64_MAX, 8}, {strlen(m->name) + 4, 2}, {4 + extra, 2});
}

static uint64_t put_name(FILE *stream, const Member *m, uint64_t extra) {
    fprintf(stream, "%s.npy", m->name);
    return strlen(m->name) + 4 + PUT(stream, {WIDE_SIZES, 2}, {extra, 2}, {m->size, 8}, {m->size, 8});
}

static ssize_t write_member(void *member_stream, const char *from, size_t bytes) {
    MemberStream *p = member_stream;
    p->checksum = crc32_z(p->checksum, (const Bytef *)from, bytes);
    p->done += bytes;
    return (ssize_t)fwrite(from, 1, bytes, p->archive);
}

void npz_write(Arena *arena, FILE *stream, Array *const *arrays, const char *const *names, int count) {
    MemberVec members = {0};
    uint64_t at = 0;
    for (int i = 0; i < count; i++) {
        Member m = {.name = names[i], .offset = at};
        if (strlen(m.name) > MAX_MEMBER_NAME)
            fail(arena, STATUS_INVALID, "a member's name has at most %d bytes", MAX_MEMBER_NAME);
        at += PUT(stream, {LOCAL, 4});
        at += put_common(stream, &m, 16);
        at += put_name(stream, &m, 16);
        MemberStream *p = open_member_stream(arena, stream, "w", (cookie_io_functions_t){.write = write_member});
        npy_write(arena, p->stream, arrays[i]);
        fflush(p->stream);
        m.size = p->done;
        m.checksum = (uint32_t)p->checksum;
        at += m.size + PUT(stream, {DESCRIPTOR, 4}, {m.checksum, 4}, {m.size, 8}, {m.size, 8});
        PUSH(arena, members, m);
    }
    uint64_t directory = at;
    uint64_t total = (uint64_t)count;
    EACH (m, members) {
        at += PUT(stream, {CENTRAL, 4}, {VERSION, 2});
        at += put_common(stream, m, 24);
        at += PUT(stream, {0, 6}, {0, 4}, {UINT32_MAX, 4});
        at += put_name(stream, m, 24);
        at += PUT(stream, {m->offset, 8});
    }
    PUT(stream, {END_64, 4}, {END_64_BYTES - 12, 8}, {VERSION, 2}, {VERSION, 2}, {0, 8}, {total, 8}, {total, 8},
        {at - directory, 8}, {directory, 8});
    PUT(stream, {LOCATOR, 4}, {0, 4}, {at, 8}, {1, 4});
    PUT(stream, {END, 4}, {0, 4}, {UINT32_MAX, 4}, {UINT64_MAX, 8}, {0, 2});
}
