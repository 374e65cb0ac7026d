#include "coverage/write/annotations.h"

#include "coverage/write/fields.h"
#include "coverage/write/terminal.h"

// The digits are cut, not rounded.
struct short_count shorten_count(uint64_t count)
{
	struct short_count out = { .len = 0 };
	char digits[24];
	const size_t len = (size_t)(put_number(digits, count, '\0') - digits) - 1,
		     whole = (len - 1) % 3 + 1;

	for (size_t i = 0; i < min_u64(len, 3); i++) {
		if (i == whole)
			out.text[out.len++] = '.';
		out.text[out.len++] = digits[i];
	}
	if (len > 3)
		out.text[out.len++] = "kMGTPE"[(len - 4) / 3];
	return out;
}

void write_nesting(unsigned depth, struct buffer *out)
{
	while (depth--)
		buffer_text(out, "  |");
}

static bool has_own_count(const struct line_coverage *line, const struct segment *segment)
{
	return segment->is_entry && segment->count != line->count;
}

void write_region_counts(const struct line_coverage *line, unsigned depth, size_t indent,
                         struct buffer *out)
{
	bool has_any = false;
	uint64_t column = 1;

	for (size_t i = 0; i + 1 < line->segment_count; i++)
		has_any |= has_own_count(line, &line->segments[i]) && line->segments[i].is_counted;
	if (!has_any)
		return;
	write_nesting(depth, out);
	buffer_fill(out, ' ', indent);
	for (size_t i = 0; i + 1 < line->segment_count; i++) {
		const struct segment *segment = &line->segments[i];
		if (!has_own_count(line, segment))
			continue;
		const struct short_count count = shorten_count(segment->count);
		buffer_fill(out, ' ', segment->at.column - min_u64(column, segment->at.column));
		buffer_printf(out, "^%s", count.text);
		column = segment->at.column + 1 + count.len;
	}
	buffer_char(out, '\n');
}

static void write_outcome(const struct show_options *options, const struct branch *branch,
                          bool outcome, struct buffer *out)
{
	const uint64_t count = branch->counts[outcome];
	const double total = (double)saturating_add(branch->counts[false], branch->counts[true]);

	if (branch->is_folded[outcome]) {
		buffer_text(out, "Folded");
		return;
	}
	buffer_text(out, outcome ? "True" : "False");
	if (options->branches == BRANCHES_AS_COUNTS)
		buffer_printf(out, ": %s",
		              shorten_count(options->has_binary_counts ? count != 0 : count).text);
	else
		buffer_printf(out, ": %.2f%%", count ? 100 * (double)count / total : 0);
}

void write_branch(const struct show_options *options, const struct branch *branch, unsigned depth,
                  struct buffer *out)
{
	write_nesting(depth, out);
	buffer_printf(out, "  Branch (%u:%u): [", branch->range.start.line,
	              branch->range.start.column);
	if (branch_is_constant(branch)) {
		buffer_text(out, "Folded - Ignored");
	} else {
		write_outcome(options, branch, true, out);
		buffer_text(out, ", ");
		write_outcome(options, branch, false, out);
	}
	buffer_text(out, "]\n");
}

// Ends a line of a decision, and starts the next.
static struct buffer *next_line(unsigned depth, struct buffer *out)
{
	buffer_char(out, '\n');
	write_nesting(depth, out);
	return out;
}

static void write_vectors(const struct decision *decision, unsigned depth, struct buffer *out)
{
	buffer_text(next_line(depth, out), "     ");
	for (uint32_t i = 0; decision->vector_count && i < decision->condition_count; i++)
		buffer_printf(out, "%sC%u", i ? ", " : "", i + 1);
	buffer_text(out, decision->vector_count ? "    Result" : "None.");
	for (uint32_t vector = 0; vector < decision->vector_count; vector++) {
		buffer_printf(next_line(depth, out), "  %u { ", vector + 1);
		for (uint32_t i = 0; i < decision->condition_count; i++)
			buffer_printf(out, "%s%c", i ? ",  " : "",
			              decision->conditions[i].is_folded
			                      ? 'C'
			                      : "FT-"[decision_vector(decision, vector)[i]]);
		buffer_printf(out, "  = %c      }", vector < decision->false_count ? 'F' : 'T');
	}
}

static void write_pairs(const struct decision *decision, unsigned depth, struct buffer *out)
{
	for (uint32_t i = 0; i < decision->condition_count; i++) {
		const struct condition *condition = &decision->conditions[i];
		buffer_printf(next_line(depth, out), "  C%u-Pair: ", i + 1);
		if (condition->is_folded || !condition->pair[false])
			buffer_text(out, condition->is_folded ? "constant folded" : "not covered");
		else
			buffer_printf(out, "covered: (%u,%u)", condition->pair[false],
			              condition->pair[true]);
	}
}

void write_decision(const struct show_options *options, const struct decision *decision,
                    unsigned depth, struct buffer *out)
{
	const struct range range = decision->range;
	const float percent =
		(float)tally_percent(decision_tally(decision)); // It rounds as llvm-cov's does.
	const char *color = options->has_colors && percent < 100 ? COLOR_ON_RED : NULL;

	write_nesting(depth, out);
	buffer_printf(out, "---> MC/DC Decision Region (%u:%u) to (%u:%u)", range.start.line,
	              range.start.column, range.end.line, range.end.column);
	buffer_printf(next_line(depth, next_line(depth, out)), "  Number of Conditions: %u",
	              decision->condition_count);
	for (uint32_t i = 0; i < decision->condition_count; i++)
		buffer_printf(next_line(depth, out), "     Condition C%u --> (%u:%u)", i + 1,
		              decision->conditions[i].start.line,
		              decision->conditions[i].start.column);
	buffer_text(next_line(depth, next_line(depth, out)), "  Executed MC/DC Test Vectors:");
	write_vectors(decision, depth, next_line(depth, out));
	write_pairs(decision, depth, next_line(depth, out));
	buffer_text(next_line(depth, out), "  MC/DC Coverage for Decision: ");
	color_start(out, color);
	buffer_printf(out, "%.2f%%", (double)percent);
	color_end(out, color);
	buffer_char(next_line(depth, out), '\n');
}
