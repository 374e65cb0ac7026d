// Edits a model function at random, and compares the realigned lines with where they really went.
#include "unit.h"

#include "explain/findings/realign.h"
#include "random.h"

enum {
	FUNCTIONS = 400,
	MAX_LINES = 256,
	GONE = 0,
};

// The shares are percentages.
struct style {
	unsigned blank, calls; // of all lines
	unsigned common;  // of the calls: those to a few functions that are called again and again
	unsigned sampled; // of the lines with code
};

static const struct style distinct = { .blank = 25, .calls = 75, .sampled = 80 };
static const struct style usual = { .blank = 25, .calls = 35, .common = 30, .sampled = 80 };

struct line {
	uint64_t callee;
	uint32_t discriminators; // 0 if it has no code
	uint32_t old_number;     // 0 if it is new
	bool is_sampled;
};

// The first item is line 1.
struct function {
	struct line lines[MAX_LINES];
	uint32_t len;
};

// These count sampled lines. One is misplaced if it is moved to a line that is not its own.
struct score {
	unsigned moved, recovered;
	unsigned kept, kept_misplaced;
	unsigned deleted, deleted_misplaced;
};

static struct line random_line(uint64_t *seed, const struct style *style)
{
	uint32_t kind = random_below(seed, 100);
	struct line line = { 0 };

	if (kind < style->blank)
		return line;
	line.discriminators = random_below(seed, 5) ? 1 : 2;
	line.is_sampled = random_below(seed, 100) < style->sampled;
	if (kind < style->blank + style->calls)
		line.callee = random_below(seed, 100) < style->common ? 100 + random_below(seed, 3)
		                                                      : random_bits(seed);
	return line;
}

static struct function random_function(uint64_t *seed, const struct style *style)
{
	struct function function = { .len = 24 + random_below(seed, 56) };

	for (uint32_t i = 0; i < function.len; i++) {
		function.lines[i] = random_line(seed, style);
		function.lines[i].old_number = i + 1;
	}
	return function;
}

static void insert_run(struct function *f, uint64_t *seed, const struct style *style)
{
	// One run in eight is longer than the shifts that are always tried.
	uint32_t len = random_below(seed, 8) ? 1 + random_below(seed, 6) : 40;
	uint32_t at = random_below(seed, f->len);

	memmove(f->lines + at + len, f->lines + at, (f->len - at) * sizeof(*f->lines));
	for (uint32_t i = 0; i < len; i++)
		f->lines[at + i] = random_line(seed, style);
	f->len += len;
}

static void delete_run(struct function *f, uint64_t *seed)
{
	uint32_t len = 1 + random_below(seed, 6), at = random_below(seed, f->len - len);

	f->len -= len;
	memmove(f->lines + at, f->lines + at + len, (f->len - at) * sizeof(*f->lines));
}

static struct code_sites sites_of(const struct function *function, bool only_sampled)
{
	struct code_sites sites = { 0 };

	for (uint32_t i = 0; i < function->len; i++) {
		const struct line *line = &function->lines[i];
		for (uint32_t d = 0;
		     d < line->discriminators && (line->is_sampled || !only_sampled); d++)
			assert_true(VECTOR_PUSH(
				&sites, (struct code_site){ { i + 1, d },
			                                    d ? CODE_NO_CALL : line->callee }));
	}
	return sites;
}

// Checks what must hold for any answer, right or wrong.
static struct line_moves checked_moves(const struct function *old, const struct function *new,
                                       struct arena *arena)
{
	AUTO_FREE struct code_sites sampled = sites_of(old, true), code = sites_of(new, false);
	bool is_taken[MAX_LINES + 1] = { false };
	struct line_moves moves;
	uint32_t last = 0;

	assert_true(realign(&sampled, &code, arena, &moves));
	FOR_EACH(move, &moves) {
		assert_in_range(move->from, last + 1, old->len);
		last = move->from;
		assert_true(old->lines[move->from - 1].is_sampled);
		if (move->to == REALIGN_UNSURE)
			continue;
		assert_int_not_equal(move->to, move->from);
		assert_in_range(move->to, 1, new->len);
		assert_true(new->lines[move->to - 1].discriminators);
		assert_false(is_taken[move->to]);
		is_taken[move->to] = true;
	}
	for (uint32_t line = 1; line <= old->len; line++)
		if (old->lines[line - 1].is_sampled && line_moves_find(&moves, line) == line)
			assert_false(is_taken[line]);
	return moves;
}

static void add_to_score(const struct function *old, const struct function *new,
                         struct score *score)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct line_moves moves = checked_moves(old, new, &arena);
	uint32_t truth[MAX_LINES + 1] = { GONE };

	for (uint32_t i = 0; i < new->len; i++)
		truth[new->lines[i].old_number] = i + 1;
	for (uint32_t line = 1; line <= old->len; line++) {
		if (!old->lines[line - 1].is_sampled)
			continue;
		uint32_t found = line_moves_find(&moves, line);
		bool has_moved = truth[line] != line && truth[line] != GONE;
		bool is_wrong = found != truth[line] && found != line && found != REALIGN_UNSURE;
		score->moved += has_moved;
		score->recovered += has_moved && found == truth[line];
		if (truth[line] == GONE) {
			score->deleted++;
			score->deleted_misplaced += is_wrong;
		} else {
			score->kept++;
			score->kept_misplaced += is_wrong;
		}
	}
}

static struct score score_edits(const struct style *style, bool deletes)
{
	struct score score = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < FUNCTIONS; i++) {
		struct function old = random_function(&seed, style), new = old;
		for (uint32_t edits = 1 + random_below(&seed, 3); edits; edits--) {
			if (deletes && random_below(&seed, 2))
				delete_run(&new, &seed);
			else
				insert_run(&new, &seed, style);
		}
		add_to_score(&old, &new, &score);
	}
	print_message("recovered %u of %u; misplaced %u of %u kept and %u of %u deleted\n",
	              score.recovered, score.moved, score.kept_misplaced, score.kept,
	              score.deleted_misplaced, score.deleted);
	assert_true(score.moved > 10 * FUNCTIONS);
	return score;
}

static void unedited_functions_are_left_alone(void **state)
{
	(void)state;
	uint64_t seed = 2;

	for (int i = 0; i < FUNCTIONS; i++) {
		AUTO(arena_free) struct arena arena = { 0 };
		struct function function = random_function(&seed, i % 2 ? &usual : &distinct);
		assert_int_equal(checked_moves(&function, &function, &arena).len, 0);
	}
}

static void distinct_calls_are_all_found_after_insertions(void **state)
{
	(void)state;
	struct score score = score_edits(&distinct, false);

	assert_int_equal(score.recovered, score.moved);
	assert_int_equal(score.kept_misplaced, 0);
}

static void distinct_calls_that_remain_are_never_misplaced(void **state)
{
	(void)state;
	struct score score = score_edits(&distinct, true);

	assert_int_equal(score.kept_misplaced, 0);
	assert_true(score.recovered >= score.moved * 0.99);
	// A call that the code no longer makes is no evidence, so its line can land on another.
	assert_true(score.deleted_misplaced <= score.deleted * 0.06);
}

// Lines without calls look alike, so beside an edit the best fit is sometimes not the true one.
static void usual_code_is_mostly_recovered_and_seldom_misplaced(void **state)
{
	(void)state;
	for (int deletes = 0; deletes < 2; deletes++) {
		struct score score = score_edits(&usual, deletes);
		assert_true(score.recovered >= score.moved * 0.9);
		assert_true(score.kept_misplaced <= score.kept * 0.004);
		assert_true(score.deleted_misplaced <= score.deleted * 0.1);
	}
}

static void a_body_that_is_there_twice_is_declined(void **state)
{
	(void)state;
	uint64_t seed = 3;

	for (int i = 0; i < FUNCTIONS; i++) {
		AUTO(arena_free) struct arena arena = { 0 };
		struct function old = random_function(&seed, &distinct), new = { 0 };
		// A gap in front of each copy keeps either from being where the body was.
		for (int copy = 0; copy < 2; copy++) {
			new.len += 1 + random_below(&seed, 6);
			memcpy(new.lines + new.len, old.lines, old.len * sizeof(*old.lines));
			new.len += old.len;
		}
		struct line_moves moves = checked_moves(&old, &new, &arena);
		for (uint32_t line = 1; line <= old.len; line++)
			if (old.lines[line - 1].is_sampled)
				assert_int_equal(line_moves_find(&moves, line), REALIGN_UNSURE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unedited_functions_are_left_alone),
		cmocka_unit_test(distinct_calls_are_all_found_after_insertions),
		cmocka_unit_test(distinct_calls_that_remain_are_never_misplaced),
		cmocka_unit_test(usual_code_is_mostly_recovered_and_seldom_misplaced),
		cmocka_unit_test(a_body_that_is_there_twice_is_declined),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
