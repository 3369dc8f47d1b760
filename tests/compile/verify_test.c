// The verifiers, which every other suite runs after each pass, do find what is wrong.
#include "common/testing.h"

#include "compile/program.h"

static const char SPEC[] = "inputs: {x: {type: f32, shape: [64]}}\n"
                           "steps:\n"
                           "  - {map: x + 1, into: u}\n"
                           "  - repeat: 3\n"
                           "    steps:\n"
                           "      - {reduce: u, op: max, into: top}\n"
                           "      - {map: u / top + x, into: u}\n"
                           "outputs: [u]\n";

static Node *first_node(Plan *plan, NodeKind kind) {
    Node *node = plan->graph.nodes.items;
    while (node->kind != kind) node++;
    return node;
}

static Action *last_action(Plan *plan, ActionKind kind) {
    Action *action = &plan->actions.items[plan->actions.count - 1];
    while (action->kind != kind) action--;
    return action;
}

static void change_type_of_input(Plan *plan) {
    plan->graph.fields.items[first_node(plan, NODE_INPUT)->first_field].type = F64;
}

static void give_field_away(Plan *plan) {
    plan->graph.fields.items[first_node(plan, NODE_REDUCE)->first_field].node = 0;
}

static void fold_along_missing_axis(Plan *plan) {
    first_node(plan, NODE_REDUCE)->reduce.axes.end = 2;
}

static void leave_before_middle(Plan *plan) {
    first_node(plan, NODE_MIDDLE)->kind = NODE_LEAVE;
}

static void forget_reads(Plan *plan) {
    plan->kernels.items[0].reads.count = 0;
}

static void allocate_nothing(Plan *plan) {
    last_action(plan, ACTION_ALLOCATE)->kind = ACTION_RELEASE;
}

static void release_input_in_loop(Plan *plan) {
    last_action(plan, ACTION_RELEASE)->subject = first_node(plan, NODE_INPUT)->first_field;
}

static const struct {
    void (*damage)(Plan *plan);
    const char *complaint;
} DAMAGES[] = {
    {change_type_of_input, "reads a field as another type"},
    {give_field_away, "has another node's field"},
    {fold_along_missing_axis, "has axes that it lacks"},
    {leave_before_middle, "is out of order"},
    {forget_reads, "does not list its read"},
    {allocate_nothing, "finds no memory"},
    {release_input_in_loop, "finds no memory"},
};

typedef struct {
    Arena arena;
    const Graph *graph;
    Plan *plan;
} Trial;

static void make_plan(void *trial) {
    Trial *t = trial;
    t->plan = plan_make(&t->arena, t->graph, (PlanOptions){.fuse = true, .verifies = true}, NULL);
}

static void verify_plan(void *trial) {
    Trial *t = trial;
    plan_verify(&t->arena, t->plan);
}

START_TEST(finds_each_damage) {
    Program *program = program_of_spec(test_context(), SPEC);
    Trial trial = {.graph = program->graph};
    Error error;
    ck_assert_msg(arena_try(&trial.arena, &error, make_plan, &trial), "%s", error.report);
    DAMAGES[_i].damage(trial.plan);
    ck_assert(!arena_try(&trial.arena, &error, verify_plan, &trial));
    ck_assert_msg(strstr(error.report, DAMAGES[_i].complaint), "%s", error.report);
    arena_free(&trial.arena);
    ikra_program_free(program);
}
END_TEST

Suite *verifiers_suite(void) {
    return SUITE("verifiers", COUNT_OF(DAMAGES), finds_each_damage);
}
