#include "codegen/tile.h"

#include "codegen/gpu/simt.h"
#include "codegen/lines.h"
#include "scalar/passes.h"
#include "schedule/optimism.h"

Tile tile_new(Emitter *e, const Function *function, int width, int depth) {
    Tile tile = {.e = e, .width = width, .depth = depth, .count = width * depth};
    tile.items = NEW_ARRAY(e->arena, Item, tile.count);
    Faults faults = ir_count(function, IR_CHECK) ? faults_new(e) : (Faults){0};
    for (int i = 0; i < tile.count; i++) {
        tile.items[i] = item_new(e, function, faults);
        tile.items[i].loaded = NEW_ARRAY(e->arena, Val, e->kernel->buffers.count);
        tile.items[i].stored = NEW_ARRAY(e->arena, Val, e->kernel->buffers.count);
    }
    return tile;
}

Item *vector_items(const Tile *tile, int vector) {
    return tile->items + (size_t)vector * (size_t)tile->width;
}

void tile_place(Tile *tile, int vector, Val position, const Val *indices, Val active) {
    Emitter *e = tile->e;
    int moving = has_inner_axes(e->kernel) ? 2 : 1;
    for (int i = 0; i < tile->width; i++) {
        Item *item = vector_items(tile, vector) + i;
        item->position = add_int(e, position, i);
        item->active = active;
        item->vector_width = e->variant.moves_runs && !i ? tile->width : 0;
        item->follows = e->variant.moves_runs && i;
        for (int part = 0; indices && part < 3; part++)
            item->indices[part] = add_int(e, indices[part], part == moving ? i : 0);
    }
}

static void note_tile_load(void *loads, Inst *inst) {
    if (inst->op == IR_LOAD && ir_moves_tile(inst)) ((const Inst **)loads)[inst->index] = inst;
}

void tile_load(Tile *tile) {
    Emitter *e = tile->e;
    const Inst **loads = NEW_ARRAY(e->arena, const Inst *, e->kernel->buffers.count);
    ir_walk(tile->items[0].function, note_tile_load, loads);
    for (int buffer = 0; buffer < e->kernel->buffers.count; buffer++) {
        for (int vector = 0; loads[buffer] && vector < tile->depth; vector++) {
            Item *items = vector_items(tile, vector);
            Val values[MAX_WIDTH];
            LLVMMetadataRef outer = enter_place(e, loads[buffer]->place);
            load_elements(e, buffer, items->position, tile->width, values);
            leave_place(e, outer);
            for (int i = 0; i < tile->width; i++) items[i].loaded[buffer] = values[i];
        }
    }
}

const Inst *tile_run(Tile *tile) {
    const Inst *collective = NULL;
    for (int i = 0; i < tile->count; i++) collective = item_run(&tile->items[i]);
    return collective;
}

static void store_vector(Emitter *e, const Item *items, int width, const Inst *store) {
    Val values[MAX_WIDTH] = {0};
    int buffer = store->index;
    for (int i = 0; i < width; i++)
        values[i] = ir_moves_tile(store) ? items[i].stored[buffer] : items[i].values[store->args[1]->id];
    if (ir_moves_tile(store)) {
        if (values[0]) store_elements(e, buffer, items->position, width, values);
        return;
    }
    int run = items->vector_width && store->value.u == STRIDE_ONE ? width : 1;
    for (int i = 0; i < width; i += run)
        store_elements(e, buffer, items[i].values[store->args[0]->id], run, &values[i]);
}

void tile_finish(Tile *tile) {
    Emitter *e = tile->e;
    faults_report(e, tile->items[0].faults);
    for (int vector = 0; vector < tile->depth; vector++) {
        const Item *items = vector_items(tile, vector);
        Branch active = begin_if(e, items->active, "active");
        EACH_INST (inst, items->function->body) {
            if (inst->op != IR_STORE || !store_waits_for_tile(items, inst)) continue;
            LLVMMetadataRef outer = enter_place(e, inst->place);
            store_vector(e, items, tile->width, inst);
            leave_place(e, outer);
        }
        end_if(e, active);
    }
}

static void run_through(Tile *tile) {
    tile_load(tile);
    tile_run(tile);
    tile_finish(tile);
}

static Val lies_in_interior(const Tile *tile) {
    Emitter *e = tile->e;
    Val interior = LLVMConstAllOnes(e->i1);
    for (int i = 0; i < tile->count; i++) interior = bit_and(e, interior, item_zone(&tile->items[i])[0]);
    return simt_all_together(e, interior);
}

// --- Running another copy of the body in a tile's place

static Tile twin_of(const Tile *tile, const Function *function) {
    Tile twin = tile_new(tile->e, function, tile->width, tile->depth);
    for (int vector = 0; vector < tile->depth; vector++) {
        const Item *first = vector_items(tile, vector);
        tile_place(&twin, vector, first->position, first->indices[0] ? first->indices : NULL, first->active);
    }
    return twin;
}

// For the results of all items, one item after another.
static Var *room_for_results(const Tile *tile) {
    Emitter *e = tile->e;
    InstVec results = e->code->body->results;
    Var *kept = NEW_ARRAY(e->arena, Var, tile->count * results.count);
    for (int i = 0; i < tile->count * results.count; i++)
        kept[i] = var_new(e, LLVMGetUndef(value_type(e, results.items[i % results.count]->type)), "result");
    return kept;
}

static void keep_results(const Tile *twin, const Var *kept) {
    int count = twin->e->code->body->results.count;
    for (int i = 0; i < twin->count * count; i++)
        set(twin->e, kept[i], item_results(&twin->items[i / count])[i % count]);
}

static void take_results(Tile *tile, const Var *kept) {
    InstVec results = tile->e->code->body->results;
    for (int i = 0; i < tile->count * results.count; i++)
        tile->items[i / results.count].values[results.items[i % results.count]->id] = get(tile->e, kept[i]);
}

// The whole tile takes one path, so that all its loads can be in flight at once.
static void run_in_zones(Tile *tile) {
    Emitter *e = tile->e;
    const Var *kept = room_for_results(tile);
    Branch interior = begin_if(e, lies_in_interior(tile), "interior");
    for (int zone = 0; zone < 2; zone++) {
        Tile twin = twin_of(tile, zone ? e->code->body : e->code->interior);
        run_through(&twin);
        keep_results(&twin, kept);
        if (!zone) begin_else(e, &interior);
    }
    end_if(e, interior);
    take_results(tile, kept);
}

static void place_as_item(Item *item, const Tile *tile, Val number) {
    Emitter *e = tile->e;
    for (const Item *other = tile->items; other < tile->items + tile->count; other++) {
        Val is_it = is_int(e, number, other - tile->items);
        item->position = choose(e, is_it, other->position, item->position);
        for (int part = 0; part < CONTRACTION_INDICES && other->indices[part]; part++)
            item->indices[part] = choose(e, is_it, other->indices[part],
                                         item->indices[part] ? item->indices[part] : other->indices[part]);
        if (other->active || item->active) {
            Val always = LLVMConstAllOnes(e->i1);
            item->active =
                choose(e, is_it, other->active ? other->active : always, item->active ? item->active : always);
        }
    }
}

// It is seldom needed, so all items share one copy of the code.
static void run_one_by_one(const Tile *tile, const Var *kept) {
    Emitter *e = tile->e;
    int count = e->code->body->results.count;
    Loop item = begin_count(e, int32(e, 0), int32(e, tile->count), "doubted");
    Tile one = tile_new(e, e->code->body, 1, 1);
    place_as_item(one.items, tile, item.index);
    run_through(&one);
    const Val *results = item_results(one.items);
    for (int i = 0; i < tile->count * count; i++)
        set(e, kept[i], choose(e, is_int(e, item.index, i / count), results[i % count], get(e, kept[i])));
    end_rolled_loop(e, item);
}

static void run_optimistically(Tile *tile) {
    Emitter *e = tile->e;
    const Var *kept = room_for_results(tile);
    Tile twin = twin_of(tile, optimistic_body(e->arena, e->kernel));
    Faults faults = {.doubt = var_new(e, LLVMConstNull(e->i1), "doubt")};
    for (int i = 0; i < twin.count; i++) twin.items[i].faults = faults;
    tile_load(&twin);
    tile_run(&twin);
    Branch doubted = begin_if(e, unlikely(e, faults_any(e, faults)), "doubted");
    run_one_by_one(tile, kept);
    begin_else(e, &doubted);
    tile_finish(&twin);
    keep_results(&twin, kept);
    end_if(e, doubted);
    take_results(tile, kept);
}

void tile_run_through(Tile *tile) {
    (tile->e->code->zone ? run_in_zones : tile->e->variant.is_optimistic ? run_optimistically : run_through)(tile);
}
