// An idiom is two patterns: of the tokens that end just before the failed one, and of those that start with it. The
// first idiom that matches is the one. In a pattern, which may be empty, each word stands for a token:
//
//     NAME NUMBER FIELD   any of that kind, a field being @name
//     END                 the end of a line, a statement or the block
//     if|while            one of these words
//     ANY EARLIER         any run of tokens, within the statement or not; only before the failed token
//
// In the advice, $ stands for the number that was matched.
#include "block/idioms.h"

#include "support/basics.h"
#include "support/text.h"

#include <ctype.h>

typedef struct {
    const char *before, *from;
    const char *advice;
} Idiom;

#define C_TYPES "int|long|short|char|unsigned|float|double|bool|size_t|int32_t|int64_t|uint8_t|uint32_t|uint64_t"

static const char FOR[] = "a loop is written 'for k in 0...n do ... end', where 0..n includes n, (0...n).step(2) "
                          "strides and n.downto(0) counts down";
static const char FOR_EACH[] = "go over a tuple by 'for k in 0...t.size do ... end', and over an array by a step";
static const char FOLD[] = "a block has no blocks of its own: to go over an array, use a 'map', 'select' or 'reduce' "
                           "step, and over a tuple, 'for k in 0...t.size do ... end'";
static const char IF[] = "a branch is written 'if c then a elsif d then b else e end', or with a line for each part";
static const char BRACES[] = "there are no braces: a body starts after 'then', 'do' or a new line, and stops at 'end'";
static const char ELSIF[] = "write 'elsif'";
static const char ELEMENTWISE[] = "a block works on one element at a time, so write *, / and ** with no dot";
static const char MATMUL[] = "a matrix product is a step, 'call: matmul(a, b)' with 'include: std/linalg', or a "
                             "'reduce' of a[i, k] * b[k, j] along k";
static const char STEP_BY_ONE[] = "there is no ++ or --; write += 1 or -= 1";
static const char UNEQUAL[] = "'not equal' is written !=";
static const char FUNCTION[] = "a function is written 'def name(a, b) ... end', with no types, under 'functions'";
static const char TEXT[] = "a block has no strings; text goes in a step's 'message'";
static const char LAST[] = "the last element is x[size(x, 0) - 1], and a slice to the end is x[1:]";
static const char CALL[] = "a call needs its brackets, as in sqrt(x), and a product its *";
static const char PRODUCT[] = "a product needs its *, as in 2 * x";

static const Idiom IDIOMS[] = {
    // Loops
    {"for ANY range|xrange|arange|enumerate ( ANY", "", FOR},
    {"for", "(", FOR},
    {"for NAME", "=", FOR},
    {"for NAME", ",", FOR},
    {"for NAME in ANY", ":", FOR},
    {"for NAME in ANY . upto|times|each|step|reverse|reverse_each ANY", "", FOR},
    {". times|each|upto|downto|step|each_with_index|each_index ANY", "{", FOR},
    {". times|each|upto|downto|step|each_with_index|each_index ANY", "do", FOR},
    {"", ".. NUMBER ) . each|step", FOR},
    {"for NAME in ANY ) .", "NAME", FOR},
    {"for NAME in NAME", "END", FOR_EACH},
    {"for NAME in NAME", "do", FOR_EACH},
    {"for NAME in [ ANY ]", "", FOR_EACH},
    {"loop", "do", "an endless loop is written 'while true do ... end', and left by 'break'"},
    {"", "do {", "such a loop is written 'begin ... end while c'"},
    {"[ ANY", "for", "there are no comprehensions: use a 'map' step, or fill an Array.new(n, 0) in a 'for'"},
    {"( ANY", "for", "there are no generators: use a 'reduce' step, or add up in 'for k in 0...n do ... end'"},
    {". NAME", "{", FOLD},
    {". NAME", "do", FOLD},
    {". NAME ( ANY )", "{ |", FOLD},
    {". NAME (", "& :", FOLD},
    {". NAME (", ":", FOLD},

    // Branches
    {"elif|elseif ANY", "", ELSIF},
    {"endif|endfor|endwhile|endfunction|fi|done EARLIER", "END", "a branch, a loop and a function all stop at 'end'"},
    {"switch ANY", "", "a choice by value is written 'case x when 1 then a when 2, 3 then b else c end'"},
    {"if|while|else|for|def ANY", "{", BRACES},
    {"def ANY", ":", FUNCTION},
    {"while ANY", ":", "a loop is written 'while c do ... end', with no colon"},
    {"if|elsif|else ANY", ":", IF},
    {"if ANY", ",", IF},
    {"if ANY", "else", "'a if c else b' is written c ? a : b"},
    {"else if EARLIER", "END", "'else if' opens a second branch, which needs an 'end' of its own; write 'elsif'"},

    // Declarations
    {"( " C_TYPES " )", "", "a cast is a call of the type, as in f32(x), f64(x) or i32(x)"},
    {"", "function|func|fn|void|static|inline|__device__", FUNCTION},
    {"", C_TYPES " NAME (", FUNCTION},
    {"lambda|function ANY", "", FUNCTION},
    {C_TYPES "|const|auto|var|let|f32|f64|i32|i64", "NAME",
     "locals are not declared: write t = x, or t = f32(x) to give one a type"},
    {"import|require|from", "", "nothing has to be imported: the built-ins, such as sqrt, are always there"},
    {"print|puts|p|disp|printf", "",
     "a block cannot print; give the value a step into x, and then add the step print: 'x is {x}'"},
    {"std|Math|np", ": :", "a built-in needs no prefix, as in sqrt(x)"},
    {"( ANY NAME", ":", "arguments have no names; an axis is a key of a step, as in {reduce: m, axis: 1}"},

    // Operators
    {"/", "/", "integers are divided by div(a, b), which rounds down; a comment starts with #"},
    {"", "/ /", "a comment starts with #"},
    {"/", "*", "a comment starts with #"},
    {"", "/ *", "a comment starts with #"},
    {"", "%", "a comment starts with #"},
    {".", "*", ELEMENTWISE},
    {".", "/", ELEMENTWISE},
    {".", "^", ELEMENTWISE},
    {"", "@ (", FUNCTION},
    {"", "@", MATMUL},
    {"", "FIELD", MATMUL},
    {"", "\\", "a system is solved by a step, 'call: solve(a, b)' with 'include: std/linalg'"},
    {"+ +", "", STEP_BY_ONE},
    {"- -", "", STEP_BY_ONE},
    {"", "~ =", UNEQUAL},
    {"<", ">", UNEQUAL},
    {"!=", "=", UNEQUAL},
    {"==", "=", "'equal' is written =="},
    {"=", ">", "'at least' is written >="},
    {"=", "<", "'at most' is written <="},
    {"", ": =", "an assignment is written with = alone"},
    {"-", ">", "a field is read with a dot, as in p.speed; a function is a 'def' under 'functions'"},
    {"", "is", "compare with == or !=, and test for nil with x.nil?"},
    {"", "in", "test for each value, as in x == 1 || x == 2, or write 'case x when 1, 2 then ... end'"},
    {"", "mod", "the remainder is written a % b"},
    {"", "xor", "exclusive or is written a ^ b"},
    {"", "AND|OR", "write && and ||, or 'and' and 'or'"},

    // Literals and subscripts
    {"", ". NUMBER", "a number starts with a digit, so write 0.$"},
    {"NUMBER .", "", "a point needs a digit after it, so write $.0"},
    {"[ ANY", "end", LAST},
    {"[ ANY", "...", "write ':' for each whole axis, as in m[:, 0]"},
    {"[ ANY NUMBER", "NUMBER", "the fields of a tuple have commas between them, as in [1, 2, 3]"},
    {"( ANY", ":", "subscripts go in square brackets and count from 0, as in m[:, 0] or x[1:3]"},
    {"", "..", FOR},
    {"", "...", FOR},
    {"NUMBER", ":", "a range of numbers is the 'index' of a step with a 'shape', or the k of 'for k in 0...n'"},
    {"NAME", "' END", "a transpose is a step, {map: 'm[j, i]', shape: [cols, rows], index: [i, j]}"},
    {"", "'", TEXT},
    {"", "\"", TEXT},
    {"", "{", "there are no braces: a tuple is written [a, b], and a group of statements 'begin ... end'"},
    {"NUMBER", "(", PRODUCT},
    {"NUMBER", "NAME", PRODUCT},
    {")", "(", PRODUCT},
    {"% NAME", "NAME", "a comment starts with #"},
    {"NAME", "NAME", CALL},
    {"NAME", "NUMBER", CALL},
};

typedef struct {
    const char *start, *end;
} Span;

typedef struct {
    const Token *first;
    const char *number;
} Match;

static bool spells(Span word, const char *text) {
    size_t length = (size_t)(word.end - word.start);
    return !strncmp(text, word.start, length) && !text[length];
}

static bool ends_statement(const Token *token) {
    return token->kind == TOKEN_END || token->kind == TOKEN_NEWLINE || same_text(token->text, ";");
}

static bool fits(Match *match, Span word, const Token *token) {
    if (spells(word, "NAME")) return token->kind == TOKEN_NAME;
    if (spells(word, "FIELD")) return token->kind == TOKEN_NAME && token->text[0] == '@';
    if (spells(word, "END")) return ends_statement(token);
    if (spells(word, "NUMBER")) {
        match->number = token->text;
        return token->kind == TOKEN_NUMBER;
    }
    if (*word.start == '|') return spells(word, token->text);
    for (Span choice = word; choice.start < word.end; choice.start = choice.end + 1) {
        choice.end = choice.start + strcspn(choice.start, "| ");
        if (spells(choice, token->text)) return true;
    }
    return false;
}

static bool matches_from(Match *match, const char *pattern, const Token *token) {
    if (!*pattern) return true;
    Span word = {pattern, pattern + strcspn(pattern, " ")};
    if (!fits(match, word, token)) return false;
    return !*word.end || (token->kind != TOKEN_END && matches_from(match, word.end + 1, token + 1));
}

// From the right. A run is short, or two in one pattern would take quadratic time.
static bool matches_before(Match *match, Span pattern, const Token *token) {
    enum { LONGEST_RUN = 200 };
    if (pattern.end == pattern.start) return true;
    Span word = {pattern.end, pattern.end};
    while (word.start > pattern.start && word.start[-1] != ' ') word.start--;
    Span rest = {pattern.start, word.start - (word.start > pattern.start)};
    bool stays_in_statement = spells(word, "ANY");
    if (!stays_in_statement && !spells(word, "EARLIER"))
        return token > match->first && fits(match, word, token - 1) && matches_before(match, rest, token - 1);
    for (int run = 0; run < LONGEST_RUN; run++, token--) {
        if (matches_before(match, rest, token)) return true;
        if (token == match->first || (stays_in_statement && ends_statement(token - 1))) break;
    }
    return false;
}

static const char *with_number(Arena *arena, const char *advice, const char *number) {
    const char *mark = strchr(advice, '$');
    if (!mark) return advice;
    return arena_format(arena, "%.*s%s%s", (int)(mark - advice), advice, number, with_number(arena, mark + 1, number));
}

const char *idiom_advice(Arena *arena, const Token *first, const Token *failed) {
    for (const Idiom *idiom = IDIOMS; idiom < IDIOMS + COUNT_OF(IDIOMS); idiom++) {
        Match match = {.first = first};
        Span before = {idiom->before, idiom->before + strlen(idiom->before)};
        if (matches_from(&match, idiom->from, failed) && matches_before(&match, before, failed))
            return with_number(arena, idiom->advice, match.number);
    }
    return NULL;
}

static const Habit SUFFIXES[] = {
    {"f F", "a number has no suffix, and takes the type of what it meets; write $ or f32($)"},
    {"d D d0 D0", "a number has no suffix, and takes the type of what it meets; write $ or f64($)"},
    {"l L ll LL", "a number has no suffix, and takes the type of what it meets; write $ or i64($)"},
    {"u U", "a number has no suffix, and takes the type of what it meets; write $ or u32($)"},
    {"ul UL ull ULL lu LU", "a number has no suffix, and takes the type of what it meets; write $ or u64($)"},
    {"j J I", "an imaginary number is written $i"},
    {"r", "there are no rationals; write $.0"},
    {0},
};

const char *suffix_advice(Arena *arena, const char *number) {
    enum { LONGEST_SUFFIX = 3 };
    size_t length = strlen(number);
    for (size_t cut = length - MIN(LONGEST_SUFFIX, length - 1); cut < length; cut++) {
        const char *advice = isdigit((unsigned char)number[cut - 1]) || strpbrk(number, "xX")
                                 ? habit_advice(SUFFIXES, number + cut)
                                 : NULL;
        if (advice) return with_number(arena, advice, arena_substring(arena, number, cut));
    }
    const char *letters = number + strspn(number, "-0123456789._");
    bool is_product = number[0] != '0' && is_name(letters) && !strchr("eE", *letters);
    return is_product ? PRODUCT : NULL;
}
