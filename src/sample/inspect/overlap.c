// Compares two sample profiles with the two measures of `llvm-profdata overlap`.
//
// Overlap compares absolute counts: it is the sum of the smaller count of each line, divided by the
// sum of the larger. Similarity compares shares: that of each line in its function, and that of
// each function in its profile. For example, if every count of the test profile is twice that of
// the base profile, the overlap is 50% and the similarity is 100%.
#include "sample/inspect/overlap.h"

#include <inttypes.h>
#include <math.h>

#include "format/summary.h"
#include "sample/order.h"

// A sum of shares that is this close to 0 or 1 is off only by rounding.
#define ROUNDING_ERROR 0.000005

enum side {
	BASE,
	TEST,
	SIDES,
};

// Statistics over the lines of a function and its inlinees.
struct line_stats {
	uint64_t samples, max, hot_lines;
};

// The result of comparing one function, or the whole program.
struct samples {
	uint64_t total[SIDES];
	uint64_t unique[SIDES];  // samples at locations that the other profile lacks
	uint64_t common, either; // the sums of the smaller and the larger count of each line
	double similarity;
};

// How many functions or lines have some property in each profile, and how many have it in both.
struct membership {
	uint64_t on[SIDES], both;
};

struct row {
	const struct sample_function *function;
	struct samples samples;
};

struct comparison {
	const struct sample_overlap_input *inputs[SIDES];
	const struct sample_overlap_options *options;
	struct samples program;
	struct membership functions, hot_functions, hot_lines;
	VECTOR(struct row) rows;
	struct buffer label;
};

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static void increase(uint64_t *sum, uint64_t count)
{
	*sum = saturating_add(*sum, count);
}

static void add_line_stats(struct line_stats *line_stats, const struct sample_function *function,
                           uint64_t hot_count)
{
	FOR_EACH(line, &function->lines) {
		increase(&line_stats->samples, line->count);
		line_stats->max = max_u64(line_stats->max, line->count);
		line_stats->hot_lines += line->count >= hot_count;
	}
	FOR_EACH(inlinee, &function->inlinees)
		add_line_stats(line_stats, inlinee->function, hot_count);
}

static struct line_stats measure(const struct comparison *c, enum side side,
                                 const struct sample_function *function)
{
	struct line_stats line_stats = { 0 };

	add_line_stats(&line_stats, function, c->inputs[side]->hot_count);
	return line_stats;
}

static void count_membership(struct membership *membership, bool in_base, bool in_test,
                             uint64_t times)
{
	membership->on[BASE] += in_base ? times : 0;
	membership->on[TEST] += in_test ? times : 0;
	membership->both += in_base && in_test ? times : 0;
}

static bool is_hot(const struct comparison *c, enum side side, uint64_t count)
{
	return count >= c->inputs[side]->hot_count;
}

// Records the two counts at one location, and returns the difference between their shares of the
// function's samples. `lines` is how many lines the location adds to the hot-line statistics.
static double add_counts(struct comparison *c, struct samples *s, uint64_t base, uint64_t test,
                         uint64_t lines)
{
	increase(&s->common, min_u64(base, test));
	increase(&s->either, max_u64(base, test));
	count_membership(&c->hot_lines, is_hot(c, BASE, base), is_hot(c, TEST, test), lines);
	return fabs(ratio(base, s->total[BASE]) - ratio(test, s->total[TEST]));
}

static double add_unique(struct comparison *c, struct samples *s, enum side side, uint64_t count,
                         uint64_t lines)
{
	increase(&s->unique[side], count);
	return add_counts(c, s, side == BASE ? count : 0, side == TEST ? count : 0, lines);
}

static double add_unique_function(struct comparison *c, struct samples *s, enum side side,
                                  const struct sample_function *function)
{
	struct line_stats line_stats = measure(c, side, function);

	return add_unique(c, s, side, line_stats.samples, line_stats.hot_lines);
}

// Returns the sum of the differences in share over all lines (the L1 distance), from 0 to 2.
static double compare_bodies(struct comparison *c, struct samples *s,
                             const struct sample_function *base, const struct sample_function *test)
{
	double distance = 0;

	FOR_EACH(line, &base->lines) {
		const struct sample_line *match = sample_find_line(&test->lines, line->location);
		distance += match ? add_counts(c, s, line->count, match->count, 1)
		                  : add_unique(c, s, BASE, line->count, 1);
	}
	FOR_EACH(line, &test->lines)
		if (!sample_find_line(&base->lines, line->location))
			distance += add_unique(c, s, TEST, line->count, 1);
	FOR_EACH(call, &base->inlinees) {
		const struct sample_function *match =
			sample_find_inlinee(test, call->location, call->function->name->hash);
		distance += match ? compare_bodies(c, s, call->function, match)
		                  : add_unique_function(c, s, BASE, call->function);
	}
	FOR_EACH(call, &test->inlinees)
		if (!sample_find_inlinee(base, call->location, call->function->name->hash))
			distance += add_unique_function(c, s, TEST, call->function);
	return distance;
}

static double weight(const struct comparison *c, const struct samples *s, enum side side)
{
	return ratio(s->total[side], c->program.total[side]);
}

static void add_to_program(struct comparison *c, const struct samples *s)
{
	increase(&c->program.unique[BASE], s->unique[BASE]);
	increase(&c->program.unique[TEST], s->unique[TEST]);
	increase(&c->program.common, s->common);
	increase(&c->program.either, s->either);
	c->program.similarity += s->similarity * (weight(c, s, BASE) + weight(c, s, TEST)) / 2;
}

static bool has_wanted_name(struct comparison *c, const struct sample_function *function)
{
	const char *wanted = c->options->function;

	if (!wanted || !*wanted)
		return false;
	if (sample_name_is_hash(function->name) &&
	    function->name->hash == name_hash(str_from(wanted)))
		return true;
	c->label.len = 0;
	sample_print_context(&c->label, function);
	return str_contains(buffer_contents(&c->label), wanted);
}

// `base` or `test` is NULL if only the other profile has the function. Returns false when memory
// runs out.
static bool compare_functions(struct comparison *c, const struct sample_function *base,
                              const struct sample_function *test)
{
	struct line_stats in_base = base ? measure(c, BASE, base) : (struct line_stats){ 0 };
	struct line_stats in_test = test ? measure(c, TEST, test) : (struct line_stats){ 0 };
	struct samples s = { .total = { in_base.samples, in_test.samples } };
	bool is_listed = test && in_test.max >= c->options->value_cutoff;

	count_membership(&c->functions, base, test, 1);
	count_membership(&c->hot_functions, base && is_hot(c, BASE, in_base.max),
	                 test && is_hot(c, TEST, in_test.max), 1);
	if (base && test) {
		double body_similarity = 1 - compare_bodies(c, &s, base, test) / 2;
		if (body_similarity >= ROUNDING_ERROR)
			s.similarity = body_similarity *
			               (1 - fabs(weight(c, &s, BASE) - weight(c, &s, TEST)));
		is_listed |= s.similarity < (double)c->options->similarity_cutoff /
		                                    (double)SUMMARY_SCALE ||
		             has_wanted_name(c, base) || has_wanted_name(c, test);
	} else if (base) {
		add_unique(c, &s, BASE, in_base.samples, in_base.hot_lines);
	} else {
		add_unique(c, &s, TEST, in_test.samples, in_test.hot_lines);
	}
	add_to_program(c, &s);
	return !is_listed || VECTOR_PUSH(&c->rows, (struct row){ test, s });
}

static const struct sample_function *find_match(const struct comparison *c, enum side side,
                                                const struct sample_function *function)
{
	return sample_find_function(c->inputs[side]->profile, function->name->hash,
	                            function->callers);
}

static bool compare_profiles(struct comparison *c)
{
	FOR_EACH(function, &c->inputs[TEST]->profile->functions)
		if (!compare_functions(c, find_match(c, BASE, *function), *function))
			return false;
	FOR_EACH(function, &c->inputs[BASE]->profile->functions)
		if (!find_match(c, TEST, *function) && !compare_functions(c, *function, NULL))
			return false;
	if (fabs(c->program.similarity - 1) < ROUNDING_ERROR)
		c->program.similarity = 1;
	return !c->label.failed;
}

static void print_membership(const struct membership *membership, const char *title,
                             const char *things, struct buffer *out)
{
	uint64_t either = membership->on[BASE] + membership->on[TEST] - membership->both;

	buffer_printf(out, "  %s overlap: %.3f%%\n", title, ratio(membership->both, either) * 100);
	buffer_printf(out, "    overlap %s: %" PRIu64 "\n", things, membership->both);
	buffer_printf(out, "    %s unique in base profile: %" PRIu64 "\n", things,
	              membership->on[BASE] - membership->both);
	buffer_printf(out, "    %s unique in test profile: %" PRIu64 "\n", things,
	              membership->on[TEST] - membership->both);
}

static void print_program(const struct comparison *c, struct buffer *out)
{
	static const char *const sides[SIDES] = { "base", "test" };
	const struct samples *s = &c->program;

	buffer_printf(out,
	              "Profile overlap information for base_profile: %s and test_profile: %s\n"
	              "Program level:\n"
	              "  Whole program profile similarity: %.3f%%\n"
	              "  Whole program sample overlap: %.3f%%\n",
	              c->inputs[BASE]->path, c->inputs[TEST]->path, s->similarity * 100,
	              ratio(s->common, s->either) * 100);
	for (enum side side = BASE; side < SIDES; side++)
		buffer_printf(out, "    percentage of samples unique in %s profile: %.3f%%\n",
		              sides[side], ratio(s->unique[side], s->total[side]) * 100);
	for (enum side side = BASE; side < SIDES; side++)
		buffer_printf(out, "    total samples in %s profile: %" PRIu64 "\n", sides[side],
		              s->total[side]);
	print_membership(&c->functions, "Function", "functions", out);
	print_membership(&c->hot_functions, "Hot-function", "hot functions", out);
	print_membership(&c->hot_lines, "Hot-block", "hot blocks", out);
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	for (enum side side = BASE; side < SIDES; side++)
		if (x->samples.total[side] != y->samples.total[side])
			return COMPARE(y->samples.total[side], x->samples.total[side]);
	return sample_context_compare(x->function, y->function);
}

// Pads the current line to `column`, with at least one space.
static void pad_to(struct buffer *out, size_t line_start, size_t column)
{
	size_t width = out->len - line_start;

	buffer_fill(out, ' ', width < column ? column - width : 1);
}

static void print_table(struct comparison *c, struct buffer *out)
{
	static const size_t share_ends[] = { 15, 30, 43, 53, 67, 81 };
	static const size_t total_ends[SIDES] = { 96, 111 };

	if (!c->rows.len)
		return;
	mem_sort(c->rows.items, c->rows.len, sizeof(*c->rows.items), compare_rows);
	buffer_text(out, "Function-level details:\n"
	                 "Base weight    Test weight    Similarity   Overlap   Base unique   "
	                 "Test unique   Base samples   Test samples   Function name\n");
	FOR_EACH(row, &c->rows) {
		const struct samples *s = &row->samples;
		const double shares[ARRAY_LEN(share_ends)] = {
			weight(c, s, BASE),
			weight(c, s, TEST),
			s->similarity,
			ratio(s->common, s->either),
			ratio(s->unique[BASE], s->total[BASE]),
			ratio(s->unique[TEST], s->total[TEST]),
		};
		size_t start = out->len;
		for (size_t i = 0; i < ARRAY_LEN(shares); i++) {
			buffer_printf(out, "%.2f%%", shares[i] * 100);
			pad_to(out, start, share_ends[i]);
		}
		for (enum side side = BASE; side < SIDES; side++) {
			buffer_decimal(out, s->total[side]);
			pad_to(out, start, total_ends[side]);
		}
		sample_print_context(out, row->function);
		buffer_char(out, '\n');
	}
}

static struct pgokit_error *check_kind(const struct sample_overlap_input *a,
                                       const struct sample_overlap_input *b, enum sample_flag flag,
                                       const char *kind, const char *feature)
{
	if (!((a->profile->flags ^ b->profile->flags) & flag))
		return NULL;
	bool in_a = a->profile->flags & flag;
	return error_new(
		ERROR_USAGE,
		"cannot compare %s profile with non-%s profile: %s has %s, and %s has none", kind,
		kind, (in_a ? a : b)->path, feature, (in_a ? b : a)->path);
}

static void comparison_free(struct comparison *c)
{
	free(c->rows.items);
	buffer_free(&c->label);
}

struct pgokit_error *sample_overlap(const struct sample_overlap_input *base,
                                    const struct sample_overlap_input *test,
                                    const struct sample_overlap_options *options,
                                    struct buffer *out)
{
	AUTO(comparison_free) struct comparison c = { .inputs = { base, test },
		                                      .options = options };
	struct pgokit_error *err;

	if ((err = check_kind(base, test, SAMPLE_PROBES, "probe-based", "pseudo-probes")) ||
	    (err = check_kind(base, test, SAMPLE_CONTEXTS, "CS", "calling contexts")))
		return err;
	for (enum side side = BASE; side < SIDES; side++) {
		FOR_EACH(function, &c.inputs[side]->profile->functions)
			increase(&c.program.total[side], measure(&c, side, *function).samples);
		if (!c.program.total[side])
			buffer_printf(out, "Sum of sample counts for profile %s is 0.\n",
			              c.inputs[side]->path);
	}
	if (c.program.total[BASE] && c.program.total[TEST]) {
		if (!compare_profiles(&c))
			return error_no_memory();
		print_program(&c, out);
		print_table(&c, out);
	}
	return buffer_error(out);
}
