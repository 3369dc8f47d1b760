#include "schedule/gpu/loop.h"

#include "plan/inheritance.h"
#include "schedule/gpu/barriers.h"
#include "schedule/gpu/loop_text.h"
#include "schedule/rules.h"

typedef struct {
    Arena *arena;
    Cooperation *loop;
    const Plan *plan;
    bool *made; // by field: inside the script, so far
} Surveyor;

int variable_of(const Cooperation *loop, int field) {
    for (int i = 0; i < loop->variables.count; i++)
        if (loop->variables.items[i].field == field) return i;
    return -1;
}

bool cooperation_can_fault(const Cooperation *loop) {
    EACH (member, loop->lineup.members)
        if (member->code->sites.count) return true;
    return false;
}

// --- Variables

static Variable *add_variable(Surveyor *s, int field) {
    Cooperation *loop = s->loop;
    if (variable_of(loop, field) < 0)
        PUSH(s->arena, loop->variables,
             (Variable){field, field_is_single(&s->plan->graph, field), .from_host = !s->made[field],
                        .resident = resident_of(&loop->lineup, field)});
    return &loop->variables.items[variable_of(loop, field)];
}

// In device memory, a source's slot is handed on.
static void survey_joins(Surveyor *s, const Section *section, int side) {
    EACH (join, section->joins) {
        Variable *source = add_variable(s, join->sources[side]);
        source->moves |= !source->single && !s->loop->lineup.crew.on_chip;
    }
    EACH (join, section->joins) {
        s->made[join->field] = true;
        Variable *joined = add_variable(s, join->field);
        joined->moves |= !joined->single;
    }
}

static void survey_member(Surveyor *s, const Member *member) {
    const Kernel *kernel = member->code->kernel;
    EACH (field, kernel->reads) add_variable(s, *field);
    EACH (field, kernel->writes) s->made[*field] = !s->plan->graph.fields.items[*field].is_history;
    EACH (buffer, member->code->buffers)
        add_variable(s, buffer->field)->moves |= buffer->written && !buffer->in_registers && s->made[buffer->field];
    // An update of a part that is always empty has no store left, and still takes over the old elements.
    EACH (field, kernel->writes) {
        if (s->plan->graph.fields.items[*field].updates == NO_FIELD) continue;
        Variable *updated = add_variable(s, *field);
        updated->moves |= !updated->single && s->made[*field];
    }
    EACH (symbol, member->code->counters) ints_add(s->arena, &s->loop->symbols, *symbol);
}

static void survey(Surveyor *s) {
    Cooperation *loop = s->loop;
    Script script = loop->lineup.script;
    const Section *sections = s->plan->graph.sections.items;
    if (!is_stretch(script)) {
        EACH (join, sections[script.section].joins) add_variable(s, join->field)->lasts = true;
        ints_add(s->arena, &loop->symbols, sections[script.section].counter);
    }
    int members = 0;
    for (int i = script.first; i < script.end; i++) {
        Action action = s->plan->actions.items[i];
        if (action.kind == ACTION_LAUNCH) step_of(loop, i)->member = members;
        if (action.kind == ACTION_LAUNCH) survey_member(s, &loop->lineup.members.items[members++]);
        if (action.kind == ACTION_JOIN) survey_joins(s, &sections[action.subject], action.side);
        if (subject_is_symbol(action)) ints_add(s->arena, &loop->symbols, action.subject);
        if (action.kind != ACTION_ENTER) continue;
        ints_add(s->arena, &loop->symbols, sections[action.subject].control);
        if (sections[action.subject].loops) ints_add(s->arena, &loop->symbols, sections[action.subject].counter);
    }
}

static void set_lasting(const Surveyor *s, int field, bool lasts) {
    int number = variable_of(s->loop, field);
    if (number >= 0) s->loop->variables.items[number].lasts = lasts;
}

// Whatever a stretch makes and does not release.
static void find_what_lasts(const Surveyor *s) {
    Script script = s->loop->lineup.script;
    for (int i = script.first; i < script.end; i++) {
        Action action = s->plan->actions.items[i];
        if (action.kind == ACTION_ALLOCATE || action.kind == ACTION_RELEASE)
            set_lasting(s, action.subject, action.kind == ACTION_ALLOCATE);
        if (action.kind == ACTION_JOIN)
            EACH (join, s->plan->graph.sections.items[action.subject].joins) set_lasting(s, join->field, true);
        if (action.kind != ACTION_LAUNCH) continue;
        set_lasting(s, s->plan->kernels.items[action.subject].reused, false);
        set_lasting(s, s->plan->kernels.items[action.subject].reuser, true);
    }
}

// --- Moves on the chip

static bool has_buffer_to_give(const Surveyor *s, int field) {
    return s->loop->variables.items[variable_of(s->loop, field)].moves;
}

static void hand_over(const Surveyor *s, Step *step, int to, int from, bool is_spent) {
    PUSH(s->arena, step->moves, (Move){is_spent && has_buffer_to_give(s, from) ? MOVE_SWAP : MOVE_COPY, to, from});
}

// The variable that holds what a field held before the step's swaps.
static int holder_of(const Step *step, int field) {
    EACH (move, step->moves)
        if (move->kind == MOVE_SWAP) field = field == move->to ? move->from : field == move->from ? move->to : field;
    return field;
}

// The first to want a spent source takes its buffer. Copies come last, when no buffer that they fill is needed.
static void move_for_join(const Surveyor *s, Step *step, int at) {
    Action action = s->plan->actions.items[at];
    const Section *section = &s->plan->graph.sections.items[action.subject];
    IntVec taken = {0};
    IntVec served = {0};
    EACH (join, section->joins) {
        int source = join->sources[action.side];
        if (!has_buffer_to_give(s, join->field) || !has_buffer_to_give(s, source)) continue;
        if (ints_contain(taken, source) || !plan_join_spends(s->plan, at, source)) continue;
        PUSH(s->arena, taken, source);
        PUSH(s->arena, served, join->field);
        hand_over(s, step, join->field, holder_of(step, source), true);
    }
    EACH (join, section->joins)
        if (has_buffer_to_give(s, join->field) && !ints_contain(served, join->field))
            hand_over(s, step, join->field, holder_of(step, join->sources[action.side]), false);
}

static void find_moves(const Surveyor *s, int at) {
    Action action = s->plan->actions.items[at];
    Step *step = step_of(s->loop, at);
    if (action.kind == ACTION_JOIN) move_for_join(s, step, at);
    const Kernel *kernel = action.kind == ACTION_LAUNCH ? &s->plan->kernels.items[action.subject] : NULL;
    if (kernel && kernel->reused >= 0) hand_over(s, step, kernel->reuser, kernel->reused, true);
    if (action.kind != ACTION_ALLOCATE || !has_buffer_to_give(s, action.subject)) return;
    const Field *field = &s->plan->graph.fields.items[action.subject];
    if (field->updates != NO_FIELD)
        hand_over(s, step, action.subject, field->updates, action.takes_over);
    else if (field->zeroed)
        PUSH(s->arena, step->moves, (Move){MOVE_ZERO, action.subject, action.subject});
}

// --- Members that share code

// A call cannot pass registers by their address.
static bool can_be_called(const Member *member) {
    EACH (buffer, member->code->buffers)
        if (buffer->in_registers) return false;
    return has_shares(member);
}

// The levels of a multigrid cycle differ only in their arguments. To inline them all would take long to compile, and
// each instruction would be fetched from memory to run once.
static void find_twins(Arena *arena, Cooperation *loop) {
    const Lineup *lineup = &loop->lineup;
    bool are_many = has_many_members(lineup->script);
    Arena *scratch = arena_scratch(arena);
    const char **codes = NEW_ARRAY(scratch, const char *, lineup->members.count);
    for (int i = 0; i < lineup->members.count; i++) {
        Seat *seat = &loop->seats[i];
        seat->twin = i;
        if (!are_many || !can_be_called(&lineup->members.items[i])) continue;
        Text text = {.arena = scratch};
        member_print(&text, lineup, &lineup->members.items[i]);
        codes[i] = text_string(&text);
        for (int earlier = i - 1; earlier >= 0; earlier--)
            if (codes[earlier] && same_text(codes[earlier], text_string(&text))) seat->twin = earlier;
        if (seat->twin != i) seat->is_called = loop->seats[seat->twin].is_called = true;
    }
    arena_free(scratch);
}

// --- Arguments

static void number_words(Cooperation *loop, int word) {
    const Lineup *lineup = &loop->lineup;
    for (int i = 0; i < lineup->members.count; i++) {
        const Member *member = &lineup->members.items[i];
        loop->seats[i].word = word;
        word = member_common_word(loop, i) + first_buffer_argument(member->variant) + member->code->uniform_count;
    }
    EACH (variable, loop->variables) {
        variable->word = word;
        word += WORDS_IN(VariableArguments);
        if (variable->moves && !variable->resident) loop->slot_count += variable->from_host ? 2 : 1;
    }
    EACH (resident, lineup->residents) loop->group_count = MAX(loop->group_count, resident->group + 1);
    loop->group_word = word;
    loop->symbol_word = word + loop->group_count * WORDS_IN(GroupArguments);
    loop->slot_word = loop->symbol_word + loop->symbols.count;
    loop->word_count = loop->slot_word + loop->slot_count;
}

static void drop_words_of_member(const Cooperation *loop, int number, bool *dropped) {
    const Member *member = &loop->lineup.members.items[number];
    Form form = member->variant.form;
    int common = member_common_word(loop, number);
    dropped[common + WORD_OF(CommonArguments, passes_begun)] = true;
    if (form != FORM_GPU_SINGLE && form != FORM_GPU_SHARES) return;
    for (int word = loop->seats[number].word; word < common + COMMON_WORDS; word++) dropped[word] = true;
    dropped[common + WORD_OF(CommonArguments, first_site)] = !member->code->sites.count;
    dropped[common + WORD_OF(CommonArguments, along)] = !member->variant.lines;
    dropped[common + WORD_OF(CommonArguments, inner)] = !member->variant.lines;
}

static void drop_words_of_variable(const Variable *variable, bool *dropped) {
    bool has_slots = variable->moves && !variable->resident;
    dropped += variable->word;
    dropped[WORD_OF(VariableArguments, address)] = !variable->from_host;
    dropped[WORD_OF(VariableArguments, result)] = !variable->lasts;
    dropped[WORD_OF(VariableArguments, slots)] = !has_slots;
    dropped[WORD_OF(VariableArguments, bytes)] = !has_slots;
    dropped[WORD_OF(VariableArguments, offset)] = !variable->resident;
}

// A launch can pass only so many by itself. Returns their count.
static int number_arguments(Arena *arena, Cooperation *loop) {
    bool *dropped = NEW_ARRAY(arena, bool, loop->word_count);
    for (int i = 0; i < loop->lineup.members.count; i++) drop_words_of_member(loop, i, dropped);
    EACH (variable, loop->variables) drop_words_of_variable(variable, dropped);
    loop->arguments = NEW_ARRAY(arena, int, loop->word_count);
    int count = 0;
    for (int word = 0; word < loop->word_count; word++) loop->arguments[word] = dropped[word] ? -1 : count++;
    return count;
}

// --- The kernel

static const Kernel *kernel_for(Arena *arena, Script script) {
    if (!is_stretch(script)) return &script.plan->kernels.items[script.plan->sections[script.section].cooperative];
    Kernel kernel = {
        .pattern = PATTERN_LOOP, .name = arena_format(arena, "stretch_%d", script.first), .reused = -1, .reuser = -1};
    return CLONE(arena, Kernel, &kernel, 1);
}

static Cooperation *cooperation_new(Arena *arena, const Lineup *lineup) {
    Cooperation *loop = NEW(arena, Cooperation);
    loop->lineup = (Lineup){lineup->script, .crew = lineup->crew};
    EACH (member, lineup->members) PUSH(arena, loop->lineup.members, *member);
    EACH (resident, lineup->residents) PUSH(arena, loop->lineup.residents, *resident);
    loop->seats = NEW_ARRAY(arena, Seat, lineup->members.count);
    loop->steps = NEW_ARRAY(arena, Step, lineup->script.end - lineup->script.first);
    return loop;
}

static bool has_many_wide_members(const Lineup *lineup) {
    enum { MOST_ARRAYS = 320 };
    int arrays = 0;
    EACH (member, lineup->members)
        if (member->code->buffers.count > WIDEST_USUAL_MEMBER) arrays += member->code->buffers.count;
    return arrays > MOST_ARRAYS;
}

Specialized *specialize_loop(Arena *arena, const Lineup *lineup) {
    if (has_many_wide_members(lineup)) return NULL;
    Script script = lineup->script;
    Cooperation *loop = cooperation_new(arena, lineup);
    Surveyor surveyor = {arena, loop, script.plan, NEW_ARRAY(arena, bool, script.plan->graph.fields.count)};
    survey(&surveyor);
    if (is_stretch(script)) find_what_lasts(&surveyor);
    int first_word = first_buffer_argument(cooperative_variant(lineup->crew, false));
    number_words(loop, first_word);
    if (loop->slot_count > MAX_SLOTS) return NULL;
    for (int i = script.first; lineup->crew.on_chip && i < script.end; i++) find_moves(&surveyor, i);
    place_barriers(arena, loop);
    find_twins(arena, loop);
    Specialized code = {
        .kernel = kernel_for(arena, script), .loop = loop, .uniform_count = number_arguments(arena, loop) - first_word};
    return CLONE(arena, Specialized, &code, 1);
}

Variant cooperative_variant(Crew crew, bool is_crowded) {
    return (Variant){.form = FORM_GPU_LOOP, .block = crew.threads, .width = 1, .depth = 1, .has_unit_loop = is_crowded};
}

int64_t member_blocks(Variant variant, const Workload *work) {
    int items = variant.form == FORM_GPU_SWEEP ? variant.width * variant.depth : 1;
    return divide_up(work_positions(work), (int64_t)variant.block * items);
}

static void lay_out_loop(Layout *l) {
    l->geometry->common.units = l->wave;
    const Lineup *lineup = &l->kernel->loop->lineup;
    int64_t mailboxes = crew_is_batch(lineup->crew) ? l->wave : SCRATCH_HEADER;
    if (!is_stretch(lineup->script))
        l->geometry->scratch_bytes = (size_t)(SCRATCH_HEADER + mailboxes) * sizeof(uint64_t);
    give_arguments(l, &(LoopArguments){l->work->first_pass, l->work->first_pass + l->work->passes});
}

// The assembler would otherwise spare registers for a second block, by making loads wait for each other.
static int least_resident(UNUSED const Chip *chip, UNUSED const Specialized *kernel, Variant variant) {
    return variant.has_unit_loop ? 0 : 1;
}

const FormRules GPU_LOOP = {
    .on_gpu = true,
    .lay_out = lay_out_loop,
    .own_words = OWN_WORDS(LoopArguments),
    .launches_when_empty = true,
    .zeroes_scratch = true,
    .least_resident = least_resident,
};
