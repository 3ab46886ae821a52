/* A beam search. A path is a choice of source for each instruction so far. At each instruction, every path
 * may keep its distance, and the cheapest may also jump to another; only the cheapest few paths live on. A
 * jump pays for itself over the instructions that follow, which is why one path would not do. */
#include "pack/edit_search.h"

#include "base/endian.h"
#include "pack/edit.h"

enum {
    WIDEST_BEAM = 24,
    STRETCH = 1024, /* instructions after which the cheapest path is written, and the prices are renewed */
    NO_JUMP = -1,
    LARGEST_SHIFT = CK_SOURCE_RECENT / 2 - 1,
    LOOKAHEAD = 6 /* instructions that a key may cover */
};

/* Earlier instructions are found by four keys, from the most telling to the least. */
enum key {
    KEY_WHOLE,     /* all but its schedule, and the next one's operation */
    KEY_SEQUENCE,  /* LOOKAHEAD operations */
    KEY_SCHEDULED, /* its operation and schedule, and the next one's operation */
    KEY_CONSTANT,  /* its operation and constant */
    KEYS
};

struct effort {
    unsigned beam;
    unsigned depth;   /* earlier instructions that are tried for each key */
    unsigned shifted; /* recent distances that are tried with shifts */
    uint32_t reach;   /* how much dearer than the cheapest a path may be */
};

static const struct effort EFFORTS[] = {
    [CK_EDITS_QUICK] = {2, 1, 1, 16 * CK_BIT},
    [CK_EDITS_GOOD] = {8, 3, 6, 22 * CK_BIT},
    [CK_EDITS_THOROUGH] = {WIDEST_BEAM, 12, CK_RECENT_DISTANCES, 30 * CK_BIT},
};

struct jump {
    int32_t previous;
    uint32_t index;
    struct ck_edit_choice choice;
};

struct path {
    struct ck_edit_state state;
    int32_t last_jump;
};

/* A path with one more instruction. */
struct candidate {
    uint32_t price;
    struct ck_edit_choice choice;
    struct path *path; /* NULL for a jump, until that gets a copy of the cheapest path */
    struct ck_edit edit;
};

struct search {
    struct ck_arena *arena;
    struct effort effort;
    struct ck_edit_window window;
    struct ck_edit_writer *writer;
    struct ck_edit_state written;

    /* These go by place in the window, where the prefix comes first. A link is a place plus 1, or 0. */
    uint32_t *operations; /* a hash of each one's opcode and modifiers, whose low byte is the opcode's */
    uint32_t *latest[KEYS];
    uint32_t *earlier[KEYS];
    unsigned hash_shift;

    struct candidate beam[WIDEST_BEAM]; /* in no order */
    unsigned width;
    uint32_t limit;     /* a candidate must be cheaper than this */
    struct path origin; /* of jumps: a copy of the cheapest path, since a jump may take its place */
    struct path paths[WIDEST_BEAM + 1];
    struct path *spare[WIDEST_BEAM + 1];
    unsigned spare_count;
    CK_LIST(struct jump) jumps;
};

static const uint8_t *instruction_at(const struct ck_edit_window *window, uint32_t place)
{
    return place < window->prefix_count
               ? window->prefix + (size_t)place * CK_INSTRUCTION_SIZE
               : window->code + (size_t)(place - window->prefix_count) * CK_INSTRUCTION_SIZE;
}

static void find_slots(const struct search *search, uint32_t place, uint32_t slots[KEYS])
{
    const uint8_t *instruction = instruction_at(&search->window, place);
    const uint32_t *operations = search->operations + place;
    uint64_t sequence = 0;
    for (size_t i = 0; i < LOOKAHEAD; i++)
        sequence = sequence * 31 + operations[i];
    const uint64_t pair = (uint64_t)operations[0] * 31 + operations[1];
    const uint64_t keys[KEYS] = {
        [KEY_WHOLE] = ck_mix(ck_get64(instruction)) + pair * 256 + instruction[8],
        [KEY_SEQUENCE] = sequence,
        [KEY_SCHEDULED] = pair << 24 | ck_get32(instruction + 12) >> 8,
        [KEY_CONSTANT] = (uint64_t)operations[0] << 24 | ck_get32(instruction + CK_CONSTANT_WORD) >> 8,
    };
    for (size_t key = 0; key < KEYS; key++)
        slots[key] = (uint32_t)(ck_mix(keys[key]) >> search->hash_shift);
}

static void remember(struct search *search, uint32_t place)
{
    uint32_t slots[KEYS];
    find_slots(search, place, slots);
    for (size_t key = 0; key < KEYS; key++) {
        search->earlier[key][place] = search->latest[key][slots[key]];
        search->latest[key][slots[key]] = place + 1;
    }
}

static void index_window(struct search *search, uint32_t count)
{
    const uint32_t all = search->window.prefix_count + count;
    unsigned bits = 8;
    while (bits < 22 && (UINT32_C(1) << bits) < all)
        bits++;
    search->hash_shift = 64 - bits;
    search->operations = ck_alloc(search->arena, (size_t)all + LOOKAHEAD, sizeof(uint32_t));
    for (size_t key = 0; key < KEYS; key++) {
        search->latest[key] = ck_alloc(search->arena, (size_t)1 << bits, sizeof(uint32_t));
        search->earlier[key] = ck_alloc(search->arena, all, sizeof(uint32_t));
    }
    for (uint32_t place = 0; place < all; place++) {
        const uint8_t *instruction = instruction_at(&search->window, place);
        const uint64_t modifiers = ck_get32(instruction + 9);
        search->operations[place] =
            (uint32_t)(ck_mix(modifiers << 16 | ck_opcode(instruction)) >> 40 << 8) | instruction[0];
    }
    for (uint32_t place = 0; place < search->window.prefix_count; place++)
        remember(search, place);
}

static uint32_t weigh(const struct search *search, const struct ck_edit_state *state, uint32_t index,
                      struct ck_edit_choice choice, struct ck_edit *edit)
{
    ck_edit_find(state, choice, ck_edit_source(&search->window, index, choice.distance),
                 search->window.code + (size_t)index * CK_INSTRUCTION_SIZE, edit);
    return ck_edit_price(search->writer, choice, edit);
}

static void release(struct search *search, const struct candidate *candidate)
{
    if (candidate->path)
        search->spare[search->spare_count++] = candidate->path;
}

static void lower_limit(struct search *search, uint32_t price)
{
    search->limit = price < search->limit ? price : search->limit;
}

/* A candidate takes the place of a dearer one with its distance, or else in a full beam that of the dearest.
 */
static void admit(struct search *search, const struct candidate *candidate)
{
    struct candidate *rival = NULL;
    struct candidate *dearest = search->beam;
    for (struct candidate *other = search->beam; other < search->beam + search->width; other++) {
        if (other->choice.distance == candidate->choice.distance &&
            (other->choice.source ^ candidate->choice.source) < CK_SOURCE_FORGETS)
            rival = other;
        dearest = other->price > dearest->price ? other : dearest;
    }
    if (!rival && search->width < search->effort.beam) {
        search->beam[search->width++] = *candidate;
    } else if ((rival ? rival : dearest)->price > candidate->price) {
        release(search, rival ? rival : dearest);
        *(rival ? rival : dearest) = *candidate;
    } else if (!rival) {
        lower_limit(search, dearest->price);
    }
    lower_limit(search, candidate->price + search->effort.reach);
}

static void try_jump(struct search *search, const struct ck_edit_state *state, uint32_t index,
                     struct ck_edit_choice choice)
{
    const struct ck_edit_writer *writer = search->writer;
    if (choice.source == 0 ||
        writer->edit_price + writer->prices[CK_STREAM_SOURCES * 256 + choice.source] >= search->limit)
        return;
    struct candidate candidate;
    candidate.price = weigh(search, state, index, choice, &candidate.edit);
    candidate.choice = choice;
    candidate.path = NULL;
    if (candidate.price < search->limit)
        admit(search, &candidate);
}

/* The compiler moves instructions by a few places, so those round each recent source are tried. */
static void try_recent_jumps(struct search *search, const struct ck_edit_state *state, uint32_t index)
{
    const uint32_t place = search->window.prefix_count + index;
    const uint8_t opcode = (uint8_t)search->operations[place];
    for (unsigned recent = 0; recent < CK_RECENT_DISTANCES; recent++) {
        const int largest = recent < search->effort.shifted ? LARGEST_SHIFT : 0;
        for (int shift = -largest; shift <= largest; shift++) {
            const uint32_t distance = state->distances[recent] + (uint32_t)shift;
            if (distance - 1 < place && (uint8_t)search->operations[place - distance] == opcode)
                try_jump(search, state, index,
                         (struct ck_edit_choice){recent * CK_SOURCE_RECENT + ck_number_of((uint32_t)shift),
                                                 distance});
        }
    }
}

static void try_new_jumps(struct search *search, const struct ck_edit_state *state, uint32_t index)
{
    const uint32_t place = search->window.prefix_count + index;
    uint32_t slots[KEYS];
    find_slots(search, place, slots);
    for (size_t key = 0; key < KEYS; key++) {
        uint32_t link = search->latest[key][slots[key]];
        for (unsigned tries = 0; link && tries < search->effort.depth; tries++) {
            struct ck_edit_choice choice = ck_edit_choice_for(state, place + 1 - link);
            if (search->operations[link - 1] == search->operations[place]) {
                try_jump(search, state, index, choice);
                choice.source += CK_SOURCE_FORGETS;
                try_jump(search, state, index, choice);
            }
            link = search->earlier[key][link - 1];
        }
    }
}

/* Drops the candidates that are out of reach, and moves the others' paths on. Prices then count from the
 * cheapest, which comes first. */
static void advance(struct search *search, uint32_t index)
{
    struct candidate *beam = search->beam;
    unsigned cheapest = 0;
    for (unsigned i = 1; i < search->width; i++)
        cheapest = beam[i].price < beam[cheapest].price ? i : cheapest;
    if (cheapest > 0) {
        const struct candidate first = beam[cheapest];
        beam[cheapest] = beam[0];
        beam[0] = first;
    }
    const uint32_t least = beam[0].price;
    for (unsigned i = search->width; i-- > 0;) {
        struct candidate *candidate = &beam[i];
        candidate->price -= least;
        if (candidate->price >= search->effort.reach) {
            release(search, candidate);
            *candidate = beam[--search->width];
            continue;
        }
        if (!candidate->path) {
            candidate->path = search->spare[--search->spare_count];
            candidate->path->state = search->origin.state;
            candidate->path->last_jump = (int32_t)search->jumps.count;
            CK_PUSH(search->arena, search->jumps) =
                (struct jump){search->origin.last_jump, index, candidate->choice};
        }
        ck_edit_follow(&candidate->path->state, candidate->choice, &candidate->edit);
    }
}

static void step(struct search *search, uint32_t index)
{
    search->limit = UINT32_MAX;
    for (struct candidate *kept = search->beam; kept < search->beam + search->width; kept++) {
        kept->choice.source = 0;
        kept->price += weigh(search, &kept->path->state, index, kept->choice, &kept->edit);
        lower_limit(search, kept->price + search->effort.reach);
    }
    if (search->beam[0].edit.count > 0) {
        search->origin = *search->beam[0].path;
        try_recent_jumps(search, &search->origin.state, index);
        try_new_jumps(search, &search->origin.state, index);
    }
    advance(search, index);
    remember(search, search->window.prefix_count + index);
}

static void start_stretch(struct search *search)
{
    search->jumps.count = 0;
    search->paths[0] = (struct path){search->written, NO_JUMP};
    search->beam[0] = (struct candidate){0, {0, search->written.distances[0]}, .path = search->paths};
    search->width = 1;
    search->spare_count = 0;
    for (size_t i = 1; i < CK_COUNT(search->paths); i++)
        search->spare[search->spare_count++] = &search->paths[i];
}

static void write_stretch(struct search *search, uint32_t first, uint32_t end)
{
    struct ck_edit_choice choices[STRETCH] = {0};
    for (int32_t at = search->beam[0].path->last_jump; at != NO_JUMP; at = search->jumps.items[at].previous)
        choices[search->jumps.items[at].index - first] = search->jumps.items[at].choice;
    for (uint32_t index = first; index < end; index++) {
        struct ck_edit_choice choice = choices[index - first];
        if (choice.source == 0)
            choice.distance = search->written.distances[0];
        struct ck_edit edit;
        weigh(search, &search->written, index, choice, &edit);
        ck_edit_write(search->writer, choice, &edit);
        ck_edit_follow(&search->written, choice, &edit);
    }
    ck_edit_writer_learn(search->writer);
}

struct ck_slice ck_edits_search(struct ck_arena *arena, struct ck_slice code, struct ck_slice prefix,
                                enum ck_edit_effort effort)
{
    struct ck_arena *scratch = ck_subarena(arena);
    struct search *search = ck_alloc(scratch, 1, sizeof *search);
    search->arena = scratch;
    search->effort = EFFORTS[effort];
    search->window =
        (struct ck_edit_window){prefix.bytes, (uint32_t)(prefix.size / CK_INSTRUCTION_SIZE), code.bytes};
    search->writer = ck_edit_writer(scratch);
    search->written = (struct ck_edit_state){.distances = CK_FIRST_DISTANCES(search->window.prefix_count)};
    const uint32_t count = (uint32_t)(code.size / CK_INSTRUCTION_SIZE);
    index_window(search, count);
    for (uint32_t first = 0; first < count; first += STRETCH) {
        const uint32_t end = count - first < STRETCH ? count : first + STRETCH;
        start_stretch(search);
        for (uint32_t index = first; index < end; index++)
            step(search, index);
        write_stretch(search, first, end);
    }
    const struct ck_slice edits = ck_edit_writer_finish(arena, search->writer);
    ck_arena_free(scratch);
    return edits;
}
