// Neighbouring threads take neighbouring vectors, the way that memory goes. An operand that is just loads is copied
// asynchronously, if it keeps its order. Any other passes through registers: its loads are issued before the block
// multiplies, and whatever is computed from them waits until after, so that nothing stands still for memory.
#include "codegen/gpu/panels.h"

#include "codegen/gpu/simt.h"
#include "scalar/passes.h"
#include "support/basics.h"

enum { SMALLEST_COPY = 4 };

Val contraction_count(Emitter *e, ContractionIndex index) {
    if (index == DEPTH_INDEX) return COMMON(e, along);
    return resize(e, OWN_WORD(e, ContractionArguments, counts, (int)index), e->index);
}

Panel panel_new(Emitter *e, Side side, Val batch, Val first_line) {
    return (Panel){.e = e,
                   .side = side,
                   .layout = panel_layout(e->kernel, e->variant, side),
                   .batch = batch,
                   .first_line = first_line,
                   .line_count = contraction_count(e, own_index(side)),
                   .depth_count = contraction_count(e, DEPTH_INDEX)};
}

// --- Addresses

Val stage_at(Emitter *e, Val number) {
    return element_at(e, e->i8, simt_dynamic_shared(e), mul_int(e, number, stage_bytes(e->kernel, e->variant)));
}

Scalar panel_type(const Panel *panel, int value) {
    return operand_values(panel->e->kernel, panel->side).items[value]->type;
}

Val panel_at(const Panel *panel, Val stage, int value, Spot spot) {
    Emitter *e = panel->e;
    Val array = element_at(e, e->i8, stage, int32(e, offset_in_stage(e->kernel, e->variant, panel->side, value)));
    Val piece = panel->layout.is_by_lines ? spot.line : spot.depth;
    Val within = panel->layout.is_by_lines ? spot.depth : spot.line;
    Val element = add(e, mul_int(e, piece, panel->layout.pitch), within);
    return element_at(e, e->i8, array, mul_int(e, element, scalar_bytes(panel_type(panel, value))));
}

Val panel_beyond(const Panel *panel, int value, Val address, int lines, int depths) {
    Emitter *e = panel->e;
    int pitch = panel->layout.pitch;
    int elements = panel->layout.is_by_lines ? lines * pitch + depths : depths * pitch + lines;
    return element_at(e, memory_type(e, panel_type(panel, value)), address, int32(e, elements));
}

// --- A thread's vectors

static bool runs_along_depth(const Panel *panel) {
    return panel->e->kernel->runs_along_depth[panel->side];
}

Val real_line(const Panel *panel, Val line) {
    Emitter *e = panel->e;
    int width = runs_along_depth(panel) ? 1 : e->variant.blocking.widths[panel->side];
    Val last_vector = add_int(e, panel->line_count, -width);
    return minimum(e, line, add(e, last_vector, modulo(e, line, index_of(e, width))));
}

static int count_vectors(const Panel *panel) {
    const Blocking *blocking = &panel->e->variant.blocking;
    return panel->layout.lines * blocking->step / blocking->widths[panel->side];
}

// NULL if there are vectors enough for all threads.
static Val thread_takes_part(const Panel *panel) {
    Emitter *e = panel->e;
    return count_vectors(panel) < e->variant.block ? less(e, simt_thread(e), int32(e, count_vectors(panel))) : NULL;
}

// A thread's vectors lie a constant way apart, so that its addresses in shared memory do too.
static Spot spot_of(const Panel *panel, int vector) {
    Emitter *e = panel->e;
    int width = e->variant.blocking.widths[panel->side];
    int in_piece = (runs_along_depth(panel) ? e->variant.blocking.step : panel->layout.lines) / width;
    int before = vector * e->variant.block;
    Val thread = modulo(e, simt_thread(e), int32(e, count_vectors(panel)));
    Val piece = add_int(e, quotient(e, thread, int32(e, in_piece)), before / in_piece);
    Val within = mul_int(e, add_int(e, modulo(e, thread, int32(e, in_piece)), before % in_piece), width);
    return runs_along_depth(panel) ? (Spot){piece, within} : (Spot){within, piece};
}

static void place_vector(const Panel *panel, Item *items, Val line, Val depth) {
    Emitter *e = panel->e;
    int width = e->variant.blocking.widths[panel->side];
    ContractionIndex own = own_index(panel->side);
    ContractionIndex moving = runs_along_depth(panel) ? DEPTH_INDEX : own;
    Val indices[CONTRACTION_INDICES] = {panel->batch, index_of(e, 0), index_of(e, 0)};
    indices[own] = minimum(e, line, add_int(e, panel->line_count, moving == own ? -width : -1));
    indices[DEPTH_INDEX] = minimum(e, depth, add_int(e, panel->depth_count, moving == own ? -1 : -width));
    for (int i = 0; i < width; i++) {
        memcpy(items[i].indices, indices, sizeof indices);
        items[i].indices[moving] = add_int(e, indices[moving], i);
        items[i].vector_width = width > 1 && !i ? width : 0;
        items[i].follows = i > 0;
    }
}

// --- Asynchronous copies

static bool can_be_copied(const Panel *panel, const Inst *value) {
    int width = panel->e->variant.blocking.widths[panel->side];
    if (value->op != IR_LOAD || width * scalar_bytes(value->type) < SMALLEST_COPY) return false;
    bool is_one_piece = value->value.u == STRIDE_ONE && panel->layout.is_by_lines == runs_along_depth(panel);
    return width == 1 || is_one_piece;
}

static bool is_copied(const Panel *panel) {
    const Emitter *e = panel->e;
    InstVec values = operand_values(e->kernel, panel->side);
    bool is_plain = e->kernel->kernel->contraction->terms == TERMS_PLAIN_PRODUCTS;
    bool can = chip_copies_asynchronously(&e->target->chip) && (values.count == 1 || is_plain);
    EACH (value, values) can = can && can_be_copied(panel, *value);
    return can;
}

static void start_copies(Fetch *fetch) {
    const Panel *panel = fetch->panel;
    Emitter *e = panel->e;
    InstVec loads = operand_values(e->kernel, panel->side);
    Tile *tile = &fetch->tile;
    Branch takes_part = begin_if(e, thread_takes_part(panel), "copies");
    tile_run(tile);
    for (int value = 0; value < loads.count; value++) {
        const Inst *load = loads.items[value];
        for (int vector = 0; vector < tile->depth; vector++) {
            Val from = buffer_at(e, load->index, vector_items(tile, vector)->values[load->args[0]->id]);
            Val to = panel_at(panel, fetch->stage, value, fetch->spots[vector]);
            simt_copy_async(e, to, from, tile->width * scalar_bytes(load->type), fetch->present[vector]);
        }
    }
    faults_report(e, tile->items[0].faults);
    end_if(e, takes_part);
    fetch->tile = (Tile){0};
}

// --- Through registers

static void mark_early(bool *is_early, const Inst *inst) {
    if (is_early[inst->id]) return;
    is_early[inst->id] = true;
    for (int i = 0; i < inst->arg_count; i++) mark_early(is_early, inst->args[i]);
    EACH_INST (inner, inst->body) mark_early(is_early, inner);
}

// Emits the loads, the branches and loops, and all that those need; or else the rest.
static void run_part(const Tile *tile, bool early) {
    const Function *function = tile->items[0].function;
    const Region *regions[] = {&function->entry, &function->body};
    bool *is_early = NEW_ARRAY(tile->e->arena, bool, function->inst_count);
    for (int r = 0; r < COUNT_OF(regions); r++)
        EACH_INST (inst, *regions[r])
            if (inst->op == IR_LOAD || inst->body.first) mark_early(is_early, inst);
    for (int i = 0; i < tile->count; i++)
        for (int r = 0; r < COUNT_OF(regions); r++)
            EACH_INST (inst, *regions[r])
                if (is_early[inst->id] == early) item_emit(&tile->items[i], inst);
}

static void stash_vector(const Fetch *fetch, int vector, int value) {
    const Panel *panel = fetch->panel;
    Emitter *e = panel->e;
    int width = fetch->tile.width;
    Val values[MAX_WIDTH];
    for (int i = 0; i < width; i++) {
        Val result = item_results(vector_items(&fetch->tile, vector) + i)[value];
        bool is_read = engine_of(e->variant) != ENGINE_REGISTERS; // past the end of the depth
        values[i] = is_read ? choose(e, fetch->present[vector], result, LLVMConstNull(LLVMTypeOf(result))) : result;
    }
    Val address = panel_at(panel, fetch->stage, value, fetch->spots[vector]);
    int run = panel->layout.is_by_lines == runs_along_depth(panel) ? width : 1;
    for (int i = 0; i < width; i += run)
        write_vector(e, panel_type(panel, value), panel_beyond(panel, value, address, 0, i), run, &values[i]);
}

Fetch begin_fetch(const Panel *panel, Val stage, Val first_depth, Val end) {
    Emitter *e = panel->e;
    int vectors = MAX(1, count_vectors(panel) / e->variant.block);
    Fetch fetch = {.panel = panel,
                   .stage = stage,
                   .tile =
                       tile_new(e, e->code->operands[panel->side], e->variant.blocking.widths[panel->side], vectors),
                   .spots = NEW_ARRAY(e->arena, Spot, vectors),
                   .present = NEW_ARRAY(e->arena, Val, vectors)};
    for (int vector = 0; vector < vectors; vector++) {
        Spot spot = fetch.spots[vector] = spot_of(panel, vector);
        Val line = add(e, panel->first_line, resize(e, spot.line, e->index));
        Val depth = add(e, first_depth, resize(e, spot.depth, e->index));
        fetch.present[vector] = less(e, depth, end);
        place_vector(panel, vector_items(&fetch.tile, vector), line, depth);
    }
    if (is_copied(panel))
        start_copies(&fetch);
    else
        run_part(&fetch.tile, true);
    return fetch;
}

void end_fetch(const Fetch *fetch) {
    const Panel *panel = fetch->panel;
    Emitter *e = panel->e;
    if (!fetch->tile.count) return;
    run_part(&fetch->tile, false);
    Branch takes_part = begin_if(e, thread_takes_part(panel), "stashes");
    for (int vector = 0; vector < fetch->tile.depth; vector++)
        for (int value = 0; value < operand_values(e->kernel, panel->side).count; value++)
            stash_vector(fetch, vector, value);
    end_if(e, takes_part);
    faults_report(e, fetch->tile.items[0].faults);
}
