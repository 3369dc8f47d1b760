// Reads a YAML spec into a draft. Only its layout is checked here; what it says is checked with the draft.
#pragma once

#include "graph/draft.h"
#include "support/document.h"

// Reads the default files of inputs that have no data, and closes all that are open. One that cannot be read is an
// error only once it is needed.
void spec_load_files(Draft *draft);

typedef struct {
    const char *path;   // without any `:part`
    const char *unread; // a column, field, member or dataset that no input took; NULL if together they took all
} FileRead;

typedef VEC(FileRead) FileReadVec;

// The files that the draft's inputs came from.
FileReadVec spec_files_read(Arena *arena, const Draft *draft);

// These unwind through the draft's arena, which the document has to be in.
void spec_read(Draft *draft, const Document *root);
// The value of one key of a step, from YAML text that is the whole of its source.
Term spec_term(Draft *draft, Phrase text, const char *key);
// Declares a record, whose fields are a YAML map in the same way.
void spec_record(Draft *draft, Phrase name, Phrase fields);
// The types of the records that are declared so far.
RecordSet spec_records(Draft *draft);
// What the map under an input's `table` states.
const struct TableOptions *spec_table(Arena *arena, const Document *map);
// An input's nested lists as an array, which the arena holds.
Array *inline_data(Arena *arena, const Document *data, const InputDraft *input, RecordSet records);
// Gives an input its data from a file. A fault of the file, unlike one of the declarations, gives false and `error`.
bool spec_read_input(Draft *draft, InputDraft *input, const char *path, Error *error);
NameVec input_labels(Arena *arena, const InputDraft *input);
