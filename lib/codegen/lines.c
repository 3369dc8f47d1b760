#include "codegen/lines.h"

#include "schedule/places.h"

#include <llvm-c/DebugInfo.h>

// LLVM's DebugDirectivesOnly, for which its C API has no name. With line tables it would mark the PTX as `debug`, and
// the driver would then not optimise it.
enum { DIRECTIVES_ONLY = 3 };

typedef struct {
    const Source *source;
    LLVMMetadataRef file;
} SourceFile;

typedef struct Lines {
    LLVMDIBuilderRef builder;
    VEC(SourceFile) files;
    Place latest; // to locate a place takes a walk through its text, and neighbours mostly share one
    int line, column;
} Lines;

static void dispose_builder(void *builder) {
    LLVMDisposeDIBuilder(builder);
}

void lines_begin(Emitter *e) {
    e->lines = NEW(e->arena, Lines);
    e->lines->builder = LLVMCreateDIBuilder(e->module);
    arena_defer(e->arena, dispose_builder, e->lines->builder);
    static const char key[] = "Debug Info Version";
    LLVMAddModuleFlag(e->module, LLVMModuleFlagBehaviorWarning, key, strlen(key),
                      LLVMValueAsMetadata(int32(e, LLVMDebugMetadataVersion())));
}

void lines_end(Emitter *e) {
    if (e->lines) LLVMDIBuilderFinalize(e->lines->builder);
}

// PTX has no escapes in its strings, and is ASCII, so anything else becomes a question mark.
static const char *as_ptx_string(Arena *arena, const char *path) {
    char *text = arena_string(arena, path);
    for (char *letter = text; *letter; letter++) {
        unsigned char byte = (unsigned char)*letter;
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') *letter = '?';
    }
    return text;
}

// The first is that of the whole module.
static LLVMMetadataRef file_of(Emitter *e, const Source *source) {
    Lines *lines = e->lines;
    EACH (known, lines->files)
        if (known->source == source) return known->file;
    const char *path = as_ptx_string(e->arena, source ? source_path(source) : "ikra");
    LLVMMetadataRef file = LLVMDIBuilderCreateFile(lines->builder, path, strlen(path), "", 0);
    if (!lines->files.count)
        LLVMDIBuilderCreateCompileUnit(lines->builder, LLVMDWARFSourceLanguageC, file, "ikra", strlen("ikra"), true, "",
                                       0, 0, "", 0, (LLVMDWARFEmissionKind)DIRECTIVES_ONLY, 0, false, false, "", 0, "",
                                       0);
    PUSH(e->arena, lines->files, (SourceFile){source, file});
    return file;
}

static void locate(Lines *lines, Place place) {
    if (place.source == lines->latest.source && place.offset == lines->latest.offset) return;
    lines->latest = place;
    place_locate(place, &lines->line, &lines->column);
}

static void go_to(Emitter *e, Place place) {
    Lines *lines = e->lines;
    LLVMMetadataRef file = file_of(e, place.source);
    LLVMMetadataRef scope = LLVMGetSubprogram(e->function);
    if (file != LLVMDIScopeGetFile(scope)) scope = LLVMDIBuilderCreateLexicalBlockFile(lines->builder, scope, file, 0);
    locate(lines, place);
    LLVMSetCurrentDebugLocation2(e->builder, LLVMDIBuilderCreateDebugLocation(e->context, (unsigned)lines->line,
                                                                              (unsigned)lines->column, scope, NULL));
}

void lines_begin_function(Emitter *e, const char *name) {
    Lines *lines = e->lines;
    if (!lines) return;
    Place place = place_of_launch(e->kernel);
    LLVMMetadataRef file = file_of(e, place.source);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(lines->builder, file, NULL, 0, LLVMDIFlagZero);
    locate(lines, place);
    unsigned line = (unsigned)lines->line;
    LLVMSetSubprogram(e->function, LLVMDIBuilderCreateFunction(lines->builder, file, name, strlen(name), "", 0, file,
                                                               line, type, false, true, line, LLVMDIFlagZero, true));
    go_to(e, place);
}

LLVMMetadataRef enter_place(Emitter *e, Place place) {
    if (!e->lines) return NULL;
    LLVMMetadataRef outer = LLVMGetCurrentDebugLocation2(e->builder);
    if (place.source) go_to(e, place);
    return outer;
}

void leave_place(Emitter *e, LLVMMetadataRef outer) {
    if (e->lines) LLVMSetCurrentDebugLocation2(e->builder, outer);
}
