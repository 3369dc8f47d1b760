// Any bytes as a file of sizes. What is read has to survive being written.
#include "launch/size_table.h"
#include "readers.h"

static void read_and_write(void *argument) {
    Trial *trial = argument;
    SizeTable table = {0};
    size_table_read(&trial->arena, trial->path, &table);
    if (table.count) size_table_find(table, &(SizeEntry){.kernel = table.items[0].kernel, .elements = 1000}, 0);
    size_table_text(&trial->arena, table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *path = fuzz_file(".json", data, size);
    Trial trial = {.path = path};
    Error error;
    if (!arena_try(&trial.arena, &error, read_and_write, &trial) && !error.message[0]) abort();
    arena_free(&trial.arena);
    unlink(path);
    free(path);
    return 0;
}
