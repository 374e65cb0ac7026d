// Stale profile matching for line-based profiles. As in LLVM's, calls serve as anchors.
//
// An edit shifts whole runs of lines, so the task is to choose a shift for each sampled line. An
// alignment pays for whatever does not fit at a line's new position, and for each change of shift
// from one line to the next. The Viterbi algorithm, run both forwards and backwards, gives the cost
// of the best alignment for every shift of every line (the min-marginals). A line moves only if one
// of its shifts is strictly cheaper than all the others.
//
// For example, suppose that two comment lines are inserted after line 1:
//
//   sampled line    current line    shift
//   1: calls f      1: calls f       0
//   2: calls g      4: calls g      +2
//   3: no call      5: no call      +2
//
// This alignment costs one edit, or 8. Moving nothing would cost 27: lines 2 and 3 have no code,
// and line 2 lacks its call.
//
// Finally, the drop_*() passes discard the moves that contradict each other.
#include "explain/findings/realign.h"

#include "base/search.h"

enum {
	COST_OF_EDIT = 8,             // the shift changes between two consecutive sampled lines
	COST_OF_NO_CODE = 9,          // the new line has no code
	COST_OF_NO_CALL = 9,          // the new line lacks a sampled call
	COST_OF_NO_DISCRIMINATOR = 3, // the new line has code, but lacks a sampled discriminator

	// The candidate shifts are all those up to SMALL_SHIFT in either direction, and then the
	// larger ones that would align the most calls, up to MAX_SHIFTS in total.
	SMALL_SHIFT = 32,
	MAX_SHIFTS = 256,
	MAX_CALLS_TO_SUGGEST = 16, // a callee with more call sites than this suggests no shifts
};

struct call {
	uint64_t callee;
	uint32_t line;
};

// A candidate shift, and the number of calls that it would align.
struct vote {
	int32_t shift;
	uint32_t count;
};

struct sampled_line {
	uint32_t number;
	struct code_sites sites;
	uint32_t target;  // the line's new offset, or REALIGN_UNSURE
	bool is_anchored; // the code has one of this line's calls at `target`
};

struct aligner {
	const struct code_sites *code;
	VECTOR(struct call) calls; // the calls in the code, sorted by callee and then line
	VECTOR(struct sampled_line) lines;
	VECTOR(int32_t) shifts; // the candidate shifts; the first is 0
};

static void aligner_free(struct aligner *aligner)
{
	free(aligner->calls.items);
	free(aligner->lines.items);
	free(aligner->shifts.items);
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return a->callee != b->callee ? COMPARE(a->callee, b->callee) : COMPARE(a->line, b->line);
}

static size_t calls_before(const struct aligner *aligner, struct call call)
{
	return LOWER_BOUND(aligner->calls.items, aligner->calls.len,
	                   compare_calls(item, &call) < 0);
}

static size_t count_calls(const struct aligner *aligner, uint64_t callee, uint32_t line,
                          uint32_t end_line)
{
	return calls_before(aligner, (struct call){ callee, end_line }) -
	       calls_before(aligner, (struct call){ callee, line });
}

static bool has_call(const struct aligner *aligner, uint64_t callee, uint32_t line)
{
	return count_calls(aligner, callee, line, line + 1) != 0;
}

// A sampled call is an anchor only if the function's code calls that callee somewhere. Other calls,
// such as those that the optimiser introduced, are no evidence.
static bool is_anchor(const struct aligner *aligner, const struct code_site *site)
{
	return site->callee && count_calls(aligner, site->callee, 0, UINT32_MAX);
}

// Offsets count from the function's first line, so that line cannot move and no line can move to
// it. Negative offsets are excluded too.
static bool can_move(int64_t line)
{
	return line > 0 && line < REALIGN_LINE_LIMIT;
}

static uint32_t cost_of(const struct aligner *aligner, const struct sampled_line *line,
                        int32_t shift)
{
	int64_t moved = (int64_t)line->number + shift;
	uint32_t target = can_move(moved) ? (uint32_t)moved : UINT32_MAX - 1;
	bool has_code = code_sites_on_line(aligner->code, target).len;
	bool lacks_call = false, lacks_discriminator = false;

	FOR_EACH(site, &line->sites) {
		struct sample_location at = { target, site->at.discriminator };
		lacks_discriminator |= !code_sites_at(aligner->code, at).len;
		lacks_call |= is_anchor(aligner, site) && !has_call(aligner, site->callee, target);
	}
	lacks_call &= !has_call(aligner, CODE_ANY_CALLEE, target);
	return (lacks_call ? COST_OF_NO_CALL : 0U) + (!has_code ? COST_OF_NO_CODE
	                                              : lacks_discriminator
	                                                      ? COST_OF_NO_DISCRIMINATOR
	                                                      : 0U);
}

static bool list_lines_and_calls(struct aligner *aligner, const struct code_sites *sampled)
{
	FOR_EACH(site, aligner->code)
		if (site->callee &&
		    !VECTOR_PUSH(&aligner->calls, (struct call){ site->callee, site->at.line }))
			return false;
	mem_sort(aligner->calls.items, aligner->calls.len, sizeof(struct call), compare_calls);
	for (size_t i = 0; i < sampled->len;) {
		struct sampled_line line = { .number = sampled->items[i].at.line };
		line.sites = code_sites_on_line(sampled, line.number);
		i += max_u64(line.sites.len, 1);
		if (can_move(line.number) && !VECTOR_PUSH(&aligner->lines, line))
			return false;
	}
	return true;
}

static int compare_shifts(const void *left, const void *right)
{
	return COMPARE(((const struct vote *)left)->shift, ((const struct vote *)right)->shift);
}

static int compare_votes(const void *left, const void *right)
{
	const struct vote *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : compare_shifts(a, b);
}

struct votes {
	struct vote *items;
	size_t len, capacity;
};

static bool suggest_shifts(const struct aligner *aligner, const struct code_site *site,
                           struct votes *votes)
{
	size_t first = calls_before(aligner, (struct call){ site->callee, 0 });
	size_t count = count_calls(aligner, site->callee, 0, REALIGN_LINE_LIMIT);

	for (size_t i = 0; count <= MAX_CALLS_TO_SUGGEST && i < count; i++) {
		int32_t shift =
			(int32_t)aligner->calls.items[first + i].line - (int32_t)site->at.line;
		if (abs(shift) > SMALL_SHIFT && !VECTOR_PUSH(votes, (struct vote){ shift, 1 }))
			return false;
	}
	return true;
}

static bool list_shifts(struct aligner *aligner)
{
	AUTO_FREE struct votes votes = { 0 };
	size_t distinct = 0;

	FOR_EACH(line, &aligner->lines)
		FOR_EACH(site, &line->sites)
			if (!suggest_shifts(aligner, site, &votes))
				return false;
	mem_sort(votes.items, votes.len, sizeof(*votes.items), compare_shifts);
	FOR_EACH(vote, &votes) {
		if (distinct && votes.items[distinct - 1].shift == vote->shift)
			votes.items[distinct - 1].count++;
		else
			votes.items[distinct++] = *vote;
	}
	mem_sort(votes.items, distinct, sizeof(*votes.items), compare_votes);

	if (!VECTOR_RESERVE(&aligner->shifts, MAX_SHIFTS))
		return false;
	// This generates 0, 1, -1, 2, -2 and so on.
	for (int32_t i = 0; i <= 2 * SMALL_SHIFT; i++)
		aligner->shifts.items[aligner->shifts.len++] = i % 2 ? (i + 1) / 2 : -i / 2;
	for (size_t i = 0; i < distinct && aligner->shifts.len < MAX_SHIFTS; i++)
		aligner->shifts.items[aligner->shifts.len++] = votes.items[i].shift;
	return true;
}

// One step of the Viterbi recurrence, in either direction. On entry, costs[i] is the least cost of
// reaching `line` with shift i. On return, it is the least cost of reaching the next line with it.
static void advance_costs(const struct aligner *aligner, const struct sampled_line *line,
                          uint32_t *costs)
{
	uint32_t least = UINT32_MAX;

	for (size_t i = 0; i < aligner->shifts.len; i++) {
		costs[i] += cost_of(aligner, line, aligner->shifts.items[i]);
		least = costs[i] < least ? costs[i] : least;
	}
	for (size_t i = 0; i < aligner->shifts.len; i++)
		if (costs[i] > least + COST_OF_EDIT)
			costs[i] = least + COST_OF_EDIT;
}

// Sets the line's target from its cheapest shift. For each shift, `before` and `after` hold the
// least cost of all the earlier lines and of all the later lines.
static void choose_target(const struct aligner *aligner, struct sampled_line *line,
                          const uint32_t *before, const uint32_t *after)
{
	uint32_t least = UINT32_MAX;

	for (size_t i = 0; i < aligner->shifts.len; i++) {
		int32_t shift = aligner->shifts.items[i];
		uint32_t cost = before[i] + cost_of(aligner, line, shift) + after[i];
		int64_t target = (int64_t)line->number + shift;
		if (cost > least)
			continue;
		bool is_sure = cost < least && can_move(target) &&
		               (!shift || code_sites_on_line(aligner->code, (uint32_t)target).len);
		line->target = is_sure ? (uint32_t)target : REALIGN_UNSURE;
		least = cost;
	}
	if (line->target == REALIGN_UNSURE)
		return;
	bool has_anchor = false;
	FOR_EACH(site, &line->sites) {
		has_anchor |= is_anchor(aligner, site);
		line->is_anchored |= has_call(aligner, site->callee, line->target);
	}
	// Two edits close together cost more than one missing call, so the cheapest alignment can
	// put a line next to its call instead of on it. Such a target is not trusted.
	if (has_anchor && !line->is_anchored && !has_call(aligner, CODE_ANY_CALLEE, line->target))
		line->target = REALIGN_UNSURE;
}

// Runs the forward and backward passes, and sets `*least` to the cost of the best alignment.
// Returns false when memory runs out.
static bool choose_targets(struct aligner *aligner, uint32_t *least)
{
	size_t width = aligner->shifts.len;
	AUTO_FREE uint32_t *before = mem_array((aligner->lines.len + 1) * width, sizeof(*before));
	uint32_t after[MAX_SHIFTS] = { 0 };

	if (!before)
		return false;
	for (size_t i = 1; i < width; i++)
		before[i] = COST_OF_EDIT;
	for (size_t i = 0; i < aligner->lines.len; i++) {
		memcpy(before + (i + 1) * width, before + i * width, width * sizeof(*before));
		advance_costs(aligner, &aligner->lines.items[i], before + (i + 1) * width);
	}
	for (size_t i = aligner->lines.len; i--;) {
		choose_target(aligner, &aligner->lines.items[i], before + i * width, after);
		advance_costs(aligner, &aligner->lines.items[i], after);
	}
	*least = after[0];
	return true;
}

// A line whose call was deleted can match a distant call to the same callee. This drops a line
// whose target is not between those of its two neighbours, if the neighbours themselves are in
// order.
static void drop_outliers(struct aligner *aligner)
{
	struct sampled_line *last = NULL;
	uint32_t before_last = 0;

	FOR_EACH(line, &aligner->lines) {
		if (line->target == REALIGN_UNSURE)
			continue;
		if (last && before_last < line->target &&
		    (last->target > line->target || last->target < before_last))
			last->target = REALIGN_UNSURE;
		else if (last)
			before_last = last->target;
		last = line;
	}
}

// The lines of deleted code get pushed onto or past their neighbours, and only a call can tell
// which line is the right one. This drops each unanchored line whose target is out of order.
// Returns false when memory runs out.
static bool drop_crossings(struct aligner *aligner)
{
	struct sampled_line *lines = aligner->lines.items;
	AUTO_FREE bool *crosses = mem_array(aligner->lines.len, sizeof(bool));
	uint32_t highest = 0, lowest = UINT32_MAX;

	if (!crosses)
		return false;
	for (size_t i = 0; i < aligner->lines.len; i++) {
		if (lines[i].target == REALIGN_UNSURE)
			continue;
		crosses[i] = lines[i].target <= highest;
		if (lines[i].is_anchored || !crosses[i])
			highest = lines[i].target;
	}
	for (size_t i = aligner->lines.len; i--;) {
		if (lines[i].target == REALIGN_UNSURE)
			continue;
		crosses[i] |= lines[i].target >= lowest;
		if (lines[i].is_anchored || lines[i].target < lowest)
			lowest = lines[i].target;
		if (crosses[i] && !lines[i].is_anchored)
			lines[i].target = REALIGN_UNSURE;
	}
	return true;
}

// Drops all the lines that share their target with another line.
static void drop_collisions(struct aligner *aligner)
{
	uint8_t claims[REALIGN_LINE_LIMIT] = { 0 };

	FOR_EACH(line, &aligner->lines)
		if (line->target != REALIGN_UNSURE && claims[line->target] < 2)
			claims[line->target]++;
	FOR_EACH(line, &aligner->lines)
		if (line->target != REALIGN_UNSURE && claims[line->target] > 1)
			line->target = REALIGN_UNSURE;
}

bool realign(const struct code_sites *sampled, const struct code_sites *code, struct arena *arena,
             struct line_moves *out)
{
	AUTO(aligner_free) struct aligner aligner = { .code = code };
	uint32_t unmoved_cost = 0, least;

	*out = (struct line_moves){ 0 };
	if (!list_lines_and_calls(&aligner, sampled))
		return false;
	FOR_EACH(line, &aligner.lines)
		unmoved_cost += cost_of(&aligner, line, 0);
	// Any move costs at least one edit, so no alignment can be cheaper than this.
	if (unmoved_cost <= COST_OF_EDIT)
		return true;
	if (!list_shifts(&aligner) || !choose_targets(&aligner, &least))
		return false;
	if (least == unmoved_cost)
		return true;
	drop_outliers(&aligner);
	if (!drop_crossings(&aligner) ||
	    !(out->items = arena_array(arena, aligner.lines.len, sizeof(*out->items))))
		return false;
	drop_collisions(&aligner);
	FOR_EACH(line, &aligner.lines)
		if (line->target != line->number)
			out->items[out->len++] = (struct line_move){ line->number, line->target };
	return true;
}

static int compare_moves(const void *left, const void *right)
{
	return COMPARE(((const struct line_move *)left)->from,
	               ((const struct line_move *)right)->from);
}

uint32_t line_moves_find(const struct line_moves *moves, uint32_t line)
{
	const struct line_move key = { line, 0 };
	const struct line_move *move =
		moves->len ? bsearch(&key, moves->items, moves->len, sizeof(key), compare_moves)
			   : NULL;

	return move ? move->to : line;
}
