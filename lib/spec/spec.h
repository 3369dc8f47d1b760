// Reads a YAML spec into a draft. Only its layout is checked here; what it says is checked with the draft.
#pragma once

#include "graph/draft.h"
#include "support/destination.h"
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

// A file that is being read, and the ones that led to it.
typedef struct Inclusion {
    FileDraft *file;
    const char *path;
    const struct Inclusion *includer; // NULL for the spec
} Inclusion;

// These unwind through the draft's arena, which the document has to be in.
// A param, an input or a step of the spec's that cannot be read is marked so, and the rest is checked for more errors.
void spec_read(Draft *draft, const Document *root);
void spec_read_included(Draft *draft, const Document *root, const Inclusion *inclusion);
// Lets a file see the one that it names, which is read unless it has been before.
void spec_include(Draft *draft, const Inclusion *includer, Phrase name);
// Gives a procedure its `takes`, from YAML text that is the whole of its source.
void spec_arguments(Draft *draft, Phrase takes, ProcedureDraft *procedure);
// The value of one key of a step, in the same way.
Term spec_term(Draft *draft, Phrase text, const char *key);
// Declares a record, whose fields are a YAML map.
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
