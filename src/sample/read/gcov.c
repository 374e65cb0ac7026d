// Reads GCC's AutoFDO format, version 4.7. The file consists of little-endian 32-bit words, and a
// sample count takes two words.
#include <inttypes.h>

#include "sample/add.h"
#include "sample/read/readers.h"

#define TAG_NAMES UINT32_C(0xaa000000)
#define TAG_FUNCTIONS UINT32_C(0xac000000)

enum {
	WORD_SIZE = 4,
	GCOV_VERSION = 407,
	HISTOGRAM_OF_CALL_TARGETS = 7,
	TARGET_WORDS = 5,
	MIN_LINE_WORDS = 4,
};

struct gcov_reader {
	struct sample_profile *profile;
	struct cursor *in;
	struct name_list names;
};

// Reads a section's tag and its number of items. The length between them is skipped, because
// writers get it wrong.
static struct pgokit_error *start_section(struct cursor *in, const char *section, uint32_t expected,
                                          uint32_t *count)
{
	struct pgokit_error *err;
	uint32_t tag;

	in->section = section;
	if ((err = cursor_u32(in, &tag)))
		return err;
	if (tag != expected)
		return cursor_error(in, "expected the tag %#" PRIx32 ", found %#" PRIx32, expected,
		                    tag);
	return (err = cursor_skip(in, WORD_SIZE)) ? err : cursor_u32(in, count);
}

static struct pgokit_error *read_names(struct gcov_reader *r)
{
	struct pgokit_error *err;
	uint32_t count, words;
	struct str text;

	if ((err = start_section(r->in, "name table", TAG_NAMES, &count)))
		return err;
	while (count--) {
		if ((err = cursor_u32(r->in, &words)) ||
		    (err = cursor_bytes(r->in, (uint64_t)words * WORD_SIZE, &text)))
			return err;
		text.len = strnlen(text.data, text.len);
		const struct name *name = sample_name(r->profile, text);
		if (!name || !VECTOR_PUSH(&r->names, name))
			return error_no_memory();
	}
	return NULL;
}

static struct pgokit_error *look_up(const struct gcov_reader *r, uint64_t index,
                                    const struct name **out)
{
	if (index >= r->names.len)
		return cursor_error(r->in, "name %" PRIu64 " is not in the table of %zu", index,
		                    r->names.len);
	*out = r->names.items[index];
	return NULL;
}

static struct pgokit_error *read_location(struct cursor *in, struct sample_location *out)
{
	uint32_t word;
	struct pgokit_error *err = cursor_u32(in, &word);

	*out = (struct sample_location){ word >> 16, word & 0xffff };
	return err;
}

static struct pgokit_error *read_line(struct gcov_reader *r, struct sample_line *line)
{
	struct pgokit_error *err;
	uint32_t len, histogram;
	uint64_t index;

	*line = (struct sample_line){ 0 };
	if ((err = read_location(r->in, &line->location)) || (err = cursor_u32(r->in, &len)) ||
	    (err = cursor_u64(r->in, &line->count)) ||
	    (err = cursor_need_items(r->in, len, (size_t)TARGET_WORDS * WORD_SIZE)))
		return err;
	if (!SAMPLE_RESERVE(r->profile, &line->targets, len))
		return error_no_memory();
	line->targets.len = len;
	FOR_EACH(target, &line->targets) {
		if ((err = cursor_u32(r->in, &histogram)))
			return err;
		if (histogram != HISTOGRAM_OF_CALL_TARGETS)
			return cursor_error(r->in, "unknown kind of histogram %" PRIu32, histogram);
		if ((err = cursor_u64(r->in, &index)) || (err = look_up(r, index, &target->name)) ||
		    (err = cursor_u64(r->in, &target->count)))
			return err;
	}
	return NULL;
}

// The format has no totals, so they are summed here.
static struct pgokit_error *read_function(struct gcov_reader *r, struct sample_function *function,
                                          unsigned depth)
{
	struct sample_profile *profile = r->profile;
	uint32_t index, line_count, inlinee_count;
	struct pgokit_error *err;

	if (depth > SAMPLE_MAX_DEPTH)
		return cursor_error(r->in, SAMPLE_TOO_DEEP, SAMPLE_MAX_DEPTH);
	if ((err = cursor_u32(r->in, &index)) || (err = look_up(r, index, &function->name)) ||
	    (err = cursor_u32(r->in, &line_count)) || (err = cursor_u32(r->in, &inlinee_count)) ||
	    (err = cursor_need_items(r->in, line_count, (size_t)MIN_LINE_WORDS * WORD_SIZE)))
		return err;
	if (!SAMPLE_RESERVE(profile, &function->lines, line_count))
		return error_no_memory();
	function->lines.len = line_count;
	FOR_EACH(line, &function->lines) {
		if ((err = read_line(r, line)))
			return err;
		sample_add_count(profile, &function->total, line->count, 1);
	}
	for (size_t i = 0; i < inlinee_count; i++) {
		struct sample_inlinee inlinee = { .function = sample_new_function(profile, NULL) };
		if (!inlinee.function || !SAMPLE_RESERVE(profile, &function->inlinees, i + 1))
			return error_no_memory();
		if ((err = read_location(r->in, &inlinee.location)) ||
		    (err = read_function(r, inlinee.function, depth + 1)))
			return err;
		function->inlinees.items[function->inlinees.len++] = inlinee;
		sample_add_count(profile, &function->total, inlinee.function->total, 1);
	}
	return sample_normalize(profile, function) ? NULL : error_no_memory();
}

static struct pgokit_error *read_functions(struct gcov_reader *r)
{
	struct pgokit_error *err;
	uint32_t count;

	if ((err = start_section(r->in, "functions", TAG_FUNCTIONS, &count)))
		return err;
	while (count--) {
		struct sample_function function = { 0 };
		if ((err = cursor_u64(r->in, &function.head)) ||
		    (err = read_function(r, &function, 0)))
			return err;
		// Each alias of a function repeats the body, but has its own head samples.
		struct sample_function *known =
			sample_find_function(r->profile, function.name->hash, SAMPLE_NO_CALLERS);
		if (known && known->total)
			sample_add_count(r->profile, &known->head, function.head, 1);
		else if (!sample_adopt(r->profile, &function))
			return error_no_memory();
	}
	return NULL;
}

struct pgokit_error *sample_read_gcov(struct cursor *in, struct sample_profile *profile,
                                      struct sample_origin *origin)
{
	struct gcov_reader r = { .profile = profile, .in = in };
	struct pgokit_error *err;
	struct str header;

	if ((err = cursor_bytes(in, (uint64_t)3 * WORD_SIZE, &header)))
		return err;
	if (!str_starts_with(header, "adcg*704"))
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: of GCC's gcov files, only AutoFDO profiles of version 4.7 "
		                 "(\"*704\") are supported",
		                 in->path);
	origin->version = GCOV_VERSION;
	if (!(err = read_names(&r)))
		err = read_functions(&r);
	free((void *)r.names.items);
	return err;
}
