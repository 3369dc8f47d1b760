// Names that mean nothing: what to say of one, and finding them all in a block that cannot be lowered.
#pragma once

#include "block/names.h"

// Where a name stands.
typedef struct {
    Arena *arena;
    const Environment *environment;
    NameVec locals;
} Surroundings;

// Whether a name is unbound only because of an error that has been noted.
bool is_failed_name(const Environment *environment, const char *name);
// `ast` is a name or a call.
_Noreturn void refuse_unknown(const Surroundings *around, const Ast *ast);
// Whether it is a call such as np.sqrt(x), which refuse_unknown should be given before its receiver is.
bool is_call_on_foreign_module(const Surroundings *around, const Ast *ast);
// Whether no definition in any file, and no built-in, has the name.
bool is_unknown_function(const Environment *environment, const char *name);
bool is_field_of_a_record(const Environment *environment, const char *name);
// Adds the first use, below `ast`, of each name or function that can mean nothing whatever the types are.
void add_unknown_names(const Surroundings *around, const Ast *ast, AstVec *unknown);
