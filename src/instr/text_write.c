#include "base/io/lines.h"
#include "instr/text.h"

static const char *const kind_titles[VALUE_KIND_COUNT] = {
	"# ValueKind = IPVK_IndirectCallTarget:\n",
	"# ValueKind = IPVK_MemOPSize:\n",
	"# ValueKind = IPVK_VTableTarget:\n",
};

static void write_number(struct buffer *out, const char *title, uint64_t value)
{
	buffer_text(out, title);
	buffer_decimal(out, value);
	buffer_char(out, '\n');
}

static void write_site(const struct value_site *site, enum value_kind kind,
                       const struct table *symbols, struct buffer *out)
{
	write_number(out, "", site->len);
	FOR_EACH(value, site) {
		if (kind == VALUE_MEMOP_SIZE) {
			buffer_decimal(out, value->value);
		} else {
			const struct name *name = table_get(symbols, value->value);
			buffer_text(out, name ? name->text : INSTR_EXTERNAL_SYMBOL);
		}
		write_number(out, ":", value->count);
	}
}

void instr_text_write_record(const struct instr_record *record, const struct table *symbols,
                             struct buffer *out)
{
	const struct instr_shape *shape = &record->shape;
	unsigned kinds = 0;

	buffer_text(out, record->name->text);
	write_number(out, "\n# Func Hash:\n", record->hash);
	write_number(out, "# Num Counters:\n", shape->counters);
	buffer_text(out, "# Counter Values:\n");
	for (size_t i = 0; i < shape->counters; i++)
		write_number(out, "", record->counters[i]);
	if (shape->bitmap_bytes) {
		write_number(out, "# Num Bitmap Bytes:\n$", shape->bitmap_bytes);
		buffer_text(out, "# Bitmap Byte Values:\n");
		for (size_t i = 0; i < shape->bitmap_bytes; i++)
			buffer_printf(out, "0x%x\n", record->bitmap[i]);
		buffer_char(out, '\n');
	}
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		kinds += shape->sites[kind] > 0;
	if (kinds)
		write_number(out, "# Num Value Kinds:\n", kinds);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		if (!shape->sites[kind])
			continue;
		write_number(out, kind_titles[kind], kind);
		write_number(out, "# NumValueSites:\n", shape->sites[kind]);
		for (size_t i = 0; i < shape->sites[kind]; i++)
			write_site(instr_record_site(record, kind, i), kind, symbols, out);
	}
	buffer_char(out, '\n');
}

static void write_flags(uint64_t flags, struct buffer *out)
{
	if (flags & INSTR_CONTEXT_SENSITIVE)
		buffer_text(out, "# CSIR level Instrumentation Flag\n:csir\n");
	else if (flags & INSTR_IR)
		buffer_text(out, "# IR level Instrumentation Flag\n:ir\n");
	if (flags & INSTR_ENTRY_FIRST)
		buffer_text(out, "# Always instrument the function entry block\n:entry_first\n");
	if (flags & INSTR_LOOP_ENTRIES)
		buffer_text(
			out,
			"# Always instrument the loop entry blocks\n:instrument_loop_entries\n");
	if (flags & INSTR_BYTE_COVERAGE)
		buffer_text(out, "# Instrument block coverage\n:single_byte_coverage\n");
}

static void write_traces(const struct instr_profile *profile, const struct table *symbols,
                         const struct warnings *warnings, struct buffer *out)
{
	size_t unwritable = 0;

	write_number(out, ":temporal_prof_traces\n# Num Temporal Profile Traces:\n",
	             profile->traces.len);
	write_number(out, "# Temporal Profile Trace Stream Size:\n", profile->traces_seen);
	FOR_EACH(trace, &profile->traces) {
		write_number(out, "# Weight:\n", trace->weight);
		for (size_t i = 0; i < trace->len; i++) {
			const struct name *name = table_get(symbols, trace->name_hashes[i]);
			if (name && !strchr(name->text, ','))
				buffer_text(out, name->text);
			else
				unwritable++;
			buffer_char(out, ',');
		}
		buffer_char(out, '\n');
	}
	buffer_char(out, '\n');
	if (unwritable)
		warning(warnings,
		        "text cannot hold %zu calls in the temporal traces: their functions have "
		        "no record, or a comma in their name",
		        unwritable);
}

// Early versions of Swift ended each name with a NUL byte, which is left out of the text format.
static bool ends_in_zero(const struct name *name)
{
	return strlen(name->text) + 1 == name_str(name).len;
}

static struct pgokit_error *check_name(const struct name *name)
{
	struct str text = name_str(name);
	uint64_t number;

	text.len -= ends_in_zero(name);
	if (text.len && strcspn(name->text, "\n") == text.len && str_trim(text).len == text.len &&
	    !strchr("#:", text.data[0]) && !str_starts_with(text, BYTE_ORDER_MARK) &&
	    !str_to_u64(text, 10, &number))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
	                 "the name '%s' would not read back from text; write an indexed profile",
	                 name->text);
}

static size_t count_nameless(const struct instr_record *record, enum value_kind kind,
                             const struct table *symbols)
{
	size_t nameless = 0;

	for (size_t i = 0; i < record->shape.sites[kind]; i++)
		FOR_EACH(value, instr_record_site(record, kind, i))
			nameless += value->value && !table_get(symbols, value->value);
	return nameless;
}

static void warn_of_losses(const struct instr_profile *profile, const struct table *symbols,
                           const struct warnings *warnings)
{
	size_t shortened = 0, targets = 0, vtables = 0;

	FOR_EACH(record, &profile->records) {
		shortened += ends_in_zero(record->name);
		targets += count_nameless(record, VALUE_CALL_TARGET, symbols);
		vtables += count_nameless(record, VALUE_VTABLE, symbols);
	}
	if (profile->origin.flags & INSTR_ENTRY_ONLY)
		warning(warnings, "text cannot say that only function entries were instrumented; "
		                  "give compilers an indexed profile");
	if (shortened)
		warning(warnings, "text cannot hold the zero byte that ends %zu names", shortened);
	if (targets)
		warning(warnings, "%zu call targets have no record, so text cannot name them",
		        targets);
	if (vtables)
		warning(warnings,
		        "text cannot name %zu vtables; give --keep-vtable-symbols to each merge",
		        vtables);
}

struct pgokit_error *instr_text_write(const struct instr_profile *profile,
                                      const struct warnings *warnings, struct buffer *out)
{
	AUTO(table_free) struct table symbols = { 0 };
	struct pgokit_error *err;

	if ((err = instr_profile_symbols(profile, &symbols)))
		return err;
	warn_of_losses(profile, &symbols, warnings);
	write_flags(profile->origin.flags, out);
	if (profile->origin.flags & INSTR_TEMPORAL)
		write_traces(profile, &symbols, warnings, out);
	FOR_EACH(record, &profile->records) {
		if ((err = check_name(record->name)))
			return err;
		instr_text_write_record(record, &symbols, out);
	}
	return buffer_error(out);
}
