// The items start in two halves. Pairs of them are swapped between the halves for as long as that
// concentrates groups on one side. For example, with the groups {a, c} and {b, d}, swapping b and c
// turns "a b | c d" into "a c | b d", in which no group spans both halves.
//
// The parameters, the random numbers, the single-precision arithmetic and the tie-breaking all
// match LLVM's, so that pgokit and llvm-profdata produce the same order.
#include "instr/inspect/bisection.h"

#include <math.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "instr/inspect/twister.h"

enum {
	MAX_ROUNDS = 40,
	FEW_CANDIDATES = 48, // are sorted by insertion
};

// The probability that a move is skipped, which lets the search escape local optima.
#define SKIP_PROBABILITY 0.1F

struct group {
	uint32_t members[2]; // left, right
	float gain[2];       // of moving a member away from that side
};

struct node {
	size_t first_link;
	float gain;
	bool is_right;
};

struct candidate {
	uint32_t key; // falls as the gain rises
	uint32_t node;
};

// The rounds work on a compact copy of the items, with only the groups that matter to this split.
struct bisector {
	const float *logarithms; // log2(n + 1)
	// By the items' group numbers. `size` is 0 between splits.
	struct tally {
		uint32_t size, number;
	} *tallies;
	VECTOR(uint32_t) tallied;

	VECTOR(struct group) groups;
	VECTOR(uint32_t) links;    // the groups of each node in turn
	VECTOR(struct node) nodes; // one for each item, and one more that ends the links
	size_t len, left_len;
	VECTOR(uint32_t) lineup;
	VECTOR(struct candidate) candidates, spare;
	VECTOR(struct partition_item) right_items;
	struct twister random;
};

float *bisection_logarithms(size_t len)
{
	float *logarithms = mem_array(len + 1, sizeof(*logarithms));

	for (size_t n = 0; logarithms && n <= len; n++)
		logarithms[n] = (float)log2((double)n + 1);
	return logarithms;
}

struct bisector *bisector_new(size_t group_count, const float *logarithms)
{
	struct bisector *b = mem_array(1, sizeof(*b));

	if (!b)
		return NULL;
	b->logarithms = logarithms;
	b->tallies = mem_array(group_count, sizeof(*b->tallies));
	if (b->tallies && VECTOR_RESERVE(&b->tallied, group_count) &&
	    VECTOR_RESERVE(&b->groups, group_count))
		return b;
	bisector_free(b);
	return NULL;
}

void bisector_free(struct bisector *b)
{
	if (!b)
		return;
	free(b->tallies);
	free(b->tallied.items);
	free(b->groups.items);
	free(b->links.items);
	free(b->nodes.items);
	free(b->lineup.items);
	free(b->candidates.items);
	free(b->spare.items);
	free(b->right_items.items);
	free(b);
}

// A group that has only one of the items, or all of them, cannot affect this split or a later one.
static bool matters(const struct bisector *b, const struct tally *tally)
{
	return tally->size > 1 && tally->size < b->len;
}

// Numbers the groups that matter, and returns how many members they have in all.
static size_t number_groups(struct bisector *b, const struct partition_item *items)
{
	size_t links = 0;

	FOR_EACH(group, &b->tallied)
		b->tallies[*group].size = 0;
	b->tallied.len = b->groups.len = 0;
	for (size_t i = 0; i < b->len; i++)
		FOR_EACH(group, &items[i].groups)
			if (!b->tallies[*group].size++)
				b->tallied.items[b->tallied.len++] = *group;
	FOR_EACH(group, &b->tallied) {
		struct tally *tally = &b->tallies[*group];
		if (matters(b, tally)) {
			tally->number = (uint32_t)b->groups.len;
			b->groups.items[b->groups.len++] = (struct group){ 0 };
			links += tally->size;
		}
	}
	return links;
}

static void link_nodes(struct bisector *b, const struct partition_item *items)
{
	size_t link = 0;

	b->left_len = (b->len + 1) / 2;
	for (size_t i = 0; i < b->len; i++) {
		bool is_right = i >= b->left_len;
		b->nodes.items[i] = (struct node){ .first_link = link, .is_right = is_right };
		FOR_EACH(group, &items[i].groups) {
			const struct tally *tally = &b->tallies[*group];
			if (matters(b, tally)) {
				b->links.items[link++] = tally->number;
				b->groups.items[tally->number].members[is_right]++;
			}
		}
	}
	b->nodes.items[b->len].first_link = link;
}

// The cost of a group that has `left` and `right` members in the two halves. It is lowest when all
// the members are on one side.
static float cost(const struct bisector *b, uint32_t left, uint32_t right)
{
	return -((float)left * b->logarithms[left] + (float)right * b->logarithms[right]);
}

// Gives each node the gain of moving it, and finds the highest gain on each side.
static void update_gains(struct bisector *b, float best[2])
{
	FOR_EACH(group, &b->groups) {
		uint32_t left = group->members[0], right = group->members[1];
		float now = cost(b, left, right);
		group->gain[0] = left ? now - cost(b, left - 1, right + 1) : 0;
		group->gain[1] = right ? now - cost(b, left + 1, right - 1) : 0;
	}
	best[0] = best[1] = -INFINITY;
	for (struct node *node = b->nodes.items; node < b->nodes.items + b->len; node++) {
		bool side = node->is_right;
		float gain = 0;
		for (size_t link = node->first_link; link < node[1].first_link; link++)
			gain += b->groups.items[b->links.items[link]].gain[side];
		node->gain = gain;
		best[side] = gain > best[side] ? gain : best[side];
	}
}

// Lists the nodes with the left half first, in the order that std::partition leaves: the first
// misplaced node is exchanged with the last, and so on. That order breaks ties between gains.
static void line_up(struct bisector *b)
{
	const struct node *nodes = b->nodes.items;
	uint32_t *lineup = b->lineup.items;
	struct candidate *misplaced = b->spare.items;
	size_t count = 0;

	// Sides are unpredictable, so these loops do not branch on them.
	for (uint32_t i = 0; i < b->left_len; i++) {
		lineup[i] = misplaced[count].node = i;
		count += nodes[i].is_right;
	}
	size_t pairs = count;
	for (uint32_t i = (uint32_t)b->len; i-- > b->left_len;) {
		lineup[i] = misplaced[count].node = i;
		count += !nodes[i].is_right;
	}
	for (size_t i = 0; i < pairs; i++) {
		uint32_t early = misplaced[i].node, late = misplaced[pairs + i].node;
		lineup[early] = late;
		lineup[late] = early;
	}
}

// A sum that starts at 0 is never -0, so equal gains have equal keys.
static uint32_t falling_key(float gain)
{
	uint32_t bits;

	memcpy(&bits, &gain, sizeof(bits));
	return bits >> 31 ? bits : bits ^ INT32_MAX;
}

static void sort_by_insertion(struct candidate *items, size_t len)
{
	for (size_t i = 1; i < len; i++) {
		struct candidate next = items[i];
		size_t at = i;
		for (; at && items[at - 1].key > next.key; at--)
			items[at] = items[at - 1];
		items[at] = next;
	}
}

// A stable sort with a pass for each byte of the key. They are four, so the result is in `items`.
static void sort_by_radix(struct candidate *items, struct candidate *spare, size_t len)
{
	uint32_t places[4][256] = { 0 };

	for (size_t i = 0; i < len; i++)
		for (unsigned byte = 0; byte < 4; byte++)
			places[byte][items[i].key >> 8 * byte & 255]++;
	for (unsigned byte = 0; byte < 4; byte++) {
		const struct candidate *from = byte % 2 ? spare : items;
		struct candidate *to = byte % 2 ? items : spare;
		for (uint32_t digit = 0, total = 0; digit < 256; digit++) {
			uint32_t count = places[byte][digit];
			places[byte][digit] = total;
			total += count;
		}
		for (size_t i = 0; i < len; i++)
			to[places[byte][from[i].key >> 8 * byte & 255]++] = from[i];
	}
}

// Sorts a part of the lineup by falling gain, into the same part of the candidates. Nodes that
// would gain nothing even with the best partner are left out. Returns how many remain.
static size_t rank_candidates(struct bisector *b, size_t first, size_t end, float best_partner)
{
	struct candidate *candidates = b->candidates.items + first;
	size_t len = 0;

	for (size_t i = first; i < end; i++) {
		uint32_t node = b->lineup.items[i];
		float gain = b->nodes.items[node].gain;
		candidates[len] = (struct candidate){ falling_key(gain), node };
		len += gain + best_partner > 0;
	}
	if (len <= FEW_CANDIDATES)
		sort_by_insertion(candidates, len);
	else
		sort_by_radix(candidates, b->spare.items, len);
	return len;
}

static bool try_move(struct bisector *b, struct node *node)
{
	bool side = node->is_right;

	if (twister_fraction(&b->random) <= SKIP_PROBABILITY)
		return false;
	for (size_t link = node->first_link; link < node[1].first_link; link++) {
		struct group *group = &b->groups.items[b->links.items[link]];
		group->members[side]--;
		group->members[!side]++;
	}
	b->left_len = side ? b->left_len + 1 : b->left_len - 1;
	node->is_right = !side;
	return true;
}

// Runs one round: pairs the best candidates of the two halves, and swaps each pair whose combined
// gain is positive. Returns whether any node moved.
static bool swap_pairs(struct bisector *b)
{
	const struct candidate *lefts = b->candidates.items, *rights = lefts + b->left_len;
	bool moved = false;
	float best[2];

	update_gains(b, best);
	line_up(b);
	size_t pairs = rank_candidates(b, 0, b->left_len, best[1]);
	pairs = min_u64(pairs, rank_candidates(b, b->left_len, b->len, best[0]));
	for (size_t i = 0; i < pairs; i++) {
		struct node *left = &b->nodes.items[lefts[i].node];
		struct node *right = &b->nodes.items[rights[i].node];
		if (left->gain + right->gain <= 0)
			break;
		moved |= try_move(b, left);
		moved |= try_move(b, right);
	}
	return moved;
}

static bool separate_halves(struct bisector *b, struct partition_item *items)
{
	size_t left = 0, right = 0;

	if (!VECTOR_RESERVE(&b->right_items, b->len - b->left_len + 1))
		return false;
	for (size_t i = 0; i < b->len; i++) {
		if (b->nodes.items[i].is_right)
			b->right_items.items[right++] = items[i];
		else
			items[left++] = items[i];
	}
	memcpy(items + left, b->right_items.items, right * sizeof(*items));
	return true;
}

bool bisect(struct bisector *b, struct partition_item *items, size_t len, uint32_t seed,
            struct bisection *out)
{
	*out = (struct bisection){ 0 };
	b->len = len;
	size_t links = number_groups(b, items);
	if (!links)
		return true;
	if (!VECTOR_RESERVE(&b->links, links) || !VECTOR_RESERVE(&b->nodes, len + 1) ||
	    !VECTOR_RESERVE(&b->lineup, len) || !VECTOR_RESERVE(&b->candidates, len) ||
	    !VECTOR_RESERVE(&b->spare, len + 1))
		return false;
	link_nodes(b, items);
	twister_seed(&b->random, seed);
	for (int round = 0; round < MAX_ROUNDS && swap_pairs(b); round++)
		;
	if (!separate_halves(b, items))
		return false;
	*out = (struct bisection){ b->left_len, len - b->left_len };
	return true;
}
