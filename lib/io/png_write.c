// Writes arrays as pictures.
#include "io/picture.h"

#include <errno.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>

enum { LEVELS = 256 };

const char *const COLORMAP_NAMES[] = {"gray", "heat", "diverging", NULL};

typedef struct {
    const Array *array;
    Picture picture;
    int channels;
    bool as_is;
    png_color palette[LEVELS];
    unsigned char *row;
} Writer;

// --- Colour ramps, drawn through the Oklab space (Ottosson, 2020), where equal steps look equal

static png_byte encode_srgb(double linear) {
    linear = fmin(fmax(linear, 0), 1);
    return (png_byte)lround(255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055));
}

static png_color from_oklch(double lightness, double chroma, double degrees) {
    double a = chroma * cos(degrees * M_PI / 180), b = chroma * sin(degrees * M_PI / 180);
    double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3),
           m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return (png_color){encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                       encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                       encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

// Heat runs from near black through purple and orange to pale yellow; diverging from blue through white to red.
static png_color ramp(Colormap colormap, double t) {
    if (colormap == COLORMAP_HEAT)
        return from_oklch(0.12 + 0.85 * t, 0.04 + 0.03 * t + 0.12 * sin(M_PI * t), 275 + 190 * t);
    double distance = fabs(2 * t - 1);
    return from_oklch(0.97 - 0.5 * distance, 0.16 * distance, t < 0.5 ? 260 : 25);
}

// --- Pixels

static double value_at(const Array *array, int64_t position) {
    return number_cast(F64, array->scalar, array_get(array, position)).f;
}

static bool is_pixel_type(Scalar type) {
    return type == U8 || type == U16 || type == BOOL;
}

static bool has_range(const Picture *picture) {
    return picture->range[0] != 0 || picture->range[1] != 0;
}

void picture_fit(Picture *picture, const Array *array) {
    if (has_range(picture) || is_pixel_type(array->scalar)) return;
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0, count = array_count(array); i < count; i++) {
        double value = value_at(array, i);
        if (!isfinite(value)) continue;
        low = fmin(low, value);
        high = fmax(high, value);
    }
    picture->range[0] = low <= high ? low : 0;
    picture->range[1] = low < high ? high : INFINITY;
}

// NaN is the lowest level.
static png_byte level_of(const Picture *picture, double value) {
    double t = (value / 2 - picture->range[0] / 2) /
               (picture->range[1] / 2 - picture->range[0] / 2); // halved, so as not to overflow
    return (png_byte)lround((LEVELS - 1) * fmin(fmax(t, 0), 1));
}

static void fill_row(const Writer *w, int64_t first, int64_t count) {
    unsigned char *to = w->row;
    for (int64_t i = first; i < first + count; i++) {
        if (w->as_is) {
            uint64_t value = array_get(w->array, i).u;
            if (w->array->scalar == U16) *to++ = (unsigned char)(value >> 8);
            *to++ = (unsigned char)(w->array->scalar == BOOL ? 255 * value : value);
            continue;
        }
        png_byte level = level_of(&w->picture, value_at(w->array, i));
        if (w->picture.colormap == COLORMAP_GRAY)
            *to++ = level;
        else
            to = mempcpy(to, &w->palette[level], 3);
    }
}

static void on_failure(png_structp png, png_const_charp message) {
    error_set(png_get_error_ptr(png), STATUS_FILE, "%s", errno ? strerror(errno) : message);
    png_longjmp(png, 1);
}

static void on_warning(UNUSED png_structp png, UNUSED png_const_charp message) {
}

static bool write_rows(const Writer *w, png_structp png, png_infop info, FILE *stream) {
    static const int color_types[] = {0, PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                      PNG_COLOR_TYPE_RGB_ALPHA};
    const int64_t *sizes = w->array->extent.sizes;
    errno = 0;
    if (setjmp(png_jmpbuf(png))) return false;
    png_init_io(png, stream);
    png_set_IHDR(png, info, (png_uint_32)sizes[1], (png_uint_32)sizes[0], w->as_is && w->array->scalar == U16 ? 16 : 8,
                 w->picture.colormap == COLORMAP_GRAY ? color_types[w->channels] : PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (int64_t row = 0; row < sizes[0]; row++) {
        fill_row(w, row * sizes[1] * w->channels, sizes[1] * w->channels);
        png_write_row(png, w->row);
    }
    png_write_end(png, info);
    return true;
}

static bool plan_picture(Writer *w, Error *error) {
    const Array *array = w->array;
    const Extent *extent = &array->extent;
    if (array->kind != TYPE_SCALAR)
        return error_set(error, STATUS_INVALID, "a picture needs numbers, not tuples, records or unions");
    int64_t channels = extent->rank == 3 ? extent->sizes[2] : 1;
    if (extent->rank < 2 || extent->rank > 3 || !array_count(array) || channels > 4 ||
        MAX(extent->sizes[0], extent->sizes[1]) > MAX_PICTURE_SIDE)
        return error_set(error, STATUS_INVALID,
                         "a picture needs the shape [rows, cols] or [rows, cols, channels], with 1 to %d rows and "
                         "columns and 1 to 4 channels, not %s",
                         MAX_PICTURE_SIDE, extent_text(extent).text);
    w->channels = (int)channels;
    Picture *picture = &w->picture;
    bool pixels = is_pixel_type(array->scalar);
    if (picture->colormap == COLORMAP_DEFAULT)
        picture->colormap = extent->rank == 2 && !pixels ? COLORMAP_HEAT : COLORMAP_GRAY;
    if (picture->colormap != COLORMAP_GRAY && channels > 1)
        return error_set(error, STATUS_INVALID, "a colormap needs one channel, not %d", w->channels);
    w->as_is = pixels && !has_range(picture) && picture->colormap == COLORMAP_GRAY;
    if (pixels && !has_range(picture)) picture->range[1] = (double)scalar_max(array->scalar);
    for (int level = 0; level < LEVELS; level++) w->palette[level] = ramp(picture->colormap, level / (LEVELS - 1.0));
    return true;
}

bool picture_write(FILE *stream, const Array *array, const Picture *picture, Error *error) {
    Writer writer = {.array = array, .picture = *picture};
    if (!plan_picture(&writer, error)) return false;
    writer.row = malloc(8 * (size_t)array->extent.sizes[1]);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_failure, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    bool ok = writer.row && info ? write_rows(&writer, png, info, stream) : error_no_memory(error);
    png_destroy_write_struct(&png, &info);
    free(writer.row);
    return ok;
}
