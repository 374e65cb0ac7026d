#include "binary/symbolizer.h"

#include "base/numbers.h"
#include "binary/line_table.h"
#include "binary/units.h"

// This is DW_AT_GNU_discriminator, which older versions of dwarf.h lack.
enum {
	AT_GNU_DISCRIMINATOR = 0x2136
};

// A function's code, or one inlined copy of it.
struct scope {
	const char *function;
	void *die;
	uint32_t function_line;
	uint32_t call_line, call_column, call_discriminator;
	size_t caller; // the 1-based index of the scope that it is inlined into, or 0
};

struct unit {
	Dwarf_Die die, contents;
	const char *name; // NULL until the unit has been indexed
	VECTOR(struct scope) scopes;
	struct range_index scope_ranges;
	struct line_table lines;
};

struct symbolizer {
	struct binary *binary;
	VECTOR(struct unit) units;
	// Built from the units' own ranges, because clang does not write .debug_aranges by default.
	struct range_index unit_ranges;
	VECTOR(struct source_frame) frames;
};

static struct pgokit_error *add_ranges(const struct binary *binary, Dwarf_Die *die, size_t value,
                                       struct range_index *index)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
		if (binary_is_code_address(binary, start) &&
		    !range_index_add(index, start, end, value))
			return error_no_memory();
	return next < 0 ? units_failure(binary) : NULL;
}

static struct pgokit_error *add_unit(void *context, Dwarf_Die *die, Dwarf_Die *contents)
{
	struct symbolizer *symbolizer = context;

	if (!VECTOR_PUSH(&symbolizer->units, (struct unit){ .die = *die, .contents = *contents }))
		return error_no_memory();
	return add_ranges(symbolizer->binary, die, symbolizer->units.len - 1,
	                  &symbolizer->unit_ranges);
}

struct pgokit_error *symbolizer_new(struct binary *binary, struct symbolizer **out)
{
	AUTO(symbolizer_free) struct symbolizer *symbolizer = mem_array(1, sizeof(*symbolizer));
	struct pgokit_error *err;

	if (!symbolizer)
		return error_no_memory();
	symbolizer->binary = binary;
	if ((err = units_visit(binary, add_unit, symbolizer)))
		return err;
	range_index_finish(&symbolizer->unit_ranges);
	*out = TAKE(symbolizer);
	return NULL;
}

static uint32_t number_or_zero(Dwarf_Die *die, unsigned attribute)
{
	uint64_t value;

	die_number(die, attribute, &value);
	return (uint32_t)value;
}

static struct scope describe_scope(Dwarf_Die *die, size_t caller)
{
	const char *name = die_linkage_name(die);

	name = name ? name : die_text(die, DW_AT_name);
	return (struct scope){
		.function = name ? name : "",
		.die = die->addr,
		.function_line = number_or_zero(die, DW_AT_decl_line),
		.call_line = number_or_zero(die, DW_AT_call_line),
		.call_column = number_or_zero(die, DW_AT_call_column),
		.call_discriminator = number_or_zero(die, AT_GNU_DISCRIMINATOR),
		.caller = caller,
	};
}

// Indexes the functions and inlined calls at and below `die`. `scope` is the 1-based index of the
// scope that contains `die`, or 0.
static struct pgokit_error *index_scopes(const struct binary *binary, struct unit *unit,
                                         Dwarf_Die *die, size_t scope, unsigned depth)
{
	int tag = dwarf_tag(die), status;
	struct pgokit_error *err;
	Dwarf_Die child;

	if (depth > MAX_DEBUG_NESTING)
		return units_too_deep(binary);
	if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && scope)) {
		size_t range_count = unit->scope_ranges.len;
		size_t caller = tag == DW_TAG_subprogram ? 0 : scope;
		if ((err = add_ranges(binary, die, unit->scopes.len, &unit->scope_ranges)))
			return err;
		// A discarded function gets no scope, so the calls inlined into it are skipped too.
		// Their ranges can overlap live code.
		bool has_code = caller || unit->scope_ranges.len > range_count;
		if (has_code && !VECTOR_PUSH(&unit->scopes, describe_scope(die, caller)))
			return error_no_memory();
		scope = has_code ? unit->scopes.len : 0;
	}
	for (status = dwarf_child(die, &child); !status; status = dwarf_siblingof(&child, &child))
		if ((err = index_scopes(binary, unit, &child, scope, depth + 1)))
			return err;
	return status < 0 ? units_failure(binary) : NULL;
}

static struct pgokit_error *index_lines(struct binary *binary, struct unit *unit)
{
	struct binary_section section = binary_find_section(binary, ".debug_line");
	struct pgokit_error *err;
	struct str bytes;
	uint64_t offset;

	if (!section.exists || !die_number(&unit->die, DW_AT_stmt_list, &offset))
		return error_new(ERROR_INVALID, "%s: the debug information has no line table",
		                 binary->path);
	if ((err = binary_read_section(binary, section, &bytes)))
		return err;
	struct cursor in = cursor_new(bytes, binary->path, ".debug_line");
	in.big_endian = binary->big_endian;
	err = cursor_skip(&in, offset);
	return err ? err : line_table_read(binary, in, &unit->lines);
}

static void forget_index(struct unit *unit)
{
	free(unit->scopes.items);
	free(unit->scope_ranges.items);
	line_table_free(&unit->lines);
	*unit = (struct unit){ .die = unit->die, .contents = unit->contents };
}

// `*out` is NULL if no unit covers the address.
static struct pgokit_error *find_unit(struct symbolizer *symbolizer, uint64_t address,
                                      struct unit **out)
{
	struct pgokit_error *err;
	size_t index;

	*out = NULL;
	if (!range_index_find(&symbolizer->unit_ranges, address, &index))
		return NULL;
	struct unit *unit = &symbolizer->units.items[index];
	if (!unit->name) {
		if ((err = index_scopes(symbolizer->binary, unit, &unit->contents, 0, 0)) ||
		    (err = index_lines(symbolizer->binary, unit))) {
			forget_index(unit);
			return err;
		}
		range_index_finish(&unit->scope_ranges);
		const char *name = die_text(&unit->contents, DW_AT_name);
		unit->name = name ? name : "";
	}
	*out = unit;
	return NULL;
}

struct pgokit_error *symbolizer_lookup(struct symbolizer *symbolizer, uint64_t address,
                                       struct inline_stack *out)
{
	struct source_frame frame = { 0 };
	struct pgokit_error *err;
	struct unit *unit;
	size_t index;

	*out = (struct inline_stack){ 0 };
	if ((err = find_unit(symbolizer, address, &unit)) || !unit ||
	    !range_index_find(&unit->scope_ranges, address, &index))
		return err;

	const struct line_row *row = line_table_find(&unit->lines, address);
	if (row)
		frame = (struct source_frame){ .line = row->line,
			                       .column = row->column,
			                       .discriminator = row->discriminator };
	symbolizer->frames.len = 0;
	for (size_t number = index + 1; number; number = unit->scopes.items[number - 1].caller) {
		const struct scope *scope = &unit->scopes.items[number - 1];
		frame.function = scope->function;
		frame.die = scope->die;
		frame.function_line = scope->function_line;
		if (!VECTOR_PUSH(&symbolizer->frames, frame))
			return error_no_memory();
		frame.line = scope->call_line;
		frame.column = scope->call_column;
		frame.discriminator = scope->call_discriminator;
	}
	*out = (struct inline_stack){ symbolizer->frames.items, symbolizer->frames.len,
		                      unit->name };
	return NULL;
}

bool symbolizer_find_unit(const struct symbolizer *symbolizer, uint64_t address, size_t *unit)
{
	return range_index_find(&symbolizer->unit_ranges, address, unit);
}

// Mixes in the parts of a path from the last to the first, so that "a/b/../c" equals "a/c".
// `*skips` counts the ".." that have not yet been cancelled.
static uint64_t hash_path(uint64_t hash, const char *text, size_t *skips)
{
	struct str path = str_from(text ? text : ""), folder, part;

	while (path.len) {
		if (!str_split_last(path, '/', &folder, &part)) {
			part = path;
			folder.len = 0;
		}
		path.len = folder.len;
		if (!part.len || str_equal(part, str_from(".")))
			continue;
		if (str_equal(part, str_from("..")))
			++*skips;
		else if (*skips)
			--*skips;
		else
			hash = mix_u64(hash) ^ str_hash(part);
	}
	return hash;
}

uint64_t symbolizer_hash_definition(const struct symbolizer *symbolizer,
                                    const struct source_frame *frame)
{
	uint64_t hash = frame->function_line;
	Dwarf_Attribute attribute;
	Dwarf_Die die, unit;
	Dwarf_Files *files;
	Dwarf_Word number;
	size_t skips = 0;

	// dwarf_decl_file() would be shorter, but elfutils 0.188 aborts in it on split DWARF.
	if (!dwarf_die_addr_die(symbolizer->binary->dwarf, frame->die, &die) ||
	    !dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute) ||
	    dwarf_formudata(&attribute, &number) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return hash;
	const char *file = dwarf_filesrc(files, number, NULL, NULL);
	hash = hash_path(hash, file, &skips);
	return file && *file == '/' ? hash
	                            : hash_path(hash, die_text(&unit, DW_AT_comp_dir), &skips);
}

void symbolizer_free(struct symbolizer **symbolizer)
{
	AUTO_FREE struct symbolizer *freed = TAKE(*symbolizer);

	if (!freed)
		return;
	FOR_EACH(unit, &freed->units)
		forget_index(unit);
	free(freed->units.items);
	free(freed->unit_ranges.items);
	free(freed->frames.items);
}
