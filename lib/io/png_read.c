// Reads pictures as arrays of u8 or u16.
#include "io/files.h"
#include "io/picture.h"

#include <png.h>

// No deflated stream is smaller than this share of what it holds; a palette of one bit a pixel multiplies that by 32.
enum { MOST_EXPANSION = 1032 * 32 };

typedef struct {
    const Reading *reading;
    FILE *stream;
    int64_t length;
    png_structp png;
    png_infop info;
    Array *array;
} Reader;

// --- libpng, which leaves by longjmp

static void on_failure(png_structp png, png_const_charp message) {
    const Reader *r = png_get_error_ptr(png);
    error_set(r->reading->arena->error, STATUS_INVALID, "cannot read %s as a PNG: %s", r->reading->path,
              feof(r->stream) ? "it ends too soon" : message);
    png_longjmp(png, 1);
}

// libpng goes on after much damage, and names the chunk. Only those that make the pixels matter here.
static void on_warning(png_structp png, png_const_charp message) {
    const Reader *r = png_get_error_ptr(png);
    int type = r->info ? png_get_color_type(png, r->info) : 0;
    bool spoils_palette = type == PNG_COLOR_TYPE_PALETTE && !strncmp(message, "PLTE", 4);
    bool spoils_transparency = !(type & PNG_COLOR_MASK_ALPHA) && !strncmp(message, "tRNS", 4);
    if (spoils_palette || spoils_transparency || !strncmp(message, "IDAT", 4)) png_error(png, message);
}

static void destroy(void *reader) {
    Reader *r = reader;
    png_destroy_read_struct(&r->png, &r->info, NULL);
    array_release(r->array);
}

static bool make_array(Reader *r) {
    int channels = png_get_channels(r->png, r->info);
    Extent extent = {channels > 1 ? 3 : 2,
                     {png_get_image_height(r->png, r->info), png_get_image_width(r->png, r->info), channels}};
    if (r->length >= 0 && extent_count(&extent) / MOST_EXPANSION > r->length)
        png_error(r->png, "it is too short for the size that it claims");
    r->array = array_new(png_get_bit_depth(r->png, r->info) == 16 ? U16 : U8, &extent, r->reading->arena->error);
    return r->array != NULL;
}

// A palette's indices are read as they are, since libpng would give one past its end some colour.
static bool read_rows(Reader *r) {
    png_structp png = r->png;
    png_infop info = r->info;
    if (setjmp(png_jmpbuf(png))) return false;
    png_init_io(png, r->stream);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); // libpng's own refusal names no cause
    png_set_check_for_invalid_index(png, 0);
    png_read_info(png, info);
    if (MAX(png_get_image_width(png, info), png_get_image_height(png, info)) > MAX_PICTURE_SIDE)
        png_error(png, "it is over the limit of 1000000 pixels a side");
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) png_set_packing(png);
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_GRAY) png_set_expand_gray_1_2_4_to_8(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!make_array(r)) return false;
    for (int pass = 0; pass < passes; pass++)
        for (int64_t row = 0; row < r->array->extent.sizes[0]; row++)
            png_read_row(png, (png_bytep)r->array->storage->data + (size_t)row * png_get_rowbytes(png, info), NULL);
    png_read_end(png, info);
    return true;
}

// --- Palettes

typedef struct {
    png_colorp colours;
    png_bytep alphas; // of the first few
    int count, alpha_count;
} Palette;

static void check_indices(Arena *arena, const Array *indices, const Palette *palette) {
    const uint8_t *index = indices->storage->data;
    int64_t width = indices->extent.sizes[1];
    for (int64_t i = 0, count = array_count(indices); i < count; i++)
        if (index[i] >= palette->count)
            fail(arena, STATUS_INVALID, "it is damaged: pixel [%lld, %lld] has the index %d, past its palette of %d",
                 (long long)(i / width), (long long)(i % width), index[i], palette->count);
}

static Array *expand_palette(Arena *arena, const Array *indices, const Palette *palette) {
    Extent extent = {3, {indices->extent.sizes[0], indices->extent.sizes[1], palette->alpha_count ? 4 : 3}};
    Array *array = array_held(arena, array_new(U8, &extent, arena->error));
    const uint8_t *index = indices->storage->data;
    uint8_t *to = array->storage->data;
    for (const uint8_t *end = index + array_count(indices); index < end; index++) {
        *to++ = palette->colours[*index].red;
        *to++ = palette->colours[*index].green;
        *to++ = palette->colours[*index].blue;
        if (palette->alpha_count) *to++ = *index < palette->alpha_count ? palette->alphas[*index] : UINT8_MAX;
    }
    return array;
}

// Programs that shrink files turn a gray picture into one with a palette, whose indices then mean nothing.
static bool may_be_a_gray_picture(const Array *indices, const Palette *palette) {
    const uint8_t *index = indices->storage->data;
    bool differs = false;
    for (int64_t i = 0, count = array_count(indices); i < count; i++) {
        png_color colour = palette->colours[index[i]];
        if (colour.red != colour.green || colour.red != colour.blue) return false;
        differs |= colour.red != index[i];
    }
    return differs;
}

static Array *apply_palette(const Reader *r, bool wants_indices) {
    Arena *arena = r->reading->arena;
    Palette palette = {0};
    png_get_PLTE(r->png, r->info, &palette.colours, &palette.count);
    png_get_tRNS(r->png, r->info, &palette.alphas, &palette.alpha_count, NULL);
    check_indices(arena, r->array, &palette);
    if (!wants_indices) return expand_palette(arena, r->array, &palette);
    if (may_be_a_gray_picture(r->array, &palette))
        fail(arena, STATUS_INVALID,
             "its palette is of grays, so rank 2 could mean their levels or their indices; declare a shape of rank 3 "
             "for "
             "the levels");
    return r->array;
}

// --- What the input declares

// We write true as 255. Any other level is left for the conversion to refuse.
static void take_as_mask(Array *array) {
    uint8_t *level = array->storage->data;
    bool has_ones = memchr(level, 1, array_bytes(array)) != NULL;
    for (const uint8_t *end = level + array_bytes(array); !has_ones && level < end; level++)
        if (*level == UINT8_MAX) *level = 1;
}

Array *picture_read(Reading *reading) {
    Arena *arena = reading->arena;
    const Declared *declared = reading->declared;
    Reader *r = NEW(arena, Reader);
    r->reading = reading;
    r->stream = reading_stream(reading, &r->length);
    arena_defer(arena, destroy, r);
    r->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, r, on_failure, on_warning);
    r->info = r->png ? png_create_info_struct(r->png) : NULL;
    if (!(r->info ? read_rows(r) : error_no_memory(arena->error))) arena_unwind(arena);

    int rank = declared->has_shape ? declared->extent.rank : -1;
    bool has_palette = png_get_color_type(r->png, r->info) == PNG_COLOR_TYPE_PALETTE;
    Array *array = has_palette ? apply_palette(r, rank == 2) : r->array;
    if (rank == 3) array->extent.rank = 3; // one channel may be an axis
    bool wants_bools = declared->type && declared->type->kind == TYPE_SCALAR && declared->type->scalar == BOOL;
    if (wants_bools && array->scalar == U8) take_as_mask(array);
    return array;
}
