// Chooses a separator, by taking a sample with each that occurs. Of those that part the rows of data, the one with the
// most merit wins, and the earlier of two that are as good.
#include "io/table/headings.h"

#include <math.h>

static bool has_header_above_run(const Sample *sample) {
    for (int number = MAX(sample->run_start - 1, 0); number < sample->lines.count; number++) {
        const Line *line = &sample->lines.items[number];
        if (looks_like_header(sample, line) && has_proper_names(sample, line)) return true;
    }
    return false;
}

static bool is_convincing(const Sample *sample) {
    return sample->share == 1 || has_header_above_run(sample);
}

// The rows of data that a sample found, less the rows that it left over after them.
static int reach_of(const Sample *sample) {
    int reach = sample->run_end - sample->lines.count;
    for (int number = sample->run_start; number < sample->run_end; number++)
        reach += looks_like_data(sample, &sample->lines.items[number]);
    return reach;
}

// Whether a rival explains much more of the text, or the same with no word left over. A short table may well stand
// under a long list of settings.
static bool is_outdone(const Sample *sample, const Sample *rival) {
    int reach = reach_of(sample);
    int rival_reach = reach_of(rival);
    if (rival->share == 1 && rival_reach >= reach + (sample->share == 1)) return true;
    bool ends_the_text = sample->run_end == sample->lines.count;
    return rival_reach > MAX(2 * reach, 0) && !(ends_the_text && is_convincing(sample));
}

// It counts most to leave only values, and then to have a header. Commas and blanks also stand inside numbers and text,
// so those two have to earn their place.
static double merit_of(const Clues *clues, const Sample *sample) {
    char separator = sample->rows.separator;
    if (separator == '\t' && clues->expects_tabs && sample->share) return INFINITY;
    bool is_common = separator == ',' || separator == BLANKS;
    return 2 * (sample->share == 1) + has_header_above_run(sample) + (is_common ? sample->share / 2 : 0.5);
}

Sample sample_with_best_separator(Rows rows, const Clues *clues) {
    const char usual = clues->expects_tabs ? '\t' : ',';
    const Sample fallback = sample_take(rows, usual, clues->labels);
    VEC(Sample) samples = {0};
    for (const char *separator = ";\t|, "; *separator; separator++) {
        if (*separator == usual)
            PUSH(rows.arena, samples, fallback);
        else if (sample_holds(&fallback, *separator))
            PUSH(rows.arena, samples, sample_take(rows, *separator, clues->labels));
    }

    const Sample *best = NULL;
    EACH (sample, samples) {
        bool is_eligible = sample->splits;
        EACH (rival, samples) is_eligible &= rival == sample || !is_outdone(sample, rival);
        if (sample->rows.separator == BLANKS)
            is_eligible &= sample->share && !(best && best->rows.separator != ',' && is_convincing(best));
        if (is_eligible && (!best || merit_of(clues, sample) > merit_of(clues, best))) best = sample;
    }
    return best ? *best : fallback;
}
