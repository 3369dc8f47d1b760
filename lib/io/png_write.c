// Writes arrays as pictures.
#include "io/picture.h"

#include <errno.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>

enum { LEVELS = 256 };

static const png_color NAN_COLOUR = {0, 160, 80}; // a green that is in no colormap

const char *const COLORMAP_NAMES[] = {"gray", "heat", "diverging", NULL};

typedef struct {
    const Array *array;
    Picture picture;
    int channels;
    bool as_is;
    bool has_palette; // from which each value of one channel takes its colour
    png_color palette[LEVELS];
    unsigned char *row;
} Writer;

// --- Colour ramps, drawn through the Oklab space (Ottosson, 2020), where equal steps look equal

static png_byte encode_srgb(double linear) {
    linear = fmin(fmax(linear, 0), 1);
    return (png_byte)lround(255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055));
}

static png_color from_oklch(double lightness, double chroma, double degrees) {
    double a = chroma * cos(degrees * M_PI / 180);
    double b = chroma * sin(degrees * M_PI / 180);
    double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    return (png_color){encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                       encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                       encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

// Heat runs from near black through purple and orange to pale yellow; diverging from blue through white to red.
static png_color ramp(Colormap colormap, double t) {
    if (colormap == COLORMAP_GRAY) {
        png_byte level = (png_byte)lround((LEVELS - 1) * t);
        return (png_color){level, level, level};
    }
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

typedef struct {
    double low, high;
} Extremes;

// Both are 0 if no value is finite.
static Extremes finite_extremes(const Array *array) {
    Extremes extremes = {INFINITY, -INFINITY};
    for (int64_t i = 0, count = array_count(array); i < count; i++) {
        double value = value_at(array, i);
        if (isfinite(value)) extremes = (Extremes){fmin(extremes.low, value), fmax(extremes.high, value)};
    }
    return extremes.low <= extremes.high ? extremes : (Extremes){0, 0};
}

static Extremes natural_range(const Array *array, Colormap colormap, int rank) {
    bool is_pixels = is_pixel_type(array->scalar);
    Extremes range = is_pixels ? (Extremes){0, (double)scalar_max(array->scalar)} : finite_extremes(array);
    if (colormap == COLORMAP_DIVERGING) {
        double reach = fmax(-range.low, range.high);
        return reach > 0 ? (Extremes){-reach, reach} : (Extremes){-1, 1};
    }
    bool has_channels = rank == 3 && array->extent.sizes[array->extent.rank - 1] > 1;
    double white = scalar_is_float(array->scalar) ? 1 : LEVELS - 1;
    if (has_channels && range.low >= 0 && range.high <= white) return (Extremes){0, white};
    return range.low < range.high ? range : (Extremes){range.low, INFINITY};
}

static bool wants_colours(const Picture *picture) {
    return picture->colormap == COLORMAP_HEAT || picture->colormap == COLORMAP_DIVERGING;
}

void picture_fit(Picture *picture, const Array *array, int rank) {
    if (has_range(picture) || (is_pixel_type(array->scalar) && !wants_colours(picture))) return;
    Extremes range = natural_range(array, picture->colormap, rank);
    picture->range[0] = range.low;
    picture->range[1] = range.high;
}

// NaN is the lowest level, in a picture that has colours of its own.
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
        double value = value_at(w->array, i);
        png_byte level = level_of(&w->picture, value);
        if (w->has_palette)
            to = mempcpy(to, isnan(value) ? &NAN_COLOUR : &w->palette[level], sizeof(png_color));
        else
            *to++ = level;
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
                 w->has_palette ? PNG_COLOR_TYPE_RGB : color_types[w->channels], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (int64_t row = 0; row < sizes[0]; row++) {
        fill_row(w, row * sizes[1] * w->channels, sizes[1] * w->channels);
        png_write_row(png, w->row);
    }
    png_write_end(png, info);
    return true;
}

static int64_t channels_of(const Array *array) {
    return array->extent.rank == 3 ? array->extent.sizes[2] : 1;
}

bool picture_check(const Array *array, const Picture *picture, Error *error) {
    const Extent *extent = &array->extent;
    if (array->kind != TYPE_SCALAR)
        return error_set(error, STATUS_INVALID, "a picture needs numbers, not tuples, records or unions");
    if (scalar_is_complex(array->scalar))
        return error_set(error, STATUS_INVALID, "a picture needs real numbers, not %s; take 'abs', 'arg' or 'real'",
                         scalar_name(array->scalar));
    int64_t channels = channels_of(array);
    if (extent->rank < 2 || extent->rank > 3 || !array_count(array) || channels > 4 ||
        MAX(extent->sizes[0], extent->sizes[1]) > MAX_PICTURE_SIDE)
        return error_set(error, STATUS_INVALID,
                         "a picture needs the shape [rows, cols] or [rows, cols, channels], with 1 to %d rows and "
                         "columns and 1 to 4 channels, not %s",
                         MAX_PICTURE_SIDE, extent_text(extent).text);
    if (wants_colours(picture) && channels > 1)
        return error_set(error, STATUS_INVALID, "a colormap needs one channel, not %d", (int)channels);
    return true;
}

static bool holds_nan(const Array *array) {
    for (int64_t i = 0, count = array_count(array); scalar_is_float(array->scalar) && i < count; i++)
        if (isnan(value_at(array, i))) return true;
    return false;
}

static void plan_picture(Writer *w) {
    const Array *array = w->array;
    Picture *picture = &w->picture;
    w->channels = (int)channels_of(array);
    w->as_is = !has_range(picture); // only pixels are left without one
    if (picture->colormap == COLORMAP_DEFAULT)
        picture->colormap = array->extent.rank == 2 && !is_pixel_type(array->scalar) ? COLORMAP_HEAT : COLORMAP_GRAY;
    w->has_palette = wants_colours(picture) || (w->channels == 1 && holds_nan(array));
    for (int level = 0; level < LEVELS; level++) w->palette[level] = ramp(picture->colormap, level / (LEVELS - 1.0));
}

bool picture_write(FILE *stream, const Array *array, const Picture *picture, Error *error) {
    Writer writer = {.array = array, .picture = *picture};
    if (!picture_check(array, picture, error)) return false;
    plan_picture(&writer);
    writer.row = malloc(8 * (size_t)array->extent.sizes[1]);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_failure, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    bool ok = writer.row && info ? write_rows(&writer, png, info, stream) : error_no_memory(error);
    png_destroy_write_struct(&png, &info);
    free(writer.row);
    return ok;
}
