#include "coverage/write/json_items.h"

#include "coverage/write/fields.h"
#include "format/json.h"

void json_close_list(struct buffer *out)
{
	out->len -= out->len && out->data[out->len - 1] == ',';
	buffer_char(out, ']');
}

void json_text(struct buffer *out, struct str text)
{
	json_string(&(struct json_writer){ .out = out, .has_llvm_escapes = true }, NULL, text);
}

// Readers of this format take counts for signed numbers.
static uint64_t clamp(uint64_t count)
{
	return min_u64(count, INT64_MAX);
}

void json_count(struct buffer *out, uint64_t count)
{
	buffer_decimal(out, clamp(count));
}

void json_tallies(struct buffer *out, const struct tallies *tallies)
{
	static const struct {
		const char *key;
		enum metric metric;
		bool lists_missed;
	} members[] = {
		{ "branches", METRIC_BRANCHES, true },
		{ "functions", METRIC_FUNCTIONS, false },
		{ "instantiations", METRIC_INSTANTIATIONS, false },
		{ "lines", METRIC_LINES, false },
		{ "mcdc", METRIC_CONDITIONS, true },
		{ "regions", METRIC_REGIONS, true },
	};
	struct json_writer json = { .out = out, .is_compact = true };

	json_begin(&json, NULL, '{');
	for (size_t i = 0; i < ARRAY_LEN(members); i++) {
		const struct tally tally = tallies->of[members[i].metric];
		json_begin(&json, members[i].key, '{');
		json_number(&json, "count", tally.total);
		json_number(&json, "covered", tally.covered);
		if (members[i].lists_missed)
			json_number(&json, "notcovered", tally.total - tally.covered);
		buffer_printf(json_value(&json, "percent"), "%.17g", tally_percent(tally));
		json_end(&json, '}');
	}
	json_end(&json, '}');
}

static char *put_start(char *at, struct position start)
{
	*at++ = '[';
	return put_number(put_number(at, start.line, ','), start.column, ',');
}

static char *put_range(char *at, struct range range)
{
	return put_number(put_number(put_start(at, range.start), range.end.line, ','),
	                  range.end.column, ',');
}

static char *put_bool(char *at, bool value)
{
	return value ? put_text(at, "true,") : put_text(at, "false,");
}

void json_segment(struct buffer *out, const struct segment *segment)
{
	char *at = row_start(out);

	if (!at)
		return;
	at = put_number(put_start(at, segment->at), clamp(segment->count), ',');
	at = put_bool(put_bool(put_bool(at, segment->is_counted), segment->is_entry),
	              segment->is_gap);
	row_end(out, put_text(at - 1, "],"));
}

void json_region(struct buffer *out, const struct region *region, uint32_t part)
{
	char *at = row_start(out);

	if (!at)
		return;
	at = put_number(put_range(at, region->range), clamp(region->count), ',');
	at = put_number(put_number(at, part, ','), region->expanded_part, ',');
	row_end(out, put_text(put_number(at, region->kind, ']'), ","));
}

void json_branch(struct buffer *out, const struct branch *branch)
{
	char *at = row_start(out);

	if (!at)
		return;
	at = put_number(put_range(at, branch->range), clamp(branch->counts[true]), ',');
	at = put_number(put_number(at, clamp(branch->counts[false]), ','), branch->part, ',');
	at = put_number(put_text(at, "0,"), branch->is_condition ? REGION_CONDITION : REGION_BRANCH,
	                ']');
	row_end(out, put_text(at, ","));
}

void json_decision(struct buffer *out, const struct decision *decision)
{
	static const char *const values[] = { [CONDITION_FALSE] = "false,",
		                              [CONDITION_TRUE] = "true,",
		                              [CONDITION_NOT_EVALUATED] = "null," };
	char *at = row_start(out);

	if (!at)
		return;
	at = put_number(put_range(at, decision->range),
	                decision->vector_count - decision->false_count, ',');
	at = put_number(put_number(at, decision->false_count, ','), decision->part, ',');
	row_end(out, put_text(put_number(put_text(at, "0,"), REGION_DECISION, ','), "["));
	for (size_t i = 0; i < decision->condition_count; i++)
		buffer_text(out, values[decision->conditions[i].pair[false] != 0]);
	json_close_list(out);
	buffer_text(out, ",[");
	for (size_t vector = 0; vector < decision->vector_count; vector++) {
		buffer_text(out, "{\"conditions\":[");
		for (size_t i = 0; i < decision->condition_count; i++)
			buffer_text(out, values[decision_vector(decision, vector)[i]]);
		json_close_list(out);
		buffer_printf(out, ",\"executed\":true,\"result\":%s},",
		              vector < decision->false_count ? "false" : "true");
	}
	json_close_list(out);
	buffer_text(out, "],");
}
