// The built-ins of a scratch array, as loops in the language itself. `Math.` keeps the user's names out of them.
#include "block/lowering.h"

#include "support/basics.h"

static const char DEFINITIONS[] =
    "def sum(a)\n"
    "  total = 0\n"
    "  for k in 0...Math.size(a) do total += a[k] end\n"
    "  total\n"
    "end\n"

    "def min(a)\n"
    "  best = a[0]\n"
    "  for k in 1...Math.size(a) do best = Math.min(best, a[k]) end\n"
    "  best\n"
    "end\n"

    "def max(a)\n"
    "  best = a[0]\n"
    "  for k in 1...Math.size(a) do best = Math.max(best, a[k]) end\n"
    "  best\n"
    "end\n"

    "def argmin(a)\n"
    "  best, at = a[0], 0\n"
    "  for k in 1...Math.size(a)\n"
    "    if best == best && !(a[k] >= best) then best, at = a[k], k end\n"
    "  end\n"
    "  Math.i64(at)\n"
    "end\n"

    "def argmax(a)\n"
    "  best, at = a[0], 0\n"
    "  for k in 1...Math.size(a)\n"
    "    if best == best && !(a[k] <= best) then best, at = a[k], k end\n"
    "  end\n"
    "  Math.i64(at)\n"
    "end\n"

    // Heapsort (Williams, 1964). The turns first build the heap, and then take its top to the end. NaN is the largest.
    "def sort(a)\n"
    "  count = Math.i64(Math.size(a))\n"
    "  for turn in (count + count / 2 - 1).downto(1)\n"
    "    ending = Math.min(turn, count)\n"
    "    hole = Math.max(turn - count, 0)\n"
    "    sinking = a[turn < count ? turn : hole]\n"
    "    a[turn] = a[0] if turn < count\n"
    "    while 2 * hole + 1 < ending\n"
    "      child = 2 * hole + 1\n"
    "      child += 1 if child + 1 < ending && a[child] == a[child] && !(a[child + 1] <= a[child])\n"
    "      break if sinking != sinking || a[child] <= sinking\n"
    "      a[hole] = a[child]\n"
    "      hole = child\n"
    "    end\n"
    "    a[hole] = sinking\n"
    "  end\n"
    "  a\n"
    "end\n";

// A fault, as of an empty array, is the call's.
static void move_to(const Ast *ast, Place place) {
    ((Ast *)ast)->place = place;
    EACH (item, ast->items) move_to(*item, place);
}

const Value *apply_scratch_builtin(Lowering *l, const char *name, const Value *scratch, Place place) {
    const Length *length = scratch->length;
    if (same_text(name, "size")) return value_number(l, length->size, length->is_known);
    DefinitionVec definitions = parse_definitions(l->arena, (Phrase){DEFINITIONS, .place = place}, (RecordSet){0});
    EACH (definition, definitions) {
        if (!same_text(definition->name, name)) continue;
        const Value *element = scratch->items[0];
        if (!value_is_number(element))
            fail_at(l->arena, place, "'%s' of a scratch array needs numbers, not %s", name,
                    value_type_text(l, element));
        if (!same_text(name, "sum")) refuse_order(l, element, arena_format(l->arena, "'%s'", name), place);
        definition->home = l->environment->scope.namespace;
        move_to(definition->body, place);
        return lower_call_packed(l, definition, &scratch, 1, place);
    }
    return NULL;
}
