// What the spec and its included files define: records, functions, constants and procedures.
//
// The spec sees all files, so no two of a user's may define one name. The files of std/ come first, and lookups take
// the latest definition that is in sight, which is how a user's name hides theirs.
#include "graph/checker.h"

#include "block/formulas.h"

typedef struct {
    Checker *checker;
    VEC(Place) places;
    NameTable numbers; // of the places where each name is defined
} Claims;

// `key` sets the name apart from those that it cannot be mistaken for.
static void claim(Claims *claims, const FileDraft *file, const char *key, Phrase name) {
    if (file->is_standard) return;
    Arena *arena = claims->checker->arena;
    int earlier = name_table_set(arena, &claims->numbers, key, claims->places.count);
    if (earlier != NO_NAME) refuse_second_definition(arena, name, claims->places.items[earlier]);
    PUSH(arena, claims->places, name.place);
}

static void claim_name(Claims *claims, const FileDraft *file, Phrase name, const char *role) {
    check_name(claims->checker, &(Term){.phrase = name}, role);
    claim(claims, file, name.text, name);
}

// --- Namespaces

static Namespace *make_namespaces(Checker *c) {
    const Draft *draft = c->draft;
    int count = draft_file_count(draft);
    RecordSet all = draft_records(c->arena, draft);
    Namespace *namespaces = NEW_ARRAY(c->arena, Namespace, count);
    for (int file = 0; file < draft->included.count; file++) {
        Namespace *namespace = &namespaces[file];
        *namespace = (Namespace){
            .file = file, .is_standard = draft_file(draft, file)->is_standard, .sees = draft_file(draft, file)->sees};
        for (int other = 0; other <= file; other++) {
            if (!namespace->sees[other]) continue;
            EACH (record, draft_file(draft, other)->records)
                record_set_add(c->arena, &namespace->records, type_find_record(all, record->name.text));
        }
    }
    namespaces[count - 1] = (Namespace){.file = count - 1, .records = all};
    return namespaces;
}

const Namespace *spec_namespace(const Checker *c) {
    return &c->namespaces[c->draft->included.count];
}

// --- Functions and procedures

static const char *definition_key(Arena *arena, const Definition *definition) {
    if (!definition->owner) return definition->name;
    const char *separator = definition->kind == DEFINES_METHOD ? "#" : ".";
    return arena_format(arena, "%s%s%s", definition->owner, separator, definition->name);
}

typedef struct {
    Arena *arena;
    Phrase text;
    RecordSet records;
    DefinitionVec definitions;
} Parsing;

static void parse_functions(void *parsing) {
    Parsing *p = parsing;
    p->definitions = parse_definitions(p->arena, p->text, p->records);
}

static void define_functions(Claims *claims, const FileDraft *file, const Namespace *home) {
    Checker *c = claims->checker;
    EACH (text, file->functions) {
        Parsing parsing = {c->arena, *text, home->records, {0}};
        if (!errors_try(c->errors, parse_functions, &parsing)) fail_functions(c, text->text);
        EACH (definition, parsing.definitions) {
            Phrase name = {.text = definition->name, .place = definition->place};
            claim(claims, file, definition_key(c->arena, definition), name);
            definition->home = home;
            add_definition(c->arena, c->environment, *definition);
        }
    }
}

static void check_signature(Checker *c, const ProcedureDraft *procedure) {
    NameTable earlier = {0};
    EACH (argument, procedure->takes) {
        const char *name = check_name(c, &(Term){.phrase = argument->name}, "an argument");
        if (!name_table_add(c->arena, &earlier, name, 0))
            fail_at(c->arena, argument->name.place, "the argument '%s' is repeated", name);
    }
    for (int i = 0; i < term_count(&procedure->gives); i++)
        check_name(c, term_item(&procedure->gives, i), "what a procedure gives");
}

static void define_procedures(Claims *claims, const FileDraft *file, const Namespace *home) {
    Checker *c = claims->checker;
    EACH (draft, file->procedures) {
        claim_name(claims, file, draft->name, "a procedure");
        check_signature(c, draft);
        check_outline(c, draft->steps);
        int namesake = name_table_set(c->arena, &c->environment->procedures, draft->name.text, c->procedures.count);
        PUSH(c->arena, c->procedures, (Procedure){draft, home, namesake});
    }
}

// A function may share its name with a record, but nothing else may.
static void claim_records(Claims *claims, const FileDraft *file) {
    EACH (record, file->records)
        if (!find_definition(claims->checker->environment, record->name.text))
            claim(claims, file, record->name.text, record->name);
}

static void define_files(Claims *claims, bool standard) {
    Checker *c = claims->checker;
    for (int number = 0; number < draft_file_count(c->draft); number++) {
        const FileDraft *file = draft_file(c->draft, number);
        if (file->is_standard != standard) continue;
        define_functions(claims, file, &c->namespaces[number]);
        define_procedures(claims, file, &c->namespaces[number]);
        EACH (constant, file->constants) claim_name(claims, file, constant->name, "a constant");
    }
}

void check_definitions(Checker *c) {
    Claims claims = {.checker = c};
    c->namespaces = make_namespaces(c);
    c->environment->scope.namespace = spec_namespace(c);
    define_files(&claims, true);
    define_files(&claims, false);
    for (int file = 0; file < draft_file_count(c->draft); file++) claim_records(&claims, draft_file(c->draft, file));
}

// --- Constants

static void refuse_name_of_variable(Checker *c, Phrase name) {
    const Draft *draft = c->draft;
    int param = name_table_find(&draft->param_numbers, name.text);
    int input = name_table_find(&draft->input_numbers, name.text);
    if (param != NO_NAME) refuse_second_definition(c->arena, name, draft->params.items[param].name.place);
    if (input != NO_NAME) refuse_second_definition(c->arena, name, draft->inputs.items[input].name.place);
}

// What a constant might be expected to see, and does not.
static AbsenceVec absences_for_constants(Checker *c, const FileDraft *file) {
    AbsenceVec absences = {0};
    EACH (input, c->draft->inputs)
        PUSH(c->arena, absences,
             (Absence){input->name.text, "a constant cannot use an array, only the sizes that its 'shape' names"});
    EACH (constant, file->constants)
        PUSH(c->arena, absences, (Absence){constant->name.text, "a constant can use only those that come before it"});
    return absences;
}

static void check_constant(Checker *c, const void *constant) {
    const ConstantDraft *draft = constant;
    const Namespace *home = c->environment->scope.namespace;
    if (!home->is_standard) refuse_name_of_variable(c, draft->name);
    Blocks blocks = parse_blocks(c, &draft->value);
    Lowering *l = lowering_begin(c->arena, c->environment, draft->name.text, NULL);
    const Formula *formula = formula_of(l, lower_blocks(l, &blocks));
    Binding binding = {.name = draft->name.text, .kind = BINDING_FORMULA, .formula = formula, .home = home};
    // A bare number keeps its digits as an output, as an untyped param does.
    const char *text = draft->value.listed ? "" : draft->value.phrase.text;
    binding.weak = number_parse(text, &binding.type, &binding.value);
    add_binding(c, binding);
}

void check_constants(Checker *c, bool standard) {
    NameScope outer = c->environment->scope;
    for (int number = 0; number < draft_file_count(c->draft); number++) {
        const FileDraft *file = draft_file(c->draft, number);
        if (file->is_standard != standard || !file->constants.count) continue;
        const Namespace *home = &c->namespaces[number];
        c->environment->scope =
            (NameScope){.namespace = home, .first_own = OWNS_NOTHING, .absences = absences_for_constants(c, file)};
        EACH (constant, file->constants) try_definition(c, constant->name.text, check_constant, constant);
    }
    c->environment->scope = outer;
}
