// Recursive balanced graph partitioning, from Dhulipala et al., "Compressing Graphs and Indexes
// with Recursive Graph Bisection". It follows LLVM's BalancedPartitioning, where an item is called
// a function node and a group a utility node.
//
// The items are split into two halves. Pairs of items are swapped between the halves for as long as
// that concentrates groups on one side, and then each half is split in the same way. For example,
// with the groups {a, c} and {b, d}, swapping b and c turns "a b | c d" into "a c | b d", in which
// no group spans both halves.
//
// The parameters, the random numbers, the single-precision arithmetic and the tie-breaking all
// match LLVM's, so that pgokit and llvm-profdata produce the same order.
#include "instr/inspect/partition.h"

#include <math.h>

#include "base/memory.h"
#include "base/numbers.h"

enum {
	MAX_DEPTH = 18,
	MAX_ROUNDS = 40,
	TWISTER_WORDS = 624,
	TWISTER_SHIFT = 397,
};

// The probability that a move is skipped, which lets the search escape local optima.
#define SKIP_PROBABILITY 0.1F

// The Mersenne Twister, as in std::mt19937.
struct twister {
	uint32_t words[TWISTER_WORDS];
	size_t next;
};

struct group {
	uint32_t members[2]; // left, right
	float gain[2];       // of moving a member away from that side
};

struct candidate {
	struct partition_item *item;
	float gain;
	size_t position;
};

struct partitioner {
	struct group *groups;
	VECTOR(uint32_t) active; // the groups that have members in the range being split
	struct candidate *candidates;
	float *logarithms; // log2(n + 1)
	struct twister random;
};

static void twister_seed(struct twister *t, uint32_t seed)
{
	for (uint32_t i = 0; i < TWISTER_WORDS; i++) {
		t->words[i] = seed;
		seed = 1812433253U * (seed ^ seed >> 30) + i + 1;
	}
	t->next = 0;
}

// Returns a random number from 0 to 1.
static float twister_fraction(struct twister *t)
{
	size_t at = t->next, after = (at + 1) % TWISTER_WORDS;
	uint32_t x = (t->words[at] & 0x80000000U) | (t->words[after] & 0x7fffffffU);

	x = t->words[(at + TWISTER_SHIFT) % TWISTER_WORDS] ^ x >> 1 ^ (x & 1 ? 0x9908b0dfU : 0);
	t->words[at] = x;
	t->next = after;
	x ^= x >> 11;
	x ^= x << 7 & 0x9d2c5680U;
	x ^= x << 15 & 0xefc60000U;
	x ^= x >> 18;
	return (float)x * 0x1p-32F;
}

// The cost of a group that has `left` and `right` members in the two halves. It is lowest when all
// the members are on one side.
static float cost(const struct partitioner *p, uint32_t left, uint32_t right)
{
	return -((float)left * p->logarithms[left] + (float)right * p->logarithms[right]);
}

static void update_gains(struct partitioner *p)
{
	FOR_EACH(number, &p->active) {
		struct group *group = &p->groups[*number];
		uint32_t left = group->members[0], right = group->members[1];
		float now = cost(p, left, right);
		group->gain[0] = left ? now - cost(p, left - 1, right + 1) : 0;
		group->gain[1] = right ? now - cost(p, left + 1, right - 1) : 0;
	}
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;
	int order = COMPARE(y->gain, x->gain);

	return order ? order : COMPARE(x->position, y->position);
}

// Moves the candidates of the left half to the front, and sorts each half by descending gain.
// Returns the size of the left half.
static size_t rank_candidates(struct candidate *candidates, size_t len)
{
	size_t left = 0;

	for (size_t end = len; left < end;) {
		if (!candidates[left].item->is_right) {
			left++;
		} else if (!candidates[--end].item->is_right) {
			struct candidate misplaced = candidates[left];
			candidates[left++] = candidates[end];
			candidates[end] = misplaced;
		}
	}
	for (size_t i = 0; i < len; i++)
		candidates[i].position = i;
	mem_sort(candidates, left, sizeof(*candidates), compare_candidates);
	mem_sort(candidates + left, len - left, sizeof(*candidates), compare_candidates);
	return left;
}

static bool try_move(struct partitioner *p, struct partition_item *item)
{
	if (twister_fraction(&p->random) <= SKIP_PROBABILITY)
		return false;
	FOR_EACH(number, &item->groups) {
		p->groups[*number].members[item->is_right]--;
		p->groups[*number].members[!item->is_right]++;
	}
	item->is_right = !item->is_right;
	return true;
}

// Runs one round: pairs the best candidates of the two halves, and swaps each pair whose combined
// gain is positive. Returns whether any item moved.
static bool swap_pairs(struct partitioner *p, struct partition_item *items, size_t len)
{
	bool moved = false;

	update_gains(p);
	for (size_t i = 0; i < len; i++) {
		float gain = 0;
		FOR_EACH(number, &items[i].groups)
			gain += p->groups[*number].gain[items[i].is_right];
		p->candidates[i] = (struct candidate){ .item = &items[i], .gain = gain };
	}
	size_t left_len = rank_candidates(p->candidates, len);
	const struct candidate *left = p->candidates, *right = left + left_len;
	for (size_t i = 0; i < left_len && i < len - left_len && left[i].gain + right[i].gain > 0;
	     i++) {
		moved |= try_move(p, left[i].item);
		moved |= try_move(p, right[i].item);
	}
	return moved;
}

// Counts the members of each group on each side. A group that has only one item of the range, or
// all of them, cannot affect this split or any later one, so it is removed from the items' lists.
static void count_members(struct partitioner *p, struct partition_item *items, size_t len)
{
	FOR_EACH(number, &p->active)
		p->groups[*number] = (struct group){ 0 };
	p->active.len = 0;
	for (size_t i = 0; i < len; i++) {
		FOR_EACH(number, &items[i].groups) {
			struct group *group = &p->groups[*number];
			if (!group->members[0] && !group->members[1])
				p->active.items[p->active.len++] = *number;
			group->members[items[i].is_right]++;
		}
	}
	for (size_t i = 0; i < len; i++) {
		struct partition_groups *groups = &items[i].groups;
		size_t kept = 0;
		FOR_EACH(number, groups) {
			size_t size = p->groups[*number].members[0] + p->groups[*number].members[1];
			if (size > 1 && size < len)
				groups->items[kept++] = *number;
		}
		groups->len = kept;
	}
}

static int compare_items(const void *a, const void *b)
{
	const struct partition_item *x = a, *y = b;

	return x->is_right != y->is_right ? COMPARE(x->is_right, y->is_right)
	                                  : COMPARE(x->rank, y->rank);
}

// The items must be sorted by rank. `path` numbers the range like a node of a binary heap: the root
// is 1, and the halves of n are 2n and 2n + 1. It gives the depth, and seeds the random numbers.
static void bisect(struct partitioner *p, struct partition_item *items, size_t len, uint32_t path)
{
	size_t left_len = 0;

	if (len < 2 || path >> MAX_DEPTH)
		return;
	for (size_t i = 0; i < len; i++)
		items[i].is_right = i >= (len + 1) / 2;
	count_members(p, items, len);
	if (!p->active.len)
		return;
	twister_seed(&p->random, path);
	for (int round = 0; round < MAX_ROUNDS && swap_pairs(p, items, len); round++)
		;
	mem_sort(items, len, sizeof(*items), compare_items);
	while (left_len < len && !items[left_len].is_right)
		left_len++;
	bisect(p, items, left_len, 2 * path);
	bisect(p, items + left_len, len - left_len, 2 * path + 1);
}

static void partitioner_free(struct partitioner *p)
{
	free(p->groups);
	free(p->active.items);
	free(p->candidates);
	free(p->logarithms);
}

bool partition_order(struct partition_item *items, size_t len, size_t group_count)
{
	AUTO(partitioner_free) struct partitioner p = {
		.groups = mem_array(group_count, sizeof(*p.groups)),
		.active.items = mem_array(group_count, sizeof(*p.active.items)),
		.candidates = mem_array(len, sizeof(*p.candidates)),
		.logarithms = mem_array(len + 1, sizeof(*p.logarithms)),
	};

	if (!p.groups || !p.active.items || !p.candidates || !p.logarithms)
		return false;
	for (size_t i = 0; i < len; i++) {
		items[i].rank = i;
		p.logarithms[i + 1] = (float)log2((double)i + 2);
	}
	bisect(&p, items, len, 1);
	return true;
}
