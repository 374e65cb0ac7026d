#include "coverage/mapping/decode.h"

enum {
	EXPANSION_BIT = 4,
	KIND_SHIFT = 3,
	MIN_REGION_SIZE = 5,
};

#define GAP_BIT (UINT32_C(1) << 31)

// After a failure every number reads as zero, so the error need be checked only now and then.
struct decoder {
	struct cursor in;
	struct pgokit_error *err;
	struct mapping *out;
};

static void fail(struct decoder *decoder, struct pgokit_error *err)
{
	if (decoder->err)
		error_free(err);
	else
		decoder->err = err;
	decoder->in.next = decoder->in.end;
}

static void reject(struct decoder *decoder, const char *reason)
{
	fail(decoder, cursor_error(&decoder->in, "%s", reason));
}

static uint32_t read_long_number(struct decoder *decoder)
{
	struct cursor *in = &decoder->in;
	uint64_t value = 0;

	if (cursor_left(in) >= 2 && in->next[1] < 0x80) {
		in->next += 2;
		return (in->next[-2] & 0x7fU) | (uint32_t)in->next[-1] << 7;
	}
	struct pgokit_error *err = decoder->err ? NULL : cursor_leb(in, &value);
	if (err)
		fail(decoder, err);
	else if (value > UINT32_MAX)
		reject(decoder, "a number has more than 32 bits");
	return decoder->err ? 0 : (uint32_t)value;
}

static inline uint32_t read_number(struct decoder *decoder)
{
	if (decoder->in.next != decoder->in.end && *decoder->in.next < 0x80)
		return *decoder->in.next++;
	return read_long_number(decoder);
}

static inline uint32_t read_count(struct decoder *decoder, size_t min_item_size)
{
	const uint32_t count = read_number(decoder);
	struct pgokit_error *err = cursor_need_items(&decoder->in, count, min_item_size);

	if (err)
		fail(decoder, err);
	return decoder->err ? 0 : count;
}

static uint32_t check_operand(struct decoder *decoder, uint32_t operand)
{
	const enum operand_tag tag = operand % OPERAND_TAGS;

	if (tag >= OPERAND_SUBTRACT && operand / OPERAND_TAGS >= decoder->out->expressions.len)
		reject(decoder, "a count refers to an expression that is missing");
	decoder->out->uses_counters |= tag == OPERAND_COUNTER;
	return tag == OPERAND_ZERO ? 0 : operand;
}

static void read_operands(struct decoder *decoder, uint32_t operands[2])
{
	for (size_t i = 0; i < 2; i++)
		operands[i] = check_operand(decoder, read_number(decoder));
}

static void read_files(struct decoder *decoder, const struct file_list *files)
{
	struct mapping *out = decoder->out;
	const uint32_t count = read_count(decoder, 1);

	out->parts.len = 0;
	if (!VECTOR_RESERVE(&out->parts, count))
		fail(decoder, error_no_memory());
	while (!decoder->err && out->parts.len < count) {
		const uint32_t file = read_number(decoder);
		if (file >= files->len)
			reject(decoder, "a function is in a file that is not listed");
		out->parts.items[out->parts.len++] =
			(struct mapped_part){ .file = file, .parent = NO_PART };
	}
}

static void read_expressions(struct decoder *decoder)
{
	struct mapping *out = decoder->out;
	const uint32_t count = read_count(decoder, 2);

	if (!VECTOR_RESERVE(&out->expressions, count)) {
		fail(decoder, error_no_memory());
		return;
	}
	out->expressions.len = count;
	FOR_EACH(expression, &out->expressions)
		read_operands(decoder, expression->operands);
}

// Conditions are stored plus one, so that zero can end the decision.
static uint16_t read_condition(struct decoder *decoder)
{
	const uint32_t stored = read_number(decoder);

	if (stored > INT16_MAX)
		reject(decoder, "the number of a condition is too large");
	return stored ? (uint16_t)(stored - 1) : NO_CONDITION;
}

static void read_expansion(struct decoder *decoder, uint32_t target, struct mapped_region *out)
{
	out->kind = REGION_EXPANSION;
	out->expanded_part = target;
	if (target >= decoder->out->parts.len)
		reject(decoder, "an expansion refers to a macro that is missing");
	else if (decoder->out->parts.items[target].parent != NO_PART)
		reject(decoder, "two expansions refer to one use of a macro, as in a cycle");
	else
		decoder->out->parts.items[target].parent = out->part;
}

static void read_decision(struct decoder *decoder, struct mapped_region *out)
{
	out->bitmap_position = read_number(decoder);
	const uint32_t count = read_number(decoder);
	out->condition_count = (uint16_t)count;
	if (!count || count > MAPPING_MAX_CONDITIONS)
		fail(decoder,
		     cursor_error(&decoder->in,
		                  "a decision has %u conditions, and the limits are 1 and %d",
		                  count, MAPPING_MAX_CONDITIONS));
}

static void read_kind(struct decoder *decoder, struct mapped_region *out)
{
	const uint32_t word = read_number(decoder);

	if (word % OPERAND_TAGS != OPERAND_ZERO) {
		out->operands[0] = check_operand(decoder, word);
		return;
	}
	if (word & EXPANSION_BIT) {
		read_expansion(decoder, word >> KIND_SHIFT, out);
		return;
	}
	switch (out->kind = word >> KIND_SHIFT) {
	case REGION_CODE:
	case REGION_SKIPPED:
		break;
	case REGION_BRANCH:
		read_operands(decoder, out->operands);
		break;
	case REGION_CONDITION:
		read_operands(decoder, out->operands);
		out->id = read_condition(decoder);
		out->next_if[true] = read_condition(decoder);
		out->next_if[false] = read_condition(decoder);
		break;
	case REGION_DECISION:
		read_decision(decoder, out);
		break;
	default:
		reject(decoder, "a region is of an unknown kind");
	}
}

// `*line` is the line on which the part's previous region starts.
static void read_range(struct decoder *decoder, uint32_t *line, struct mapped_region *out)
{
	const uint64_t start_line = (uint64_t)*line + read_number(decoder);
	uint32_t start_column = read_number(decoder);
	const uint64_t end_line = start_line + read_number(decoder);
	uint32_t end_column = read_number(decoder);

	if (end_column & GAP_BIT && out->kind == REGION_CODE)
		out->kind = REGION_GAP;
	end_column &= ~GAP_BIT;
	if (!start_column && !end_column) {
		start_column = 1;
		end_column = END_OF_LINE;
	}
	*line = (uint32_t)start_line;
	out->range = (struct range){ { *line, start_column }, { (uint32_t)end_line, end_column } };
	if (!start_line || end_line > MAPPING_MAX_LINE)
		fail(decoder, cursor_error(&decoder->in, "a region is outside lines 1 to %d",
		                           MAPPING_MAX_LINE));
	else if (start_line == end_line && start_column > end_column)
		reject(decoder, "a region ends before it starts");
}

static void read_regions(struct decoder *decoder, uint32_t part)
{
	struct mapping *out = decoder->out;
	const size_t end = out->regions.len + read_count(decoder, MIN_REGION_SIZE);
	uint32_t line = 0;

	if (!VECTOR_RESERVE(&out->regions, end))
		fail(decoder, error_no_memory());
	out->parts.items[part].first = (uint32_t)out->regions.len;
	out->parts.items[part].end = (uint32_t)end;
	while (!decoder->err && out->regions.len < end) {
		struct mapped_region *region = &out->regions.items[out->regions.len++];
		*region = (struct mapped_region){ .part = part };
		read_kind(decoder, region);
		read_range(decoder, &line, region);
	}
}

// A breadth-first search from the parts that nothing expands to. No part has two parents, so one
// that the search does not reach is in a cycle or below one.
static struct pgokit_error *order_parts(const struct cursor *start, struct mapping *mapping)
{
	size_t next = 0, len = 0;

	if (!VECTOR_RESERVE(&mapping->top_down, mapping->parts.len))
		return error_no_memory();
	uint32_t *order = mapping->top_down.items;
	for (uint32_t part = 0; part < mapping->parts.len; part++)
		if (mapping->parts.items[part].parent == NO_PART)
			order[len++] = part;
	for (unsigned depth = 0; next < len && len < mapping->parts.len; depth++) {
		if (depth == MAPPING_MAX_MACRO_DEPTH)
			return cursor_error(start, "macros are nested more than %d deep",
			                    MAPPING_MAX_MACRO_DEPTH);
		for (const size_t level_end = len; next < level_end; next++) {
			const struct mapped_part *part = &mapping->parts.items[order[next]];
			for (uint32_t i = part->first; i < part->end; i++)
				if (mapping->regions.items[i].kind == REGION_EXPANSION)
					order[len++] = mapping->regions.items[i].expanded_part;
		}
	}
	mapping->top_down.len = len;
	return len < mapping->parts.len ? cursor_error(start, "macro expansions form a cycle")
	                                : NULL;
}

// Going from the bottom up settles a first region that is itself an expansion before it is used.
static void count_expansions(struct mapping *mapping)
{
	for (size_t next = mapping->parts.len > 1 ? mapping->top_down.len : 0; next--;) {
		const struct mapped_part *part =
			&mapping->parts.items[mapping->top_down.items[next]];
		for (uint32_t i = part->first; i < part->end; i++) {
			struct mapped_region *region = &mapping->regions.items[i];
			if (region->kind != REGION_EXPANSION)
				continue;
			const struct mapped_part *target =
				&mapping->parts.items[region->expanded_part];
			if (target->first < target->end)
				region->operands[0] =
					mapping->regions.items[target->first].operands[0];
		}
	}
}

struct pgokit_error *mapping_decode_files(const struct mapping_record *record, struct mapping *out,
                                          struct str *rest)
{
	struct decoder decoder = { .in = mapping_record_cursor(record), .out = out };

	read_files(&decoder, record->files);
	*rest = (struct str){ (const char *)decoder.in.next, cursor_left(&decoder.in) };
	return decoder.err;
}

struct pgokit_error *mapping_decode(const struct mapping_record *record, struct mapping *out)
{
	const struct cursor start = mapping_record_cursor(record);
	struct decoder decoder = { .in = start, .out = out };

	out->regions.len = 0;
	out->uses_counters = false;
	read_files(&decoder, record->files);
	read_expressions(&decoder);
	for (uint32_t part = 0; !decoder.err && part < out->parts.len; part++)
		read_regions(&decoder, part);
	if (decoder.err || (decoder.err = order_parts(&start, out)))
		return decoder.err;
	count_expansions(out);
	return NULL;
}

void mapping_free(struct mapping *mapping)
{
	free(mapping->parts.items);
	free(mapping->expressions.items);
	free(mapping->regions.items);
	free(mapping->top_down.items);
}
