// Which padding spares the banks depends on the radices, the lines and the type, so each exchange tries them all on the
// accesses of one warp.
#include "codegen/gpu/exchanges.h"

#include "codegen/gpu/simt.h"
#include "support/basics.h"

enum {
    BANK_BYTES = 128, // of all banks together
    MOST_RUNS_IN_PERIOD = 8,
};

static int padded_number(Padding padding, int number) {
    return number + number / padding.period * padding.gap;
}

// How many times the warp has to go to shared memory for one access.
static int count_turns(const Seat *seats, Padding padding, int bytes) {
    int banks = BANK_BYTES / bytes;
    int turns = 0;
    for (int first = 0; first < WARP; first += banks) {
        int words[WARP];
        int in_bank[WARP] = {0};
        int most = 0;
        for (int lane = 0; lane < banks; lane++) {
            const Seat *seat = &seats[first + lane];
            words[lane] = padded_number(padding, (int)LLVMConstIntGetZExtValue(seat->base) + seat->offset);
            bool is_new = true;
            for (int earlier = 0; earlier < lane; earlier++) is_new &= words[earlier] != words[lane];
            in_bank[words[lane] % banks] += is_new;
            most = MAX(most, in_bank[words[lane] % banks]);
        }
        turns += most;
    }
    return turns;
}

static int turns_of_sample(const WarpSample *sample, Padding padding, int bytes) {
    return count_turns(sample->writes, padding, bytes) + count_turns(sample->reads, padding, bytes);
}

Padding choose_padding(const Exchanger *exchanger, const WarpSample *sample, int run) {
    int bytes = scalar_bytes(exchanger->type);
    Padding best = {run, 0};
    int fewest = turns_of_sample(sample, best, bytes);
    for (int period = run; period <= MOST_RUNS_IN_PERIOD * run; period *= 2) {
        for (Padding padding = {period, 1}; padding.gap < WARP && 4 * padding.gap <= period; padding.gap++) {
            int turns = turns_of_sample(sample, padding, bytes);
            if (turns >= fewest) continue;
            best = padding;
            fewest = turns;
        }
    }
    return best;
}

void reserve_exchange(Exchanger *exchanger, Padding padding) {
    exchanger->plane_size = MAX(exchanger->plane_size, padded_number(padding, exchanger->count));
}

static void allocate(Emitter *e, Exchanger *exchanger) {
    int plane_bytes = exchanger->plane_size * scalar_bytes(exchanger->type);
    exchanger->planes = 2 * plane_bytes <= STATIC_SHARED_LIMIT - e->shared_bytes ? 2 : 1;
    exchanger->memory = simt_shared(e, exchanger->planes * plane_bytes, "exchange");
}

// As much of the offset as can be stays a constant, which the machine adds for nothing.
static Val address_of(Emitter *e, const Exchanger *exchanger, Padding padding, Seat seat, int part, bool is_write) {
    int crossing = is_write || !padding.gap ? 0 : seat.offset % padding.period;
    Val number = add_int(e, seat.base, crossing);
    Val gaps = quotient(e, number, int_like(number, padding.period));
    LLVMTypeRef type = value_type(e, exchanger->type);
    Val near = element_at(e, type, exchanger->memory, add(e, number, mul_int(e, gaps, padding.gap)));
    int further = padded_number(padding, seat.offset - crossing) + part % exchanger->planes * exchanger->plane_size;
    return element_at(e, type, near, int32(e, further));
}

static Val *part_of(Parts *parts, int part) {
    return part ? &parts->imag : &parts->real;
}

Parts *exchange(Emitter *e, Exchanger *exchanger, Padding padding, SeatVec from, const Parts *values, SeatVec to) {
    bool may_be_in_use = exchanger->memory || e->variant.has_unit_loop;
    if (!exchanger->memory) allocate(e, exchanger);
    Parts *moved = NEW_ARRAY(e->arena, Parts, to.count);
    for (int first = 0; first < 2; first += exchanger->planes) {
        if (may_be_in_use || first) simt_barrier(e);
        for (int i = 0; i < from.count;) {
            Val exists = from.items[i].exists;
            Branch seated = begin_if(e, exists, "seated");
            for (; i < from.count && from.items[i].exists == exists; i++)
                for (int part = first; part < first + exchanger->planes; part++)
                    store(e, part ? values[i].imag : values[i].real,
                          address_of(e, exchanger, padding, from.items[i], part, true));
            end_if(e, seated);
        }
        simt_barrier(e);
        for (int i = 0; i < to.count; i++) {
            for (int part = first; part < first + exchanger->planes; part++) {
                Val address = address_of(e, exchanger, padding, to.items[i], part, false);
                *part_of(&moved[i], part) = load(e, value_type(e, exchanger->type), address);
            }
        }
    }
    return moved;
}
