#include <inttypes.h>
#include <strings.h>

#include "base/io/lines.h"
#include "instr/text.h"

struct reader {
	struct lines lines;
	struct str line; // the next one to use; empty at the end
	struct instr_profile *out;
	bool is_front_end;
	VECTOR(struct value_site) sites[VALUE_KIND_COUNT];
};

static const struct directive {
	const char *text;
	uint64_t set, clear;
} directives[] = {
	{ ":fe", 0, 0 },
	{ ":ir", INSTR_IR, 0 },
	{ ":csir", INSTR_IR | INSTR_CONTEXT_SENSITIVE, 0 },
	{ ":entry_first", INSTR_ENTRY_FIRST, 0 },
	{ ":not_entry_first", 0, INSTR_ENTRY_FIRST },
	{ ":instrument_loop_entries", INSTR_LOOP_ENTRIES, 0 },
	{ ":single_byte_coverage", INSTR_BYTE_COVERAGE, 0 },
	{ ":temporal_prof_traces", INSTR_TEMPORAL, 0 },
};

static void reader_free(struct reader *reader)
{
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		free(reader->sites[kind].items);
}

static void advance(struct reader *reader)
{
	struct str line;

	reader->line = lines_next(&reader->lines, &line) ? str_trim(line) : str_from("");
}

static struct pgokit_error *expected(const struct reader *reader, const char *what)
{
	struct str found = reader->line.len ? reader->line : str_from("the end of the file");

	return lines_error(&reader->lines, "Expected %s, found %.*s", what, STR_ARGS(found));
}

static struct pgokit_error *read_number(struct reader *reader, unsigned base, uint64_t max,
                                        const char *what, uint64_t *out)
{
	if (!str_to_u64(reader->line, base, out) || *out > max)
		return expected(reader, what);
	advance(reader);
	return NULL;
}

// Reads the number of items in a list. Each item takes a line, so a number above the bytes left is
// refused, which stops a short file from causing a huge allocation.
static struct pgokit_error *read_length(struct reader *reader, unsigned base, const char *what,
                                        uint32_t *out)
{
	uint64_t len;

	*out = 0;
	if (!str_to_u64(reader->line, base, &len) || len > UINT32_MAX)
		return expected(reader, what);
	if (len > reader->lines.rest.len)
		return lines_error(&reader->lines,
		                   "%s is %" PRIu64 ", but only %zu bytes of the file are left",
		                   what, len, reader->lines.rest.len);
	*out = (uint32_t)len;
	advance(reader);
	return NULL;
}

static struct pgokit_error *read_trace(struct reader *reader)
{
	struct instr_trace trace = { 0 };
	struct pgokit_error *err;
	size_t max_names = 1;

	if ((err = read_number(reader, 0, UINT64_MAX, "the weight of a trace", &trace.weight)))
		return err;
	if (!reader->line.len)
		return expected(reader, "the functions of a trace");
	for (size_t i = 0; i < reader->line.len; i++)
		max_names += reader->line.data[i] == ',';
	if (!(trace.name_hashes = arena_array(&reader->out->arena, max_names, sizeof(uint64_t))))
		return error_no_memory();
	for (struct str rest = reader->line, name; rest.len;) {
		str_split(rest, ',', &name, &rest);
		if (str_trim(name).len)
			trace.name_hashes[trace.len++] = name_hash(str_trim(name));
	}
	advance(reader);
	return VECTOR_PUSH(&reader->out->traces, trace) ? NULL : error_no_memory();
}

static struct pgokit_error *read_traces(struct reader *reader)
{
	struct pgokit_error *err;
	uint32_t count;
	uint64_t seen;

	if ((err = read_length(reader, 0, "the number of traces", &count)) ||
	    (err = read_number(reader, 0, UINT64_MAX - reader->out->traces_seen,
	                       "the size of the trace stream", &seen)))
		return err;
	reader->out->traces_seen += seen;
	for (; count && !err; count--)
		err = read_trace(reader);
	return err;
}

static const struct directive *find_directive(struct str line)
{
	for (size_t i = 0; i < ARRAY_LEN(directives); i++)
		if (strlen(directives[i].text) == line.len &&
		    strncasecmp(directives[i].text, line.data, line.len) == 0)
			return &directives[i];
	return NULL;
}

static struct pgokit_error *read_directive(struct reader *reader)
{
	const struct directive *directive = find_directive(reader->line);
	struct instr_origin *origin = &reader->out->origin;

	if (!directive)
		return expected(reader, "a header line such as :ir or :fe");
	uint64_t flags = (origin->flags | directive->set) & ~directive->clear;
	reader->is_front_end |= !directive->set && !directive->clear;
	if (reader->is_front_end && (flags & INSTR_IR))
		return lines_error(&reader->lines, "a profile cannot be both :fe and :ir");
	// Header lines may be repeated after a record, so that files of one kind can be joined with
	// `cat`. They must not change the flags.
	if (reader->out->records.len && flags != origin->flags)
		return lines_error(&reader->lines, "%.*s must come before the first function",
		                   STR_ARGS(reader->line));
	origin->flags = flags;
	origin->declares_level = reader->is_front_end || (flags & INSTR_IR);
	advance(reader);
	return directive->set == INSTR_TEMPORAL ? read_traces(reader) : NULL;
}

static struct pgokit_error *read_value(struct reader *reader, enum value_kind kind,
                                       struct site_value *out)
{
	const char *form = kind == VALUE_MEMOP_SIZE ? "'SIZE:COUNT'" : "'NAME:COUNT'";
	struct str value, count;

	if (!str_split_last(reader->line, ':', &value, &count) ||
	    !str_to_u64(str_trim(count), 10, &out->count) || !(value = str_trim(value)).len)
		return expected(reader, form);
	if (kind == VALUE_MEMOP_SIZE) {
		if (!str_to_u64(value, 10, &out->value))
			return expected(reader, form);
	} else if (str_equal(value, str_from(INSTR_EXTERNAL_SYMBOL))) {
		out->value = 0;
	} else {
		const struct name *name = name_pool_intern(reader->out->names, value);
		if (!name ||
		    (kind == VALUE_VTABLE && !VECTOR_PUSH(&reader->out->vtable_names, name)))
			return error_no_memory();
		out->value = name->hash;
	}
	advance(reader);
	return NULL;
}

static struct pgokit_error *read_value_kind(struct reader *reader)
{
	struct pgokit_error *err;
	uint32_t sites, len;
	uint64_t kind;

	if (str_to_u64(reader->line, 10, &kind) && kind < VALUE_KIND_COUNT &&
	    reader->sites[kind].len)
		return lines_error(&reader->lines, "value kind %" PRIu64 " is listed twice", kind);
	if ((err = read_number(reader, 10, VALUE_KIND_COUNT - 1, "a value kind from 0 to 2",
	                       &kind)) ||
	    (err = read_length(reader, 10, "the number of value sites", &sites)))
		return err;
	for (; sites; sites--) {
		if ((err = read_length(reader, 10, "the number of values", &len)))
			return err;
		if (len > INSTR_MAX_LISTED_VALUES)
			return lines_error(&reader->lines,
			                   "a value site has %" PRIu32 " values; the limit is %d",
			                   len, INSTR_MAX_LISTED_VALUES);
		struct value_site site = {
			arena_array(&reader->out->arena, len, sizeof(*site.items)), len
		};
		if (!site.items || !VECTOR_PUSH(&reader->sites[kind], site))
			return error_no_memory();
		FOR_EACH(value, &site)
			if ((err = read_value(reader, (enum value_kind)kind, value)))
				return err;
	}
	return NULL;
}

static struct pgokit_error *read_value_data(struct reader *reader, struct instr_record *record)
{
	struct pgokit_error *err;
	uint64_t kinds;

	// Anything but a number is the next function's name.
	if (!str_to_u64(reader->line, 10, &kinds))
		return NULL;
	if (kinds < 1 || kinds > VALUE_KIND_COUNT)
		return expected(reader, "a function name, or a number of value kinds from 1 to 3");
	for (advance(reader); kinds; kinds--)
		if ((err = read_value_kind(reader)))
			return err;
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		record->shape.sites[kind] = (uint32_t)reader->sites[kind].len;
	struct value_site *next = record->sites = arena_array(
		&reader->out->arena, instr_shape_site_count(&record->shape), sizeof(*next));
	if (!next)
		return error_no_memory();
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		FOR_EACH(site, &reader->sites[kind])
			*next++ = *site;
		reader->sites[kind].len = 0;
	}
	return NULL;
}

static struct pgokit_error *read_bitmap(struct reader *reader, struct instr_record *record)
{
	struct pgokit_error *err;
	uint64_t byte;

	// "$N" introduces a bitmap of N bytes. Swift's mangled names start with "$" too, so check
	// that a number follows.
	if (!str_starts_with(reader->line, "$") ||
	    !str_to_u64(str_trim(str_skip(reader->line, 1)), 0, &byte))
		return NULL;
	reader->line = str_trim(str_skip(reader->line, 1));
	if ((err = read_length(reader, 0, "the number of bitmap bytes",
	                       &record->shape.bitmap_bytes)))
		return err;
	if (!(record->bitmap = arena_array(&reader->out->arena, record->shape.bitmap_bytes, 1)))
		return error_no_memory();
	for (size_t i = 0; i < record->shape.bitmap_bytes; i++) {
		if ((err = read_number(reader, 0, UINT8_MAX, "a bitmap byte", &byte)))
			return err;
		record->bitmap[i] = (uint8_t)byte;
	}
	return NULL;
}

static struct pgokit_error *read_record(struct reader *reader)
{
	struct instr_profile *out = reader->out;
	struct instr_record record = { .name = name_pool_intern(out->names, reader->line) };
	struct pgokit_error *err;
	uint64_t counters;

	if (!record.name)
		return error_no_memory();
	advance(reader);
	if ((err = read_number(reader, 0, UINT64_MAX, "a function hash", &record.hash)))
		return err;
	if (str_to_u64(reader->line, 10, &counters) && !counters)
		return expected(reader, "at least 1 counter");
	if ((err = read_length(reader, 10, "the number of counters", &record.shape.counters)))
		return err;
	if (!(record.counters = arena_array(&out->arena, record.shape.counters, sizeof(uint64_t))))
		return error_no_memory();
	for (size_t i = 0; i < record.shape.counters; i++)
		if ((err = read_number(reader, 10, UINT64_MAX, "a counter value",
		                       &record.counters[i])))
			return err;
	if ((err = read_bitmap(reader, &record)) || (err = read_value_data(reader, &record)))
		return err;
	return VECTOR_PUSH(&out->records, record) ? NULL : error_no_memory();
}

struct pgokit_error *instr_text_read(struct str text, const char *path, struct instr_profile *out)
{
	AUTO(reader_free) struct reader reader = { .lines = lines_new(text, path), .out = out };
	struct pgokit_error *err = lines_check_encoding(text, path);

	out->origin = (struct instr_origin){ .format = INSTR_FORMAT_TEXT };
	for (advance(&reader); !err && reader.line.len;) {
		bool is_directive = reader.line.data[0] == ':' &&
		                    (!out->records.len || find_directive(reader.line));
		err = is_directive ? read_directive(&reader) : read_record(&reader);
	}
	out->origin.has_records = out->records.len > 0;
	return err;
}
