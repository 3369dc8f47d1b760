// Tokens of the block language.
#pragma once

#include "types/scalar.h"

typedef enum {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_NUMBER,
    TOKEN_NAME,
    TOKEN_KEYWORD,
    TOKEN_SYMBOL,
    TOKEN_FOREIGN, // a character that blocks have no use for; the parser can better tell what was meant by it
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text;
    Place place;
    bool space_before;
} Token;

// The tokens of `phrase`, ending with TOKEN_END. Newlines that only continue a line are left out.
const Token *lex(Arena *arena, Phrase phrase);

// Whether blocks can use `text` as a name.
bool is_name(const char *text);
// Whether it is one of the names, such as Math, that can stand before a built-in.
bool is_module(const char *text);
// After a dot or an @, keywords will do too.
bool is_field_name(const char *text);
