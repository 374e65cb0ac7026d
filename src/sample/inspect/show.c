#include "sample/inspect/show.h"

#include <inttypes.h>

#include "sample/binary_format.h"
#include "sample/order.h"
#include "sample/summary.h"

static void print_line(struct buffer *out, size_t indent, const char *text)
{
	buffer_fill(out, ' ', indent);
	buffer_text(out, text);
}

static void start_line(struct buffer *out, size_t indent, struct sample_location location)
{
	buffer_fill(out, ' ', indent);
	sample_print_location(out, location);
	buffer_text(out, ": ");
}

static void print_targets(struct buffer *out, struct sample_targets targets)
{
	FOR_EACH(target, &targets)
		buffer_printf(out, " %s:%" PRIu64, target->name->text, target->count);
}

static void print_vtables(struct buffer *out, struct arena *scratch, size_t indent,
                          const struct sample_line *site)
{
	if (!site)
		return;
	start_line(out, indent, site->location);
	buffer_text(out, "vtables:");
	print_targets(out, sample_sorted_types(site, scratch, &out->failed));
	buffer_text(out, " \n");
}

static void print_lines(struct buffer *out, struct arena *scratch, size_t indent,
                        const struct sample_function *function)
{
	if (!function->lines.len) {
		print_line(out, indent, "No samples collected in the function's body\n");
		return;
	}
	print_line(out, indent, "Samples collected in the function's body {\n");
	FOR_EACH(line, &function->lines) {
		start_line(out, indent + 2, line->location);
		buffer_decimal(out, line->count);
		if (line->targets.len)
			buffer_text(out, ", calls:");
		print_targets(out, sample_sorted_targets(line, scratch, &out->failed));
		buffer_char(out, '\n');
		print_vtables(out, scratch, indent + 2,
		              sample_find_line(&function->vtables, line->location));
	}
	print_line(out, indent, "}\n");
}

static void print_function(struct buffer *out, struct arena *scratch, size_t indent,
                           const struct sample_function *function)
{
	struct sample_inlinees inlinees = sample_sorted_inlinees(function, scratch, &out->failed);

	if (function->checksum)
		buffer_printf(out, "CFG checksum %" PRIu64 "\n", function->checksum);
	buffer_printf(out, "%" PRIu64 ", %" PRIu64 ", %" PRIu32 " sampled lines\n", function->total,
	              function->head, function->lines.len);
	print_lines(out, scratch, indent, function);
	if (!inlinees.len) {
		print_line(out, indent, "No inlined callsites in this function\n");
		return;
	}
	print_line(out, indent, "Samples collected in inlined callsites {\n");
	FOR_EACH(inlinee, &inlinees) {
		start_line(out, indent + 2, inlinee->location);
		buffer_printf(out, "inlined callee: %s: ", inlinee->function->name->text);
		print_function(out, scratch, indent + 4, inlinee->function);
		if (inlinee + 1 == inlinees.items + inlinees.len ||
		    sample_location_compare(inlinee[1].location, inlinee->location))
			print_vtables(out, scratch, indent + 2,
			              sample_find_line(&function->vtables, inlinee->location));
	}
	print_line(out, indent, "}\n");
}

void sample_show_function(const struct sample_function *function, struct buffer *out)
{
	AUTO(arena_free) struct arena scratch = { 0 };

	buffer_text(out, "Function: ");
	sample_print_context(out, function);
	buffer_text(out, ": ");
	print_function(out, &scratch, 0, function);
}

void sample_show_symbols(const struct sample_profile *profile, struct buffer *out)
{
	buffer_text(out, "======== Dump profile symbol list ========\n");
	FOR_EACH(name, &profile->symbols)
		buffer_printf(out, "%s\n", (*name)->text);
}

void sample_show_summary(const struct summary *summary, struct buffer *out)
{
	buffer_printf(out,
	              "Total functions: %" PRIu64 "\nMaximum function count: %" PRIu64
	              "\nMaximum internal block count: 0\nTotal number of blocks: %" PRIu64
	              "\nTotal count: %" PRIu64 "\n",
	              summary->functions, summary->max_function_count, summary->blocks,
	              summary->total);
	summary_print_entries(summary, out);
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole * 100 : 0;
}

// Pads the current line to `column`, with at least one space.
static void pad_to(struct buffer *out, size_t line_start, size_t column)
{
	size_t width = out->len - line_start;

	buffer_fill(out, ' ', width < column ? column - width : 1);
}

static void print_hot_function(const struct sample_profile *profile,
                               const struct sample_function *function, uint64_t total,
                               struct buffer *out)
{
	size_t start = out->len;

	buffer_printf(out, " %" PRIu64 " (%.2f%%)", function->total,
	              total ? (double)function->total * 100 / (double)total : 0);
	pad_to(out, start, 24);
	buffer_decimal(out, sample_max_count(function));
	pad_to(out, start, 42);
	buffer_decimal(out, sample_entry_estimate(profile, function));
	pad_to(out, start, 58);
	sample_print_context(out, function);
	buffer_char(out, '\n');
}

void sample_show_hot_functions(const struct sample_profile *profile, uint64_t threshold,
                               uint64_t limit, struct buffer *out)
{
	uint64_t total = 0, hot_total = 0, hot = 0, shown = 0;

	FOR_EACH(function, &profile->functions) {
		total = saturating_add(total, (*function)->total);
		if (sample_max_count(*function) >= threshold) {
			hot_total = saturating_add(hot_total, (*function)->total);
			hot++;
		}
	}
	buffer_printf(out,
	              "%" PRIu64 " out of %zu functions with profile (%.2f%%) are considered hot "
	              "functions (max sample >= %" PRIu64 ").\n",
	              hot, profile->functions.len, percent(hot, profile->functions.len), threshold);
	buffer_printf(out,
	              "%" PRIu64 " out of %" PRIu64
	              " profile counts (%.2f%%) are from hot functions.\n",
	              hot_total, total, percent(hot_total, total));
	buffer_text(out,
	            " Total sample (%)       Max sample        Entry sample    Function name\n");
	FOR_EACH(function, &profile->functions)
		if (sample_max_count(*function) >= threshold && (!limit || shown++ < limit))
			print_hot_function(profile, *function, total, out);
}

static const char *section_name(uint64_t type)
{
	static const char *const names[] = {
		[SECTION_INVALID] = "InvalidSection",
		[SECTION_SUMMARY] = "ProfileSummarySection",
		[SECTION_NAMES] = "NameTableSection",
		[SECTION_SYMBOLS] = "ProfileSymbolListSection",
		[SECTION_OFFSETS] = "FuncOffsetTableSection",
		[SECTION_METADATA] = "FunctionMetadata",
		[SECTION_CONTEXTS] = "CSNameTableSection",
		[SECTION_FUNCTIONS] = "LBRProfileSection",
	};

	return type < ARRAY_LEN(names) && names[type] ? names[type] : "UnknownSection";
}

static void print_section_flags(const struct sample_section *section, struct buffer *out)
{
	static const struct {
		enum sample_section_type type; // SECTION_INVALID for any
		uint64_t flag, unless; // the name is printed if `flag` is set and `unless` is not
		const char *name;
	} flags[] = {
		{ SECTION_INVALID, SECTION_COMPRESSED, 0, "compressed" },
		{ SECTION_INVALID, SECTION_FLAT, 0, "flat" },
		{ SECTION_NAMES, NAMES_INDEXED, 0, "eytzinger" },
		{ SECTION_NAMES, NAMES_FIXED_MD5, 0, "fixlenmd5" },
		{ SECTION_NAMES, NAMES_MD5, NAMES_FIXED_MD5, "md5" },
		{ SECTION_NAMES, NAMES_UNIQUE_SUFFIXES, 0, "uniq" },
		{ SECTION_SUMMARY, SUMMARY_PARTIAL, 0, "partial" },
		{ SECTION_SUMMARY, SUMMARY_CONTEXTS, 0, "context" },
		{ SECTION_SUMMARY, SUMMARY_PREINLINED, 0, "preInlined" },
		{ SECTION_SUMMARY, SUMMARY_FS_DISCRIMINATORS, 0, "fs-discriminator" },
		{ SECTION_OFFSETS, OFFSETS_ORDERED, 0, "ordered" },
		{ SECTION_OFFSETS, OFFSETS_INDEXED, 0, "eytzinger" },
		{ SECTION_SYMBOLS, SYMBOLS_MD5, 0, "md5" },
		{ SECTION_METADATA, METADATA_CHECKSUMS, 0, "probe" },
		{ SECTION_METADATA, METADATA_ATTRIBUTES, 0, "attr" },
	};
	const char *separator = "";

	for (size_t i = 0; i < ARRAY_LEN(flags); i++) {
		if ((flags[i].type == SECTION_INVALID || flags[i].type == section->type) &&
		    (section->flags & (flags[i].flag | flags[i].unless)) == flags[i].flag) {
			buffer_printf(out, "%s%s", separator, flags[i].name);
			separator = ",";
		}
	}
}

void sample_show_sections(const struct sample_origin *origin, struct buffer *out)
{
	uint64_t total = 0, end = 0;

	FOR_EACH(section, &origin->sections) {
		buffer_printf(out, "%s - Offset: %" PRIu64 ", Size: %" PRIu64 ", Flags: {",
		              section_name(section->type), section->offset, section->size);
		print_section_flags(section, out);
		buffer_text(out, "}\n");
		total += section->size;
		end = max_u64(end, section->offset + section->size);
	}
	buffer_printf(out,
	              "Header Size: %" PRIu64 "\nTotal Sections Size: %" PRIu64
	              "\nFile Size: %" PRIu64 "\n",
	              origin->sections.len ? origin->sections.items[0].offset : 0, total, end);
}
