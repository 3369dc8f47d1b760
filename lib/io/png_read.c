// Reads pictures as arrays of u8 or u16.
#include "io/files.h"
#include "io/picture.h"

#include <png.h>
#include <sys/stat.h>

// No deflated stream is smaller than this share of what it holds; a palette of one bit a pixel multiplies that by 32.
enum { MOST_EXPANSION = 1032 * 32 };

typedef struct {
    FILE *stream;
    const char *path;
    Error *error;
    Array *array;
} Reader;

static void on_failure(png_structp png, png_const_charp message) {
    const Reader *r = png_get_error_ptr(png);
    error_set(r->error, STATUS_INVALID, "cannot read %s as a PNG: %s", r->path,
              feof(r->stream) ? "it ends too soon" : message);
    png_longjmp(png, 1);
}

static void on_warning(UNUSED png_structp png, UNUSED png_const_charp message) {
}

static bool make_array(Reader *r, png_structp png, png_infop info) {
    int channels = png_get_channels(png, info);
    Extent extent = {channels > 1 ? 3 : 2, {png_get_image_height(png, info), png_get_image_width(png, info), channels}};
    struct stat file;
    if (fstat(fileno(r->stream), &file) == 0 && S_ISREG(file.st_mode) &&
        extent_count(&extent) / MOST_EXPANSION > file.st_size)
        png_error(png, "it is too short for the size that it claims");
    r->array = array_new(png_get_bit_depth(png, info) == 16 ? U16 : U8, &extent, r->error);
    return r->array != NULL;
}

static bool read_rows(Reader *r, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png))) return false;
    png_init_io(png, r->stream);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); // libpng's own refusal names no cause
    png_read_info(png, info);
    if (MAX(png_get_image_width(png, info), png_get_image_height(png, info)) > MAX_PICTURE_SIDE)
        png_error(png, "it is over the limit of 1000000 pixels a side");
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) png_set_palette_to_rgb(png);
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_GRAY) png_set_expand_gray_1_2_4_to_8(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!make_array(r, png, info)) return false;
    for (int pass = 0; pass < passes; pass++)
        for (int64_t row = 0; row < r->array->extent.sizes[0]; row++)
            png_read_row(png, (png_bytep)r->array->storage->data + (size_t)row * png_get_rowbytes(png, info), NULL);
    png_read_end(png, NULL);
    return true;
}

Array *picture_read(FILE *stream, const char *path, Error *error) {
    Reader reader = {stream, path, error, NULL};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reader, on_failure, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    bool ok = info ? read_rows(&reader, png, info) : error_no_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    if (!ok) array_release(reader.array);
    return ok ? reader.array : NULL;
}
