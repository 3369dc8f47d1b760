// Finding a name in a list, or else what to suggest: our word for another language's, or the nearest name.
#include "support/text.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST_COMPARED = 48 };

// Edits that turn `a` into `b`, where a swap of neighbours is one edit and letter case is none.
static int edit_distance(const char *a, const char *b) {
    int rows = (int)strnlen(a, LONGEST_COMPARED);
    int columns = (int)strnlen(b, LONGEST_COMPARED);
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {0};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] = MIN(cost[i - 1][j - 1] + differ, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

// One edit in three letters, so long as a letter is left; or one name is the start of the other.
static bool is_near(const char *unknown, const char *name, size_t distance) {
    size_t typed = strlen(unknown);
    size_t length = strlen(name);
    size_t longer = MAX(typed, length);
    bool keeps_a_letter = typed > 1 || tolower((unsigned char)*unknown) == tolower((unsigned char)*name);
    if (keeps_a_letter && distance < longer && distance <= MAX(1, longer / 3)) return true;
    size_t shorter = MIN(typed, length);
    return shorter >= (typed < length ? 3 : 4) && !strncmp(name, unknown, shorter);
}

void suggestion_offer(Suggestion *suggestion, const char *name) {
    int distance = edit_distance(suggestion->unknown, name);
    bool starts_alike = !strncmp(name, suggestion->unknown, MIN(strlen(name), strlen(suggestion->unknown)));
    bool wins_tie = distance == suggestion->distance && starts_alike && !suggestion->starts_alike;
    if (suggestion->nearest && distance >= suggestion->distance && !wins_tie) return;
    if (!is_near(suggestion->unknown, name, (size_t)distance)) return;
    suggestion->nearest = name;
    suggestion->distance = distance;
    suggestion->starts_alike = starts_alike;
}

Hint suggestion_hint(const Suggestion *suggestion) {
    Hint hint = {""};
    if (suggestion->advice)
        snprintf(hint.text, sizeof hint.text, "; %s", suggestion->advice);
    else if (suggestion->nearest)
        snprintf(hint.text, sizeof hint.text, "; did you mean '%s'?", suggestion->nearest);
    return hint;
}

bool words_contain(const char *words, const char *word) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (!strncmp(words, word, length) && !word[length]) return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

const char *habit_advice(const Habit *habits, const char *word) {
    for (; habits && habits->words; habits++)
        if (words_contain(habits->words, word)) return habits->advice;
    return NULL;
}

Hint habit_hint(const Habit *habits, const char *word) {
    return suggestion_hint(&(Suggestion){.advice = habit_advice(habits, word)});
}

int name_find(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (same_text(names[i], name)) return i;
    return -1;
}

Hint name_hint(const char *const *names, const char *unknown) {
    return name_or_habit_hint(names, NULL, unknown);
}

Hint name_or_habit_hint(const char *const *names, const Habit *habits, const char *unknown) {
    Suggestion suggestion = {.unknown = unknown, .advice = habit_advice(habits, unknown)};
    for (; *names; names++) suggestion_offer(&suggestion, *names);
    return suggestion_hint(&suggestion);
}
