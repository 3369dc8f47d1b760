// How the work of a reduce in segments is shared, on any device. codegen/merge_path.h has the picture.
#pragma once

#include <stdint.h>

typedef struct {
    int64_t pieces;
    int64_t runs;
    int64_t least_share; // of steps, that is worth a run
    int64_t parts;       // entries in the table of what runs leave of long pieces: two for each run and column
} PathSharing;

// A single run leaves no parts.
static inline PathSharing share_path(int64_t pieces, int64_t runs, int64_t least_share, int64_t columns) {
    return (PathSharing){pieces, runs, least_share, runs > 1 ? 2 * runs * columns : 0};
}
