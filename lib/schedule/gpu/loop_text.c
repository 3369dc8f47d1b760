// What the plan numbers is numbered afresh, in order of appearance, so that like steps anywhere in a program read
// alike.
#include "schedule/gpu/loop_text.h"

typedef struct {
    Text *text;
    const Cooperation *loop;
    const Plan *plan;
    IntVec fields, symbols, sections; // met so far
} Printer;

static void print_number(Printer *p, IntVec *met, int number) {
    text_add(p->text, " %d", number < 0 ? number : ints_add(p->text->arena, met, number));
}

static void print_field(Printer *p, int field) {
    print_number(p, &p->fields, field);
}

static void print_symbol(Printer *p, int symbol) {
    print_number(p, &p->symbols, symbol);
}

static void print_section(Printer *p, int number, int side) {
    const Section *section = &p->plan->graph.sections.items[number];
    print_number(p, &p->sections, number);
    text_add(p->text, " %d", section->loops);
    print_symbol(p, section->control);
    print_symbol(p, section->counter);
    print_symbol(p, section->stop);
    EACH (join, section->joins) {
        print_field(p, join->field);
        print_field(p, join->sources[side]);
    }
    text_put(p->text, " spends");
    EACH (source, p->plan->sections[number].spent[side]) print_field(p, *source);
}

// That of a launch is the next member.
static void print_subject(Printer *p, Action action) {
    const Graph *graph = &p->plan->graph;
    if (subject_is_section(action)) {
        print_section(p, action.subject, action.side);
    } else if (subject_is_symbol(action)) {
        const Symbol *symbol = &graph->symbols.items[action.subject];
        text_add(p->text, " %d", symbol->kind);
        print_symbol(p, action.subject);
        if (symbol->kind == SYMBOL_FETCHED) print_field(p, symbol->field);
    } else if (action.kind != ACTION_LAUNCH) {
        print_field(p, action.subject);
    }
    if (action.kind != ACTION_ALLOCATE) return;
    text_add(p->text, " %d %d", graph->fields.items[action.subject].zeroed, action.takes_over);
    print_field(p, graph->fields.items[action.subject].updates);
}

static void print_action(Printer *p, int at) {
    Action action = p->plan->actions.items[at];
    const Step *step = step_of(p->loop, at);
    text_add(p->text, "\naction %d %d, after %d %d, of", action.kind, action.side, step->before, step->before_member);
    print_subject(p, action);
    EACH (move, step->moves) {
        text_add(p->text, " move %d", move->kind);
        print_field(p, move->to);
        print_field(p, move->from);
    }
}

static void print_variable(Printer *p, const Variable *variable) {
    text_add(p->text, "\nvariable %s %d %d %d %d", scalar_name(p->plan->graph.fields.items[variable->field].type),
             variable->single, variable->moves, variable->from_host, variable->lasts);
    print_field(p, variable->field);
    if (variable->resident) text_add(p->text, " in %d %d", variable->resident->group, variable->resident->is_whole);
}

void member_print(Text *text, const Lineup *lineup, const Member *member) {
    for (int i = 0; i < member->code->buffers.count; i++) text_add(text, " %d", route_of(lineup, member, i));
    variant_print(text, member->variant);
    specialized_print(text, member->code);
}

static void print_seat(Printer *p, int number) {
    const Member *member = &p->loop->lineup.members.items[number];
    text_put(p->text, "\nmember in place of");
    print_field(p, member->code->kernel->reused);
    EACH (buffer, member->code->buffers) print_field(p, buffer->field);
    text_put(p->text, " counters");
    EACH (symbol, member->code->counters) print_symbol(p, *symbol);
    text_add(p->text, " as member %d:", p->loop->seats[number].twin);
    if (p->loop->seats[number].twin == number) member_print(p->text, &p->loop->lineup, member);
}

void cooperation_print(Text *text, const Cooperation *loop) {
    const Lineup *lineup = &loop->lineup;
    Script script = lineup->script;
    Printer p = {.text = text, .loop = loop, .plan = script.plan};
    text_add(text, "crew %d %d %d, of", lineup->crew.blocks, lineup->crew.on_chip, crew_is_batch(lineup->crew));
    if (!is_stretch(script)) print_section(&p, script.section, 1);
    for (int i = script.first; i < script.end; i++) print_action(&p, i);
    EACH (variable, loop->variables) print_variable(&p, variable);
    for (int i = 0; i < lineup->members.count; i++) print_seat(&p, i);
}
