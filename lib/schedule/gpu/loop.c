#include "schedule/gpu/loop.h"

#include "schedule/rules.h"

typedef struct {
    Arena *arena;
    Cooperation *loop;
    bool *made; // by field: inside the loop, so far
} Surveyor;

int variable_of(const Cooperation *loop, int field) {
    for (int i = 0; i < loop->variables.count; i++)
        if (loop->variables.items[i].field == field) return i;
    return -1;
}

// --- Variables

static Variable *add_variable(Surveyor *s, int field) {
    Cooperation *loop = s->loop;
    if (variable_of(loop, field) < 0)
        PUSH(s->arena, loop->variables,
             (Variable){field, field_is_single(&loop->plan->graph, field), .from_host = !s->made[field]});
    return &loop->variables.items[variable_of(loop, field)];
}

static void survey_joins(Surveyor *s, const Section *section, int side) {
    EACH (join, section->joins) {
        Variable *source = add_variable(s, join->sources[side]);
        source->moves |= !source->single;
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
    EACH (field, kernel->writes) s->made[*field] = !s->loop->plan->graph.fields.items[*field].is_history;
    EACH (buffer, member->code->buffers)
        add_variable(s, buffer->field)->moves |= buffer->written && !buffer->in_registers && s->made[buffer->field];
    EACH (symbol, member->code->counters) ints_add(s->arena, &s->loop->symbols, *symbol);
}

static void survey(Surveyor *s) {
    Cooperation *loop = s->loop;
    const Plan *plan = loop->plan;
    const SectionPlan *range = &plan->sections[loop->section];
    const Member *member = loop->members.items;
    EACH (join, plan->graph.sections.items[loop->section].joins) add_variable(s, join->field);
    for (int i = range->middle; i < range->leave; i++) {
        Action action = plan->actions.items[i];
        if (action.kind == ACTION_LAUNCH) survey_member(s, member++);
        if (action.kind == ACTION_JOIN) survey_joins(s, &plan->graph.sections.items[action.subject], action.side);
        if (subject_is_symbol(action)) ints_add(s->arena, &loop->symbols, action.subject);
        if (action.kind != ACTION_MIDDLE) continue;
        const Section *section = &plan->graph.sections.items[action.subject];
        if (section->loops) ints_add(s->arena, &loop->symbols, section->counter);
    }
}

// --- Layout

// Returns the word after the last.
static int number_words(Cooperation *loop, int word) {
    EACH (member, loop->members) {
        member->word = word;
        word = member_common_word(member) + first_buffer_argument(member->variant) + member->code->uniform_count;
    }
    EACH (variable, loop->variables) {
        variable->word = word;
        word += WORDS_IN(VariableArguments);
        if (variable->moves) loop->slot_count += variable->from_host ? 2 : 1;
    }
    loop->symbol_word = word;
    loop->slot_word = word + loop->symbols.count;
    return loop->slot_word + loop->slot_count;
}

Specialized *specialize_loop(Arena *arena, const Plan *plan, int section, const Member *members, int count) {
    Cooperation *loop = NEW(arena, Cooperation);
    *loop = (Cooperation){plan, section, .members = {CLONE(arena, Member, members, count), count, count}};
    survey(&(Surveyor){arena, loop, NEW_ARRAY(arena, bool, plan->graph.fields.count)});
    int first_word = first_buffer_argument(cooperative_variant());
    int end_word = number_words(loop, first_word);
    if (loop->slot_count > MAX_SLOTS) return NULL;
    Specialized code = {.kernel = &plan->kernels.items[plan->sections[section].cooperative],
                        .loop = loop,
                        .uniform_count = end_word - first_word};
    return CLONE(arena, Specialized, &code, 1);
}

Variant cooperative_variant(void) {
    return (Variant){.form = FORM_GPU_LOOP, .block = MEMBER_BLOCK, .width = 1, .depth = 1};
}

int64_t member_blocks(Variant variant, const Workload *work) {
    int items = variant.form == FORM_GPU_SWEEP ? variant.width * variant.depth : 1;
    return divide_up(work_positions(work), (int64_t)variant.block * items);
}

static void lay_out_loop(Layout *l) {
    l->geometry->common.units = l->wave;
    l->geometry->scratch_bytes = 2 * SCRATCH_HEADER * sizeof(uint64_t);
    give_arguments(l, &(LoopArguments){l->work->first_pass, l->work->first_pass + l->work->passes});
}

const FormRules GPU_LOOP = {
    .on_gpu = true,
    .lay_out = lay_out_loop,
    .own_words = OWN_WORDS(LoopArguments),
    .launches_when_empty = true,
    .zeroes_scratch = true,
};

// --- Printing

static void print_action(Text *text, const Cooperation *loop, Action action) {
    const Graph *graph = &loop->plan->graph;
    text_add(text, "action %d %d %d", action.kind, action.subject, action.side);
    const Field *field = action.kind == ACTION_ALLOCATE ? &graph->fields.items[action.subject] : NULL;
    if (field) text_add(text, " %d %d %d", field->zeroed, field->updates, action.takes_over);
    if (subject_is_symbol(action))
        text_add(text, " %d %d", graph->symbols.items[action.subject].kind, graph->symbols.items[action.subject].field);
    if (!subject_is_section(action)) return;
    const Section *section = &graph->sections.items[action.subject];
    text_add(text, " %d %d %d %d", section->loops, section->control, section->counter, section->stop);
    EACH (join, section->joins) text_add(text, " %d<%d", join->field, join->sources[action.side]);
    EACH (source, loop->plan->sections[action.subject].spent[action.side]) text_add(text, " -%d", *source);
}

void cooperation_print(Text *text, const Cooperation *loop) {
    const SectionPlan *range = &loop->plan->sections[loop->section];
    for (int i = range->middle; i <= range->leave; i++) print_action(text, loop, loop->plan->actions.items[i]);
    EACH (variable, loop->variables)
        text_add(text, "\nvariable %d %s %d %d %d", variable->field,
                 scalar_name(loop->plan->graph.fields.items[variable->field].type), variable->single, variable->moves,
                 variable->from_host);
    EACH (member, loop->members) {
        text_add(text, "\nmember in place of %d, with", member->code->kernel->reused);
        EACH (buffer, member->code->buffers) text_add(text, " #%d", buffer->field);
        EACH (symbol, member->code->counters) text_add(text, " $%d", *symbol);
        variant_print(text, member->variant);
        specialized_print(text, member->code);
    }
}
