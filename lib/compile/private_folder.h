// A folder whose files are trusted, since no other user can have written them. What another could have is not there,
// as far as these functions tell, and the first such thing leaves a complaint.
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char path[PATH_MAX - 128]; // empty if there is none
    atomic_bool is_complaining, has_complained;
    char complaint[PATH_MAX + 256];
} PrivateFolder;

// A descriptor of the folder, or with `inner` of one inside it; -1 if it is not there. With `creates`, what is missing
// is made for this user alone.
int private_folder_open(PrivateFolder *folder, const char *inner, bool creates);
// Reads a file of at most `limit` bytes, and marks it as used just now. The caller frees the bytes. NULL if it is not
// there.
char *private_folder_read(PrivateFolder *folder, const char *inner, const char *name, size_t limit, size_t *length);
// Removes a file that is not trusted from the folder itself.
void private_folder_purge(PrivateFolder *folder, const char *name);
// One line, or NULL.
const char *private_folder_complaint(const PrivateFolder *folder);
