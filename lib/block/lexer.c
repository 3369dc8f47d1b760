#include "block/lexer.h"

#include "support/basics.h"

#include <ctype.h>

enum { MAX_TOKENS = 250000 };

static const char *const KEYWORDS[] = {"and",    "begin", "break", "case",   "class", "def",  "do",    "else", "elsif",
                                       "end",    "false", "for",   "if",     "in",    "next", "nil",   "not",  "or",
                                       "return", "then",  "true",  "unless", "until", "when", "while", NULL};

// Longer symbols come before those that they start with.
static const char *const SYMBOLS[] = {
    "**=", "<<=", ">>=", "&&=", "||=", "<=>", "...", "**", "<<", ">>", "&&", "||", "==", "!=", "<=", ">=", "+=",
    "-=",  "*=",  "/=",  "%=",  "&=",  "|=",  "^=",  "..", "::", "+",  "-",  "*",  "/",  "%",  "&",  "|",  "^",
    "~",   "!",   "<",   ">",   "=",   "?",   ":",   ",",  ".",  "(",  ")",  "[",  "]",  ";",  NULL};

static bool starts_name(char c) {
    return isalpha((unsigned char)c) || c == '_';
}

static bool continues_name(char c) {
    return starts_name(c) || isdigit((unsigned char)c);
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (continues_name(text[length])) length++;
    return length;
}

bool is_name(const char *text) {
    return starts_name(*text) && !text[name_length(text)] && name_find(KEYWORDS, text) < 0;
}

bool is_field_name(const char *text) {
    return starts_name(*text) && !text[name_length(text)] && !same_text(text, "class");
}

bool is_module(const char *text) {
    return name_find((const char *const[]){"Math", "Float", "Array", NULL}, text) >= 0;
}

// Takes in any letters that follow, so that `2x` is one bad number. The dot of `1.abs` and `0..9` is left.
static size_t number_length(const char *text) {
    size_t length = name_length(text);
    if (text[0] == '0' && isalpha((unsigned char)text[1]) && tolower((unsigned char)text[1]) != 'e') return length;
    if (text[length] == '.' && isdigit((unsigned char)text[length + 1])) length += 1 + name_length(text + length + 1);
    bool signed_exponent =
        tolower((unsigned char)text[length - 1]) == 'e' && (text[length] == '-' || text[length] == '+');
    return signed_exponent ? length + 1 + name_length(text + length + 1) : length;
}

static size_t blank_length(const char *text) {
    size_t length = 0;
    for (;;) {
        if (text[length] == '#')
            length += strcspn(text + length, "\n");
        else if (text[length] == '\\' && text[length + 1] == '\n')
            length += 2;
        else if (text[length] != '\n' && isspace((unsigned char)text[length]))
            length++;
        else
            return length;
    }
}

static size_t character_length(const char *text) {
    size_t length = 1;
    while (((unsigned char)text[length] & 0xc0) == 0x80) length++;
    return length;
}

static Token read_token(Arena *arena, const char *text) {
    if (!*text) return (Token){.kind = TOKEN_END, .text = ""};
    if (*text == '\n') return (Token){.kind = TOKEN_NEWLINE, .text = "\n"};
    if (isdigit((unsigned char)*text))
        return (Token){.kind = TOKEN_NUMBER, .text = arena_substring(arena, text, number_length(text))};
    if (*text == '@' && starts_name(text[1]))
        return (Token){.kind = TOKEN_NAME, .text = arena_substring(arena, text, 1 + name_length(text + 1))};
    if (starts_name(*text)) {
        size_t length = name_length(text);
        const char *word = arena_substring(arena, text, length + (text[length] == '?'));
        return (Token){.kind = name_find(KEYWORDS, word) < 0 ? TOKEN_NAME : TOKEN_KEYWORD, .text = word};
    }
    for (const char *const *symbol = SYMBOLS; *symbol; symbol++)
        if (!strncmp(text, *symbol, strlen(*symbol))) return (Token){.kind = TOKEN_SYMBOL, .text = *symbol};
    return (Token){.kind = TOKEN_FOREIGN, .text = arena_substring(arena, text, character_length(text))};
}

static bool continues_line(const Token *last) {
    if (last->kind == TOKEN_KEYWORD) return name_find((const char *const[]){"and", "or", "not", NULL}, last->text) >= 0;
    return last->kind == TOKEN_NEWLINE || (last->kind == TOKEN_SYMBOL && !strchr(")]", last->text[0]));
}

static bool joins_line_above(const Token *token) {
    return token->kind == TOKEN_SYMBOL && (same_text(token->text, ".") || strchr(")]", token->text[0]));
}

const Token *lex(Arena *arena, Phrase phrase) {
    VEC(Token) tokens = {0};
    for (size_t at = 0;;) {
        size_t blank = blank_length(phrase.text + at);
        at += blank;
        Place place = phrase_place(phrase, at);
        Token token = read_token(arena, phrase.text + at);
        token.place = place;
        token.space_before = blank > 0 || (at > 0 && phrase.text[at - 1] == '\n');
        Token *last = tokens.count ? &tokens.items[tokens.count - 1] : NULL;
        if (same_text(token.text, "::") && !(last && is_module(last->text))) token.text = ":"; // x[::2]
        at += strlen(token.text);

        if (token.kind == TOKEN_NEWLINE && (!last || continues_line(last))) continue;
        if (last && last->kind == TOKEN_NEWLINE && token.kind == TOKEN_END) token.place = last->place;
        if (last && last->kind == TOKEN_NEWLINE && joins_line_above(&token)) tokens.count--;
        if (last && same_text(last->text, ".") && token.kind == TOKEN_KEYWORD) token.kind = TOKEN_NAME; // x.next
        if (tokens.count == MAX_TOKENS && token.kind != TOKEN_END)
            fail_at(arena, place, "this code is over the limit of %d names, numbers and signs", MAX_TOKENS);
        PUSH(arena, tokens, token);
        if (token.kind == TOKEN_END) return tokens.items;
    }
}
