// An edit shifts whole runs of lines. So each sampled line is given a shift, at a cost for whatever
// does not fit at its new place and for each change of shift from one line to the next. Dynamic
// programming from both ends finds the cheapest whole for every choice at every line, and a line
// moves only if one choice is cheaper than all the others.
#include "explain/realign.h"

#include "base/search.h"

enum {
	COST_OF_EDIT = 8,
	COST_OF_NO_CODE = 9,
	COST_OF_NO_CALL = 9,
	COST_OF_NO_DISCRIMINATOR = 3,

	// The shifts that are tried: the small ones, and those that most calls suggest.
	SMALL_SHIFT = 32,
	MAX_SHIFTS = 256,
	MAX_CALLS_TO_SUGGEST = 16, // a callee with more calls than this says little
};

struct call {
	uint64_t callee;
	uint32_t line;
};

struct vote {
	int32_t shift;
	uint32_t count;
};

struct sampled_line {
	uint32_t number;
	struct code_sites sites;
	uint32_t target;
	bool is_anchored; // one of its calls is at the target
};

struct aligner {
	const struct code_sites *code;
	VECTOR(struct call) calls; // the code's, by callee and then line
	VECTOR(struct sampled_line) lines;
	VECTOR(int32_t) shifts; // the first is 0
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

// Calls that the source does not make here, such as the optimiser's own, are no evidence.
static bool is_anchor(const struct aligner *aligner, const struct code_site *site)
{
	return site->callee && count_calls(aligner, site->callee, 0, UINT32_MAX);
}

// The first line is where offsets count from, so it cannot move and nothing can move to it.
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
	for (int32_t i = 0; i <= 2 * SMALL_SHIFT; i++)
		aligner->shifts.items[aligner->shifts.len++] = i % 2 ? (i + 1) / 2 : -i / 2;
	for (size_t i = 0; i < distinct && aligner->shifts.len < MAX_SHIFTS; i++)
		aligner->shifts.items[aligner->shifts.len++] = votes.items[i].shift;
	return true;
}

// From the costs of reaching each shift at one line, to those of reaching it at the next.
static void step(const struct aligner *aligner, const struct sampled_line *line, uint32_t *costs)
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
	// Two small edits side by side cost more than leaving a call beside its place.
	if (has_anchor && !line->is_anchored && !has_call(aligner, CODE_ANY_CALLEE, line->target))
		line->target = REALIGN_UNSURE;
}

// `*least` is the cost of the best alignment.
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
		step(aligner, &aligner->lines.items[i], before + (i + 1) * width);
	}
	for (size_t i = aligner->lines.len; i--;) {
		choose_target(aligner, &aligner->lines.items[i], before + i * width, after);
		step(aligner, &aligner->lines.items[i], after);
	}
	*least = after[0];
	return true;
}

// A deleted call can fit a namesake far away. Its neighbours then stay in order without it.
static void give_up_strays(struct aligner *aligner)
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

// Where code was deleted, its lines are pushed onto their neighbours. Only a call then tells which
// is which.
static bool give_up_crossings(struct aligner *aligner)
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

static void give_up_rivals(struct aligner *aligner)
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
	uint32_t unmoved = 0, least;

	*out = (struct line_moves){ 0 };
	if (!list_lines_and_calls(&aligner, sampled))
		return false;
	FOR_EACH(line, &aligner.lines)
		unmoved += cost_of(&aligner, line, 0);
	if (unmoved <= COST_OF_EDIT)
		return true;
	if (!list_shifts(&aligner) || !choose_targets(&aligner, &least))
		return false;
	if (least == unmoved)
		return true;
	give_up_strays(&aligner);
	if (!give_up_crossings(&aligner) ||
	    !(out->items = arena_array(arena, aligner.lines.len, sizeof(*out->items))))
		return false;
	give_up_rivals(&aligner);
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
