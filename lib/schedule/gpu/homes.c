#include "schedule/gpu/homes.h"

#include "scalar/passes.h"

enum {
    STATIC_BYTES = 12 << 10,  // left for what members declare
    MOST_MIRRORED = 64,       // the first few buffers of a member can be
    READS_WORTH_A_MIRROR = 2, // of each element, by each block
};

int group_of(Arena *arena, Counts *counts, int64_t count) {
    for (int group = 0; group < counts->count; group++)
        if (counts->items[group] == count) return group;
    PUSH(arena, *counts, count);
    return counts->count - 1;
}

const Resident *resident_of(const Lineup *lineup, int field) {
    EACH (resident, lineup->residents)
        if (resident->field == field) return resident;
    return NULL;
}

static bool member_equal(const Member *a, const Member *b) {
    return variant_equal(a->variant, b->variant) && a->group == b->group && a->mirrors == b->mirrors;
}

static bool resident_equal(const Resident *a, const Resident *b) {
    return a->field == b->field && a->is_whole == b->is_whole && a->group == b->group;
}

bool lineup_equal(const Lineup *a, const Lineup *b) {
    bool same_script =
        a->script.section == b->script.section && a->script.first == b->script.first && a->script.end == b->script.end;
    bool same_crew =
        a->crew.blocks == b->crew.blocks && a->crew.threads == b->crew.threads && a->crew.on_chip == b->crew.on_chip;
    same_crew &= crew_is_batch(a->crew) == crew_is_batch(b->crew);
    bool same = same_script && same_crew && a->residents.count == b->residents.count;
    for (int i = 0; same && i < a->members.count; i++) same = member_equal(&a->members.items[i], &b->members.items[i]);
    for (int i = 0; same && i < a->residents.count; i++)
        same = resident_equal(&a->residents.items[i], &b->residents.items[i]);
    return same;
}

// --- Routes

typedef struct {
    int buffer;
    Op op;
    bool is_shared_out; // the positions of the function in hand
    Use use;
} UseSearch;

static void note_use(void *context, Inst *inst) {
    UseSearch *search = context;
    if (inst->op != search->op || inst->index != search->buffer) return;
    bool at_position = search->is_shared_out && inst->args[0]->op == IR_POSITION;
    search->use = at_position && search->use != USE_ANYWHERE ? USE_AT_POSITION : USE_ANYWHERE;
}

static void search_function(UseSearch *search, const Function *function, bool is_shared_out) {
    search->is_shared_out = is_shared_out;
    if (function) ir_walk(function, note_use, search);
}

Use buffer_use(const Specialized *code, int buffer, Op op) {
    const Kernel *kernel = code->kernel;
    if (kernel->pattern != PATTERN_MAP && kernel->pattern != PATTERN_REDUCE && kernel->pattern != PATTERN_SCAN)
        return op == IR_LOAD || code->buffers.items[buffer].written ? USE_ANYWHERE : USE_NONE;
    UseSearch search = {buffer, op, .use = USE_NONE};
    search_function(&search, code->code.body, !folds_lines(kernel));
    search_function(&search, code->code.interior, !folds_lines(kernel));
    search_function(&search, code->code.zone, false);
    search_function(&search, code->code.finish, folds_lines(kernel));
    if (code->code.fold) search_function(&search, code->code.fold->combine, false);
    EACH (fold, code->code.collectives) search_function(&search, (*fold)->combine, false);
    return search.use;
}

static bool stays_in_share(const Member *member, int buffer, const Resident *resident) {
    bool is_dealt_alike = has_shares(member) && member->group == resident->group && !member->variant.by_owner;
    return is_dealt_alike && buffer_use(member->code, buffer, IR_LOAD) != USE_ANYWHERE &&
           buffer_use(member->code, buffer, IR_STORE) != USE_ANYWHERE;
}

Route route_of(const Lineup *lineup, const Member *member, int buffer) {
    const Resident *resident = resident_of(lineup, member->code->buffers.items[buffer].field);
    if (!resident) return ROUTE_DEVICE;
    if (resident->is_whole) return ROUTE_WHOLE;
    if (buffer < MOST_MIRRORED && member->mirrors >> buffer & 1) return ROUTE_MIRROR;
    bool is_own = !crew_is_cluster(lineup->crew) || stays_in_share(member, buffer, resident);
    return is_own ? ROUTE_OWN_SHARE : ROUTE_ANY_SHARE;
}

// --- Room

typedef struct {
    const Graph *graph;
    const Number *symbols;
    Crew crew;
    int64_t room; // bytes that are left
    Arena *arena;
    Lineup *lineup; // NULL if it only counts
    Counts *counts;
} Housing;

int64_t room_on_chip(const Chip *chip, Crew crew) {
    return chip->block_shared - STATIC_BYTES - (crew_is_cluster(crew) ? TOTALS_BYTES + MIRROR_BYTES : 0);
}

static int64_t count_of(const Housing *h, int field) {
    const Shape *shape = &h->graph->fields.items[field].shape;
    return shape_count(shape, 0, shape->rank, h->symbols);
}

// An empty array has an element too, since a read that faults goes to that. The block that holds an element is found by
// a multiplication, which is exact only while the count times the share fits in 32 bits.
static int64_t buffer_bytes(const Housing *h, int field, bool is_whole) {
    const int64_t too_many = INT32_MAX;
    int64_t count = count_of(h, field);
    int64_t held = is_whole ? MAX(count, 1) : block_share(count, h->crew);
    if (crew_is_batch(h->crew) && count * scalar_bytes(h->graph->fields.items[field].type) >= too_many) return too_many;
    if (count >= too_many || (!is_whole && crew_is_cluster(h->crew) && count * held > UINT32_MAX)) return too_many;
    return round_up(held * scalar_bytes(h->graph->fields.items[field].type), BUFFER_ALIGNMENT);
}

static void deal(Housing *h, int field) {
    if (field_is_single(h->graph, field) || h->graph->fields.items[field].is_history) return;
    h->room -= buffer_bytes(h, field, false);
    if (!h->lineup) return;
    int group = group_of(h->arena, h->counts, count_of(h, field));
    PUSH(h->arena, h->lineup->residents, (Resident){field, .group = group});
}

static void house_results(Housing *h, Script script) {
    for (int i = script.first; i < script.end; i++) {
        Action action = script.plan->actions.items[i];
        if (action.kind == ACTION_LAUNCH)
            EACH (field, script.plan->kernels.items[action.subject].writes) deal(h, *field);
        if (action.kind == ACTION_JOIN && action.side == 1)
            EACH (join, h->graph->sections.items[action.subject].joins) deal(h, join->field);
    }
}

int64_t results_bytes(Script script, const Number *symbols, Crew crew) {
    Housing h = {&script.plan->graph, symbols, crew, .room = 0};
    house_results(&h, script);
    return -h.room;
}

// A stretch reads too seldom to gain by a copy. The blocks of a batch share what they only read, in the cache.
static void house_operands(Housing *h) {
    Lineup *lineup = h->lineup;
    if (is_stretch(lineup->script) || crew_is_batch(lineup->crew)) return;
    int first = lineup->residents.count;
    EACH (member, lineup->members)
        EACH (buffer, member->code->buffers)
            if (!resident_of(lineup, buffer->field) && buffer_bytes(h, buffer->field, false) <= h->room)
                deal(h, buffer->field);
    for (int i = first; crew_is_cluster(lineup->crew) && i < lineup->residents.count; i++) {
        Resident *resident = &lineup->residents.items[i];
        int64_t more = buffer_bytes(h, resident->field, true) - buffer_bytes(h, resident->field, false);
        resident->is_whole = more <= h->room;
        if (resident->is_whole) h->room -= more;
    }
}

// Returns their bytes.
static int64_t give_mirrors(const Housing *h, Member *member) {
    const Specialized *code = member->code;
    const Shape *domain = &code->kernel->domain;
    int64_t reads = shape_count(domain, 0, domain->rank, h->symbols) / h->lineup->crew.blocks;
    int64_t bytes = 0;
    for (int i = 0; has_shares(member) && i < MIN(code->buffers.count, MOST_MIRRORED); i++) {
        const Buffer *buffer = &code->buffers.items[i];
        if (buffer->written || reads < READS_WORTH_A_MIRROR * count_of(h, buffer->field)) continue;
        int64_t more = buffer_bytes(h, buffer->field, true);
        if (bytes + more > MIRROR_BYTES || route_of(h->lineup, member, i) != ROUTE_ANY_SHARE) continue;
        member->mirrors |= UINT64_C(1) << i;
        bytes += more;
    }
    return bytes;
}

int house_arrays(Arena *arena, const Chip *chip, Lineup *lineup, Counts *counts, const Number *symbols,
                 int members_bytes) {
    int64_t offset = round_up(members_bytes, BUFFER_ALIGNMENT);
    int64_t room = room_on_chip(chip, lineup->crew) - offset;
    Housing h = {&lineup->script.plan->graph, symbols, lineup->crew, room, arena, lineup, counts};
    house_results(&h, lineup->script);
    if (h.room < 0) return -1;
    house_operands(&h);
    if (crew_is_cluster(lineup->crew)) {
        EACH (member, lineup->members) {
            int64_t mirrored = give_mirrors(&h, member);
            offset = MAX(offset, TOTALS_BYTES + mirrored);
        }
    }
    EACH (resident, lineup->residents) {
        resident->offset = (int)offset;
        offset += buffer_bytes(&h, resident->field, resident->is_whole);
    }
    return (int)offset;
}
