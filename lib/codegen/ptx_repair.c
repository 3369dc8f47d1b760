// Four faults of NVIDIA's assembler, from CUDA 12.0 to 13.0 and so of driver 580, are avoided in the text of the PTX.
// Any earlier, LLVM would be free to build what they need from other spellings.
//
// High words. It can turn
//     mul.lo.s64 p, x, C;  mov.b64 {_, high}, p;  mad.lo.s32 r, high, D, y;
// into one multiplication of x, if it knows x to fit 32 bits. That is the form of x % 3 and of many hashes. With a
// shift in place of the move it is right, and otherwise makes the same machine code.
//
// Conversions. Once it has given out registers, it drops a conversion from 64 bits as a repeat of an earlier one if the
// low register of the source has not been written in between, although the high one has. That happens to values that
// share their low word, as 1.0 and -1.0 do, or x and -x. So unless one instruction has made both words of a source, its
// low word is made again from both, by a funnel shift whose count is a zero that the assembler cannot know.
//
// Negative zeros. It makes a choice between the f32 constants 0 and 1, or 0 and -1, straight from the comparison, and
// takes -0.0 for that 0. A choice of bits it leaves alone.
//
// Latches. This one costs only speed. If a loop ends in
//     @p bra after;  bra.uni head;
// it may take the whole body for the test of a `while`, and copy that in front of the loop despite `nounroll`, with
// many moves and even spills. Which way LLVM writes a latch is an accident of its layout, so each is turned round.
#include "codegen/ptx_repair.h"

#include "support/name_table.h"
#include "support/text.h"

#include <stdio.h>

enum { LONGEST_INSTRUCTION = 128, LONGEST_WORD = 32 };

typedef struct {
    Text text;
    NameTable pieced; // the registers of the function in hand whose words may be made apart
    NameTable rolled; // the heads of its loops that are not to be unrolled, so far
} Repairer;

// The start of a line such as "add.rn.f64 %rd3, %rd1, %rd2;".
typedef struct {
    char opcode[LONGEST_WORD], result[LONGEST_WORD], operand[LONGEST_WORD];
} Instruction;

static bool parse_instruction(const char *line, Instruction *instruction) {
    return sscanf(line, " %31[a-zA-Z0-9.] %31[%a-z0-9], %31[^,;]", instruction->opcode, instruction->result,
                  instruction->operand) == 3;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool ends_with(const char *text, const char *suffix) {
    return strlen(text) >= strlen(suffix) && same_text(text + strlen(text) - strlen(suffix), suffix);
}

// --- High words

static bool repair_high_word(Repairer *r, const char *line) {
    // As LLVM writes it from version 21 on, and before that.
    static const char *const unpackings[] = {"\tmov.b64 {_, %31[^}]}, %31[^;];%n",
                                             "\t{ .reg .b32 tmp; mov.b64 {tmp, %31[^}]}, %31[^;]; }%n"};
    char high[LONGEST_WORD];
    char whole[LONGEST_WORD];
    for (int i = 0; i < COUNT_OF(unpackings); i++) {
        int matched = 0;
        if (sscanf(line, unpackings[i], high, whole, &matched) != 2 || !matched || line[matched]) continue;
        text_add(&r->text, "\t{ .reg .b64 high; shr.u64 high, %s, 32; cvt.u32.u64 %s, high; }\n", whole, high);
        return true;
    }
    return false;
}

// --- Conversions

// Loads and arithmetic on doubles write a pair of registers at once. Selects, moves and changes of sign do not.
static bool makes_both_words(const char *opcode) {
    static const char *const arithmetic[] = {"add.", "sub.", "mul.", "fma.", "div.", "rcp.", "sqrt.", "cvt."};
    for (int i = 0; i < COUNT_OF(arithmetic); i++)
        if (starts_with(opcode, arithmetic[i])) return strstr(opcode, ".f64") != NULL;
    return starts_with(opcode, "ld.");
}

static bool converts_a_pair(const char *opcode) {
    bool from_integer = ends_with(opcode, ".s64") || ends_with(opcode, ".u64");
    bool to_float = strstr(opcode, ".f") != NULL;
    return starts_with(opcode, "cvt.") && (ends_with(opcode, ".f64") || (from_integer && to_float));
}

static void note_result(Repairer *r, const char *line) {
    Instruction instruction;
    Arena *arena = r->text.arena;
    if (!parse_instruction(line, &instruction) || makes_both_words(instruction.opcode)) return;
    bool is_pair = starts_with(instruction.result, "%rd") || starts_with(instruction.result, "%fd");
    if (is_pair) name_table_set(arena, &r->pieced, arena_string(arena, instruction.result), 0);
}

// Grids have one axis, so %ctaid.z is 0.
static bool repair_conversion(Repairer *r, const char *line) {
    Instruction cvt;
    if (!parse_instruction(line, &cvt) || !converts_a_pair(cvt.opcode)) return false;
    if (name_table_find(&r->pieced, cvt.operand) == NO_NAME) return false;
    text_add(&r->text,
             "\t{ .reg .b32 low, high, zero; .reg .b64 afresh; mov.b64 {low, high}, %s; mov.u32 zero, %%ctaid.z; "
             "shf.r.clamp.b32 low, low, high, zero; mov.b64 afresh, {low, high}; %s %s, afresh; }\n",
             cvt.operand, cvt.opcode, cvt.result);
    return true;
}

// --- Negative zeros

// The assembler also sees a constant that has been moved to a register.
static bool may_be_zero_or_one(const char *zero, const char *one) {
    bool is_one = same_text(one, "0f3F800000") || same_text(one, "0fBF800000");
    return same_text(zero, "0f80000000") || (zero[0] == '%' && is_one);
}

static bool repair_choice(Repairer *r, const char *line) {
    char result[LONGEST_WORD];
    char yes[LONGEST_WORD];
    char no[LONGEST_WORD];
    if (sscanf(line, " selp.f32 %31[^,], %31[^,], %31[^,],", result, yes, no) != 3) return false;
    if (!may_be_zero_or_one(yes, no) && !may_be_zero_or_one(no, yes)) return false;
    text_add(&r->text, "\tselp.b32%s\n", strstr(line, "selp.f32") + strlen("selp.f32"));
    return true;
}

// --- Latches

static void note_rolled_loop(Repairer *r, const char *line, const char *following) {
    char label[LONGEST_WORD];
    if (!strstr(following, ".pragma \"nounroll\"") || sscanf(line, "%31[^:]:", label) != 1) return;
    name_table_set(r->text.arena, &r->rolled, arena_string(r->text.arena, label), 0);
}

// It replaces both lines, and any line info between them.
static bool repair_latch(Repairer *r, const char *line, const char *following) {
    char condition[LONGEST_WORD];
    char after[LONGEST_WORD];
    char head[LONGEST_WORD];
    if (sscanf(line, " @%31s bra %31[^;];", condition, after) != 2) return false;
    if (sscanf(following, " bra.uni %31[^;];", head) != 1) return false;
    if (name_table_find(&r->rolled, head) == NO_NAME) return false;
    bool is_negated = condition[0] == '!';
    text_add(&r->text, "\t@%s%s bra \t%s;\n\tbra.uni \t%s;\n", is_negated ? "" : "!", condition + is_negated, head,
             after);
    return true;
}

// --- Lines

// Copies the line at `*next` and moves on. What is too long to be an instruction is copied as an empty line.
static size_t take_line(const char **next, char copy[LONGEST_INSTRUCTION]) {
    size_t length = strcspn(*next, "\n");
    size_t copied = length < LONGEST_INSTRUCTION ? length : 0;
    memcpy(copy, *next, copied);
    copy[copied] = '\0';
    *next += length + ((*next)[length] == '\n');
    return length;
}

static bool is_line_info(const char *line) {
    return starts_with(line, "\t.loc\t") || starts_with(line, "$L__tmp");
}

static void repair_function(Repairer *r, const char *start, const char *end) {
    char line[LONGEST_INSTRUCTION];
    char following[LONGEST_INSTRUCTION];
    r->pieced = r->rolled = (NameTable){0};
    for (const char *next = start; next < end;) {
        take_line(&next, line);
        note_result(r, line);
    }
    for (const char *next = start; next < end;) {
        const char *original = next;
        size_t length = take_line(&next, line);
        const char *after_following = next;
        do take_line(&after_following, following);
        while (is_line_info(following));
        note_rolled_loop(r, line, following);
        if (repair_latch(r, line, following))
            next = after_following;
        else if (!repair_high_word(r, line) && !repair_conversion(r, line) && !repair_choice(r, line))
            text_add(&r->text, "%.*s\n", (int)length, original);
    }
}

const char *ptx_repair(Arena *arena, const char *ptx) {
    static const char end_of_function[] = "\n}\n";
    Repairer r = {.text.arena = arena};
    while (*ptx) {
        const char *end = strstr(ptx, end_of_function);
        end = end ? end + strlen(end_of_function) : ptx + strlen(ptx);
        repair_function(&r, ptx, end);
        ptx = end;
    }
    return text_string(&r.text);
}
