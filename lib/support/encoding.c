#include "support/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <strings.h>

enum { MOST_BYTES_A_CHARACTER = 4 };

static const char UTF8_MARK[] = "\xef\xbb\xbf", NOT_UTF8 = '\xff';

// The C library lacks some of Python's spellings.
static const char *system_name(const char *encoding) {
    static const char *const names[][2] = {{"latin-1", "LATIN1"},     {"latin_1", "LATIN1"},
                                           {"utf-8-sig", "UTF-8"},    {"utf-16-le", "UTF-16LE"},
                                           {"utf-16-be", "UTF-16BE"}, {"mac-roman", "MACINTOSH"}};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (!strcasecmp(encoding, names[i][0])) return names[i][1];
    return encoding;
}

static bool open_converter(const char *encoding, iconv_t *converter) {
    *converter = iconv_open("UTF-8", system_name(encoding));
    return (intptr_t)*converter != -1;
}

bool encoding_is_known(const char *encoding) {
    iconv_t converter;
    bool is_a_name = *encoding && !strchr(encoding, '/'); // the others ask iconv for the locale's, or to drop bytes
    if (!is_a_name || !open_converter(encoding, &converter)) return false;
    iconv_close(converter);
    return true;
}

static bool starts_with(Buffer buffer, const char *mark, size_t length) {
    return buffer.length >= length && !memcmp(buffer.bytes, mark, length);
}

static const char *marked_encoding(Buffer buffer) {
    if (starts_with(buffer, "\xff\xfe\0\0", 4) || starts_with(buffer, "\0\0\xfe\xff", 4)) return "UTF-32";
    if (starts_with(buffer, "\xff\xfe", 2) || starts_with(buffer, "\xfe\xff", 2)) return "UTF-16";
    return NULL;
}

static Buffer convert(Arena *arena, Buffer encoded, const char *encoding) {
    size_t unit = strstr(encoding, "-32") ? 4 : strstr(encoding, "-16") ? 2 : 1;
    size_t room = MOST_BYTES_A_CHARACTER * encoded.length;
    char *text = arena_alloc(arena, room + 1, 1);
    char *to = text;
    iconv_t converter;
    if (!open_converter(encoding, &converter))
        fail(arena, STATUS_INVALID, "it is in %s, which this system cannot convert: %s", encoding, strerror(errno));
    while (iconv(converter, &encoded.bytes, &encoded.length, &to, &room) == (size_t)-1 && errno != E2BIG && room) {
        size_t skipped = MIN(unit, encoded.length);
        encoded.bytes += skipped;
        encoded.length -= skipped;
        *to++ = NOT_UTF8;
        room--;
    }
    iconv_close(converter);
    if (encoded.length) fail(arena, STATUS_INVALID, "it is not text in %s", encoding);
    return (Buffer){text, (size_t)(to - text)};
}

Buffer text_decode(Arena *arena, Buffer encoded, const char *encoding) {
    if (!encoding) encoding = marked_encoding(encoded);
    Buffer text = encoding ? convert(arena, encoded, encoding) : encoded;
    size_t mark = strlen(UTF8_MARK);
    while (starts_with(text, UTF8_MARK, mark)) text = (Buffer){text.bytes + mark, text.length - mark};
    return text;
}

bool is_text(const char *start, const char *end) {
    int awaited = 0; // bytes that the character in hand still needs
    for (; start < end; start++) {
        unsigned char byte = (unsigned char)*start;
        bool continues = (byte & 0xc0) == 0x80;
        if (!byte || byte > 0xf4 || continues != (awaited > 0)) return false;
        awaited = continues ? awaited - 1 : (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
    }
    return !awaited;
}
