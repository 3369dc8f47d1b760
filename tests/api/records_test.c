// Records and unions from C: structs, fields without a copy, and the traffic example against a plain simulation.
#include "common/testing.h"

#include <stdlib.h>

enum { IS_CAR = 7, IS_PEDESTRIAN = -2, IS_NOBODY = 0 };

typedef struct {
    int32_t street, position, speed, top_speed;
} Car;

typedef struct {
    uint8_t rest;
    int32_t street, position;
} Pedestrian;

typedef struct {
    char untouched;
    int16_t kind;
    union {
        Car car;
        Pedestrian pedestrian;
    } as;
} Agent;

#define FIELD(Struct, field, scalar) {.name = #field, .type = (scalar), .offset = offsetof(Struct, field)}

static const ikra_layout CAR_FIELDS[] = {FIELD(Car, speed, IKRA_I32), FIELD(Car, street, IKRA_I32),
                                         FIELD(Car, position, IKRA_I32), FIELD(Car, top_speed, IKRA_I32)};
static const ikra_layout PEDESTRIAN_FIELDS[] = {FIELD(Pedestrian, rest, IKRA_U8), FIELD(Pedestrian, street, IKRA_I32),
                                                FIELD(Pedestrian, position, IKRA_I32)};
static const ikra_layout AGENT_PARTS[] = {
    FIELD(Agent, kind, IKRA_I16),
    {.type = IKRA_NIL, .tag = IS_NOBODY},
    {"Pedestrian", IKRA_RECORD, offsetof(Agent, as), PEDESTRIAN_FIELDS, 3, IS_PEDESTRIAN},
    {"Car", IKRA_RECORD, offsetof(Agent, as), CAR_FIELDS, 4, IS_CAR}};
static const ikra_layout CAR = {.name = "Car", .type = IKRA_RECORD, .parts = CAR_FIELDS, .count = 4};
static const ikra_layout AGENT = {.name = "agent", .type = IKRA_UNION, .parts = AGENT_PARTS, .count = 4};

static ikra_run *run_on_agents(const char *type, const char *block) {
    ikra_builder *builder = NULL;
    OK(ikra_builder_new, &builder);
    OK(ikra_builder_record, builder, "Car", "street: i32, position: i32, speed: i32, top_speed: i32");
    OK(ikra_builder_record, builder, "Pedestrian", "{street: i32, position: i32, rest: u8}");
    OK(ikra_builder_input, builder, "a", type, "n");
    OK(ikra_builder_map, builder, "y", block, NULL);
    OK(ikra_builder_output, builder, "y");
    return run_of_builder(test_context(), builder);
}

// Frees the input.
static ikra_array *result_for(ikra_run *run, ikra_array *input) {
    ikra_array *result = NULL;
    OK(ikra_run_bind, run, "a", input);
    ikra_array_free(input);
    OK(ikra_run_execute, run);
    OK(ikra_run_result, run, "y", &result);
    ikra_run_free(run);
    return result;
}

START_TEST(tagged_structs_go_in_and_come_back) {
    enum { COUNT = 10000 };
    Agent *agents = calloc(COUNT, sizeof *agents);
    for (int i = 0; i < COUNT; i++)
        agents[i] = i % 3 == 0   ? (Agent){'x', IS_CAR, .as.car = {i, 1, 2, 3}}
                    : i % 3 == 1 ? (Agent){'x', IS_PEDESTRIAN, .as.pedestrian = {9, i, 5}}
                                 : (Agent){'x', IS_NOBODY, .as.car = {-1, -1, -1, -1}};
    ikra_array *array = NULL, *on_device = NULL;
    OK(ikra_array_from_structs, &AGENT, sizeof *agents, 1, (int64_t[]){COUNT}, agents, &array);
    OK(ikra_array_to_device, array, test_context(), &on_device);
    ikra_array_free(array);
    array = result_for(
        run_on_agents("nil | Pedestrian | Car", "a.is_a?(Pedestrian) ? Car.new(a.street, a.position, a.rest, 4) : nil"),
        on_device);
    OK(ikra_array_to_structs, array, &AGENT, sizeof *agents, COUNT, agents);
    for (int i = 0; i < COUNT; i++) {
        Car expected[] = {{i, 1, 2, 3}, {i, 5, 9, 4}, {-1, -1, -1, -1}};
        ck_assert(agents[i].untouched == 'x' && agents[i].kind == (i % 3 == 1 ? IS_CAR : IS_NOBODY));
        ck_assert_mem_eq(&agents[i].as.car, &expected[i % 3], sizeof(Car));
    }
    ikra_array_free(array);
    free(agents);
}
END_TEST

START_TEST(a_known_member_has_no_tag_and_still_fills_a_union) {
    Car cars[] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    Agent agents[2] = {0};
    ikra_array *array = NULL;
    OK(ikra_array_from_structs, &CAR, sizeof *cars, 1, (int64_t[]){2}, cars, &array);
    array = result_for(run_on_agents("Car", "Pedestrian.new(a.street, a.speed, a.top_speed)"), array);
    ck_assert(ikra_array_type(array) == IKRA_RECORD && ikra_array_field_count(array) == 3);
    ck_assert_str_eq(ikra_array_class(array), "Pedestrian");
    ck_assert_str_eq(ikra_array_field_name(array, 2), "rest");
    ck_assert(ikra_array_field_named(array, "rest") == ikra_array_field(array, 2) &&
              !ikra_array_field_named(array, "speed"));
    REFUSED(IKRA_ERROR_USAGE, "cannot hold Pedestrian", ikra_array_to_structs, array, &CAR, sizeof *cars, 2, cars);
    OK(ikra_array_to_structs, array, &AGENT, sizeof *agents, 2, agents);
    const Pedestrian *last = &agents[1].as.pedestrian;
    ck_assert(agents[1].kind == IS_PEDESTRIAN && last->street == 5 && last->position == 7 && last->rest == 8);
    ikra_array_free(array);
}
END_TEST

START_TEST(only_what_is_read_is_uploaded_and_only_what_changes_is_written) {
    static const char *const names[] = {"speed", "top_speed", "position", "street"};
    static const int32_t columns[4][3] = {{1, 2, 3}, {9, 9, 9}, {10, 20, 30}, {4, 5, 6}};
    ikra_array *fields[4] = {0}, *array = NULL;
    for (int i = 0; i < 4; i++)
        OK(ikra_array_borrow, NULL, IKRA_I32, 1, (int64_t[]){3}, columns[i], NULL, NULL, &fields[i]);
    OK(ikra_array_record, "Car", names, fields, 4, &array);
    for (int i = 0; i < 4; i++) ikra_array_free(fields[i]);
    size_t uploaded = simulator() ? simulator()->uploaded_bytes : 0;
    array = result_for(run_on_agents("Car", "Car.new(a.street, a.position + a.speed, a.speed, a.top_speed)"), array);
    if (simulator()) ck_assert_uint_eq(simulator()->uploaded_bytes - uploaded, 2 * sizeof columns[0]);
    ck_assert_ptr_eq(ikra_array_data(ikra_array_field_named(array, "street")), columns[3]);
    int32_t positions[3] = {0};
    OK(ikra_array_read, ikra_array_field_named(array, "position"), positions, sizeof positions);
    ck_assert(positions[0] == 11 && positions[2] == 33);
    ikra_array_free(array);
}
END_TEST

START_TEST(a_union_is_made_of_tags_and_members) {
    static const uint8_t tags[] = {0, 1, 200};
    static const uint16_t halves[] = {0x3E00, 0x4000, 0x4200}; // 1.5, 2 and 3
    ikra_array *tag_array = NULL, *numbers = NULL, *array = NULL;
    OK(ikra_array_borrow, NULL, IKRA_U8, 1, (int64_t[]){3}, tags, NULL, NULL, &tag_array);
    OK(ikra_array_borrow, NULL, IKRA_F16, 1, (int64_t[]){3}, halves, NULL, NULL, &numbers);
    REFUSED(IKRA_ERROR_USAGE, "alike", ikra_array_union, tag_array, (ikra_array *[]){numbers, tag_array}, 2, &array);
    for (int nil_first = 0; nil_first < 2; nil_first++) {
        ikra_array *members[2] = {0};
        members[nil_first] = numbers;
        OK(ikra_array_union, tag_array, members, 2, &array);
        array = result_for(run_on_agents("f16 | nil", "a.nil? ? -1 : 2 * a"), array);
        float got[3] = {0};
        OK(ikra_array_read, array, got, sizeof got);
        ck_assert(nil_first ? got[0] == -1 && got[1] == 4 && got[2] == 6 : got[0] == 3 && got[1] == -1 && got[2] == -1);
        ikra_array_free(array);
    }
    ikra_array_free(tag_array);
    ikra_array_free(numbers);
}
END_TEST

START_TEST(wrong_layouts_are_refused) {
    Agent agents[] = {{.kind = IS_CAR}, {.kind = 3}};
    const int64_t two[] = {2};
    ikra_array *array = NULL;
    ikra_layout endless = {.type = IKRA_TUPLE, .count = 1}, twice[] = {CAR_FIELDS[0], CAR_FIELDS[0]};
    endless.parts = &endless;
    REFUSED(IKRA_ERROR_INVALID, "struct 1 has the tag 3", ikra_array_from_structs, &AGENT, sizeof *agents, 1, two,
            agents, &array);
    REFUSED(IKRA_ERROR_USAGE, "top_speed", ikra_array_from_structs, &CAR, sizeof(Car) - 1, 1, two, agents, &array);
    REFUSED(IKRA_ERROR_USAGE, "nested", ikra_array_from_structs, &endless, 8, 1, two, agents, &array);
    REFUSED(IKRA_ERROR_USAGE, "two fields", ikra_array_from_structs,
            &(ikra_layout){.type = IKRA_RECORD, .parts = twice, .count = 2}, sizeof(Car), 1, two, agents, &array);
    OK(ikra_array_from_structs, &CAR, sizeof *agents, 1, two, agents, &array);
    REFUSED(IKRA_ERROR_USAGE, "fills 2 structs", ikra_array_to_structs, array, &CAR, sizeof *agents, 1, agents);
    ikra_array_free(array);
}
END_TEST

// --- ir-specs/traffic.yaml

enum { BLOCKS = 12, STREETS = 2 * BLOCKS * BLOCKS, AGENTS = 3000, PASSES = 150 };

static int length_of(int street) {
    return 60 + street * 37 % 41;
}

static int street_after(int street, int choice) {
    int south = street % 2, row = (street / 2 / BLOCKS + south) % BLOCKS, column = (street / 2 + !south) % BLOCKS;
    return 2 * (row * BLOCKS + column) + (choice % 3 ? south : !south);
}

static void drive(Car *car, const int *crowd, int choice) {
    int allowed = MAX(8 + car->street % 3 * 6 - crowd[car->street] / 16, 2);
    car->speed = MIN(car->speed + 2, MIN(car->top_speed, allowed));
    car->position += car->speed;
    if (car->position < length_of(car->street)) return;
    car->position -= length_of(car->street);
    car->street = street_after(car->street, choice);
    car->speed /= 2;
}

static void walk(Pedestrian *walker, int choice) {
    if (walker->rest)
        walker->rest--;
    else if (++walker->position == length_of(walker->street))
        *walker = (Pedestrian){(uint8_t)(choice % 10), street_after(walker->street, choice), 0};
}

static void simulate(Agent *agents) {
    for (int i = 0; i < AGENTS; i++)
        agents[i] = i % 4 ? (Agent){.kind = IS_CAR, .as.car = {i * 7919 % STREETS, i * 31 % 60, 0, 10 + i % 9}}
                          : (Agent){.kind = IS_PEDESTRIAN, .as.pedestrian = {0, i * 7919 % STREETS, i * 31 % 60}};
    for (int pass = 0; pass < PASSES; pass++) {
        int crowd[STREETS] = {0};
        for (int i = 0; i < AGENTS; i++)
            if (agents[i].kind == IS_CAR) crowd[agents[i].as.car.street]++;
        for (int i = 0; i < AGENTS; i++)
            if (agents[i].kind == IS_CAR)
                drive(&agents[i].as.car, crowd, i * i / 7 + pass);
            else
                walk(&agents[i].as.pedestrian, i * i / 7 + pass);
    }
}

START_TEST(the_traffic_example_matches_a_plain_simulation) {
    static Agent got[AGENTS], expected[AGENTS];
    ikra_builder *builder = NULL;
    ikra_array *array = NULL;
    OK(ikra_builder_load, "ir-specs/traffic.yaml", &builder);
    ikra_run *run = run_of_builder(test_context(), builder);
    OK(ikra_run_set_int, run, "blocks", BLOCKS);
    OK(ikra_run_set_int, run, "agents", AGENTS);
    OK(ikra_run_set_int, run, "passes", PASSES);
    OK(ikra_run_execute, run);
    OK(ikra_run_result, run, "agent", &array);
    OK(ikra_array_to_structs, array, &AGENT, sizeof *got, AGENTS, got);
    simulate(expected);
    for (int i = 0; i < AGENTS; i++) {
        const Pedestrian *a = &got[i].as.pedestrian, *b = &expected[i].as.pedestrian;
        ck_assert_int_eq(got[i].kind, expected[i].kind);
        if (got[i].kind == IS_CAR)
            ck_assert_mem_eq(&got[i].as.car, &expected[i].as.car, sizeof(Car));
        else
            ck_assert(a->street == b->street && a->position == b->position && a->rest == b->rest);
    }
    ikra_array_free(array);
    ikra_run_free(run);
}
END_TEST

Suite *records_suite(void) {
    return SUITE("records", 1, tagged_structs_go_in_and_come_back, a_known_member_has_no_tag_and_still_fills_a_union,
                 only_what_is_read_is_uploaded_and_only_what_changes_is_written, a_union_is_made_of_tags_and_members,
                 wrong_layouts_are_refused, the_traffic_example_matches_a_plain_simulation);
}
