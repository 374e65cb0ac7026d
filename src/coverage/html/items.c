#include "coverage/html/items.h"

#include "report/demangle.h"

static size_t valid_length(struct str text)
{
	size_t len = 0, step = 1;
	uint32_t code;

	while (len < text.len && (step = (uint8_t)text.data[len] < 0x80
	                                         ? 1
	                                         : str_decode_utf8(str_skip(text, len), &code)))
		len += step;
	return len;
}

void put_source_line(struct json_writer *json, struct str text)
{
	if (valid_length(text) == text.len) {
		json_string(json, NULL, text);
		return;
	}
	json_begin(json, NULL, '[');
	while (text.len) {
		const size_t len = valid_length(text);
		if (len)
			json_string(json, NULL, (struct str){ text.data, len });
		else
			json_number(json, NULL, (uint8_t)text.data[0]);
		text = str_skip(text, len ? len : 1);
	}
	json_end(json, ']');
}

void put_function_name(struct json_writer *json, const struct covered_function *function)
{
	AUTO(buffer_free) struct buffer name = { 0 };
	struct str file, symbol;

	demangle_split(function->shown_name, &file, &symbol);
	demangle(symbol, &name);
	json->out->failed |= name.failed;
	json_string(json, NULL, buffer_contents(&name));
}

void put_count(struct json_writer *json, const struct show_options *options, uint64_t count)
{
	page_count(json, options->has_binary_counts ? count != 0 : count);
}

static void put_position(struct json_writer *json, struct position at)
{
	json_number(json, NULL, at.line);
	json_number(json, NULL, at.column);
}

void put_range(struct json_writer *json, struct range range)
{
	put_position(json, range.start);
	put_position(json, range.end);
}

void put_line_run(struct json_writer *json, const struct show_options *options,
                  const struct line_run *run)
{
	json_number(json, NULL, run->first);
	json_number(json, NULL, run->last);
	put_count(json, options, run->count);
}

void put_segment(struct json_writer *json, const struct show_options *options,
                 const struct segment *segment)
{
	put_position(json, segment->at);
	if (segment->is_counted)
		put_count(json, options, segment->count);
	else
		json_null(json, NULL);
	json_number(json, NULL, segment->is_gap ? 2 : segment->is_entry);
}

void put_branch(struct json_writer *json, const struct show_options *options,
                const struct branch *branch, const struct position *use)
{
	json_begin(json, NULL, '[');
	put_range(json, use ? (struct range){ .start = *use } : branch->range);
	for (size_t outcome = 2; outcome-- > 0;) {
		if (branch->is_folded[outcome])
			json_null(json, NULL);
		else if (options->branches == BRANCHES_AS_PERCENT)
			page_count(json, branch->counts[outcome]);
		else
			put_count(json, options, branch->counts[outcome]);
	}
	json_end(json, ']');
}

static void put_condition(struct json_writer *json, const struct condition *condition)
{
	json_begin(json, NULL, '[');
	put_position(json, condition->start);
	json_bool(json, NULL, condition->is_folded);
	json_number(json, NULL, condition->pair[false]);
	json_number(json, NULL, condition->pair[true]);
	json_end(json, ']');
}

static void put_vector(struct json_writer *json, const struct decision *decision, size_t index)
{
	struct buffer *out = json_value(json, NULL);

	buffer_char(out, '"');
	for (size_t i = 0; i < decision->condition_count; i++)
		buffer_char(out, "FT-"[decision_vector(decision, index)[i]]);
	buffer_char(out, '"');
}

void put_decision(struct json_writer *json, const struct decision *decision,
                  const struct covered_function *function)
{
	json_begin(json, NULL, '[');
	put_range(json, decision->range);
	json_begin(json, NULL, '[');
	for (size_t i = 0; i < decision->condition_count; i++)
		put_condition(json, &decision->conditions[i]);
	json_end(json, ']');
	json_begin(json, NULL, '[');
	for (size_t i = 0; i < decision->vector_count; i++)
		put_vector(json, decision, i);
	json_end(json, ']');
	json_number(json, NULL, decision->false_count);
	if (function)
		put_function_name(json, function);
	json_end(json, ']');
}
