#include "scalar/choices.h"

#include "scalar/passes.h"

enum { MOST_CHOICES = 16, DEEPEST = 6 };

// The uniform values among which one always is. None, if it varies in another way.
typedef struct {
    Inst *items[MOST_CHOICES];
    int count;
} Choices;

static Choices choices_of(Builder *b, Inst *value, int depth) {
    if (value->uniform) return (Choices){{value}, 1};
    bool is_select = value->op == IR_SELECT;
    if (depth == DEEPEST || !op_is(value->op, OP_PURE) || !value->arg_count || value->arg_count - is_select > 2)
        return (Choices){0};
    Choices left = choices_of(b, value->args[is_select], depth + 1);
    Choices right = value->arg_count > 1 ? choices_of(b, value->args[is_select + 1], depth + 1) : (Choices){.count = 1};
    int count = is_select ? left.count + right.count : left.count * right.count;
    if (!left.count || !right.count || count > MOST_CHOICES) return (Choices){0};

    Choices all = {.count = count};
    for (int i = 0; i < count; i++) {
        if (is_select)
            all.items[i] = i < left.count ? left.items[i] : right.items[i - left.count];
        else
            all.items[i] = ir_remake(b, value, (Inst *[]){left.items[i % left.count], right.items[i / left.count]});
    }
    return all;
}

Inst *ir_holds_for_all_choices(Builder *b, Inst *condition) {
    Choices choices = choices_of(b, condition, 0);
    Inst *holds = ir_bool(b, choices.count > 0);
    for (int i = 0; i < choices.count; i++) holds = ir_binary(b, IR_AND, holds, choices.items[i]);
    return holds->uniform && !ir_is_const(holds) ? holds : NULL;
}
