// Finding a name in a list, or else the nearest one to suggest.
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

void suggestion_offer(Suggestion *suggestion, const char *name) {
    int distance = edit_distance(suggestion->unknown, name);
    size_t length = strlen(suggestion->unknown);
    size_t shared = MIN(length, strlen(name));
    bool near = (size_t)distance <= length / 3 + 1 || (shared >= 3 && !strncmp(name, suggestion->unknown, shared));
    if (!near || (suggestion->nearest && distance >= suggestion->distance)) return;
    suggestion->nearest = name;
    suggestion->distance = distance;
}

Hint suggestion_hint(const Suggestion *suggestion) {
    Hint hint = {""};
    if (suggestion->nearest) snprintf(hint.text, sizeof hint.text, "; did you mean '%s'?", suggestion->nearest);
    return hint;
}

int name_find(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (same_text(names[i], name)) return i;
    return -1;
}

Hint name_hint(const char *const *names, const char *unknown) {
    Suggestion suggestion = {.unknown = unknown};
    for (; *names; names++) suggestion_offer(&suggestion, *names);
    return suggestion_hint(&suggestion);
}
