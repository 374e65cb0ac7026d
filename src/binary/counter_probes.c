// For debug info correlation, clang describes each function's counter array as a DW_TAG_variable
// named __profc_*, inside the function's DIE. LLVM calls that a probe. Its DW_TAG_LLVM_annotation
// children give the function's name, CFG hash and number of counters. The MC/DC bitmap is described
// in the same way, by a sibling variable named __profbm_*.
#include "binary/counter_probes.h"

#include "binary/units.h"

#define COUNTERS_PREFIX "__profc_"
#define BITMAP_PREFIX "__profbm_"

enum {
	TAG_LLVM_ANNOTATION = 0x6000
};

struct search {
	struct binary *binary;
	bool wants_files, has_bitmaps;
	struct pgokit_error *(*visit)(void *context, const struct counter_probe *probe);
	void *context;
	Dwarf_Die *unit;
};

static bool read_address(Dwarf_Die *variable, uint64_t *out)
{
	Dwarf_Attribute location, entry;
	Dwarf_Addr address;
	Dwarf_Op *ops;
	size_t len;

	if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &ops, &len) != 0 ||
	    !len)
		return false;
	address = ops->number;
	if (ops->atom != DW_OP_addr && (dwarf_getlocation_attr(&location, ops, &entry) != 0 ||
	                                dwarf_formaddr(&entry, &address) != 0))
		return false;
	*out = address;
	return true;
}

// Returns the function's source file, relative to the compilation directory if it lies below that.
static const char *declaring_file(const struct search *search, Dwarf_Die *function)
{
	const char *folder = die_text(search->unit, DW_AT_comp_dir), *file;
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	// dwarf_decl_file() refuses file 0, which DWARF 5 uses for the main source.
	if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0 ||
	    !(file = dwarf_filesrc(files, index, NULL, NULL)))
		return NULL;
	if (folder && str_starts_with(str_from(file), folder) && file[strlen(folder)] == '/')
		return file + strlen(folder) + 1;
	return file;
}

// The address and the annotations of a counter or bitmap variable.
struct description {
	const char *name;
	uint64_t address, hash, counters, bitmap_bits;
	bool has_address, has_hash, has_counters;
};

static struct pgokit_error *read_description(const struct search *search, Dwarf_Die *variable,
                                             struct description *out)
{
	Dwarf_Die annotation;
	int status;

	*out = (struct description){ 0 };
	out->has_address = read_address(variable, &out->address);
	for (status = dwarf_child(variable, &annotation); !status;
	     status = dwarf_siblingof(&annotation, &annotation)) {
		const char *key = die_text(&annotation, DW_AT_name);
		if (dwarf_tag(&annotation) != TAG_LLVM_ANNOTATION || !key)
			continue;
		if (strcmp(key, "Function Name") == 0)
			out->name = die_text(&annotation, DW_AT_const_value);
		else if (strcmp(key, "CFG Hash") == 0)
			out->has_hash = die_number(&annotation, DW_AT_const_value, &out->hash);
		else if (strcmp(key, "Num Counters") == 0)
			out->has_counters =
				die_number(&annotation, DW_AT_const_value, &out->counters);
		else if (strcmp(key, "Num BitmapBits") == 0)
			die_number(&annotation, DW_AT_const_value, &out->bitmap_bits);
	}
	return status < 0 ? units_failure(search->binary) : NULL;
}

static bool is_annotated_variable(Dwarf_Die *die, const char *prefix)
{
	if (dwarf_tag(die) != DW_TAG_variable || dwarf_haschildren(die) <= 0)
		return false;

	const char *name = die_text(die, DW_AT_name);
	return name && str_starts_with(str_from(name), prefix);
}

static struct pgokit_error *read_probe(const struct search *search, Dwarf_Die *function,
                                       Dwarf_Die *variable, const struct description *bitmap)
{
	const char *symbol = die_linkage_name(function);
	struct description counters;
	struct pgokit_error *err;

	if ((err = read_description(search, variable, &counters)))
		return err;
	struct counter_probe probe = {
		.name = counters.name,
		.linkage_name = symbol ? symbol : die_text(function, DW_AT_name),
		.hash = counters.hash,
		.address = counters.address,
		.counters = counters.counters,
		.is_complete = counters.has_address && counters.name && counters.has_hash &&
		               counters.has_counters,
	};
	if (bitmap->has_address && bitmap->name && probe.name &&
	    strcmp(bitmap->name, probe.name) == 0) {
		probe.bitmap_address = bitmap->address;
		probe.bitmap_bits = bitmap->bitmap_bits;
	}
	die_number(function, DW_AT_decl_line, &probe.line);
	if (search->wants_files)
		probe.file = declaring_file(search, function);
	return search->visit(search->context, &probe);
}

// Leaves `out` alone if the function has no bitmap.
static struct pgokit_error *find_bitmap(const struct search *search, Dwarf_Die *function,
                                        struct description *out)
{
	Dwarf_Die die;
	int status;

	for (status = dwarf_child(function, &die); !status; status = dwarf_siblingof(&die, &die))
		if (is_annotated_variable(&die, BITMAP_PREFIX))
			return read_description(search, &die, out);
	return status < 0 ? units_failure(search->binary) : NULL;
}

static struct pgokit_error *search_children(const struct search *search, Dwarf_Die *parent,
                                            unsigned depth)
{
	bool is_function = dwarf_tag(parent) == DW_TAG_subprogram;
	struct description bitmap = { 0 };
	struct pgokit_error *err;
	Dwarf_Die die;
	int status;

	if (depth > MAX_DEBUG_NESTING)
		return units_too_deep(search->binary);
	if (is_function && search->has_bitmaps && (err = find_bitmap(search, parent, &bitmap)))
		return err;
	for (status = dwarf_child(parent, &die); !status; status = dwarf_siblingof(&die, &die))
		if ((err = is_function && is_annotated_variable(&die, COUNTERS_PREFIX)
		                   ? read_probe(search, parent, &die, &bitmap)
		                   : search_children(search, &die, depth + 1)))
			return err;
	return status < 0 ? units_failure(search->binary) : NULL;
}

static struct pgokit_error *search_unit(void *context, Dwarf_Die *unit, Dwarf_Die *contents)
{
	struct search *search = context;

	search->unit = unit;
	return search_children(search, contents, 0);
}

struct pgokit_error *
binary_visit_probes(struct binary *binary, bool wants_files,
                    struct pgokit_error *(*visit)(void *context, const struct counter_probe *probe),
                    void *context)
{
	bool has_bitmaps = binary_find_section(binary, BITMAPS_SECTION).size > 0;
	struct search search = { binary, wants_files, has_bitmaps, visit, context, NULL };

	return units_visit(binary, search_unit, &search);
}
