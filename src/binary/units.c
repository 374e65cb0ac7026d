#include "binary/units.h"

#include "base/memory.h"

struct pgokit_error *units_failure(const struct binary *binary)
{
	return error_new(ERROR_INVALID, "%s: damaged debug information: %s", binary->path,
	                 dwarf_errmsg(-1));
}

struct pgokit_error *units_too_deep(const struct binary *binary)
{
	return error_new(ERROR_UNSUPPORTED, "%s: debug information nests more than %d deep",
	                 binary->path, MAX_DEBUG_NESTING);
}

static struct pgokit_error *open_dwarf(struct binary *binary)
{
	static const char *const names[] = { ".debug_info", ".debug_abbrev", ".debug_str" };
	struct pgokit_error *err;
	struct str bytes;

	if (binary->dwarf)
		return NULL;
	if (!binary_find_section(binary, ".debug_info").exists)
		return error_new(ERROR_INVALID,
		                 "%s: no debug information; build it with -g and do not strip it, "
		                 "or name its separate debug file",
		                 binary->path);
	// libdw passes over a section that it cannot inflate, without saying why.
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		struct binary_section section = binary_find_section(binary, names[i]);
		if (section.exists && (err = binary_read_section(binary, section, &bytes)))
			return err;
	}
	binary->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	return binary->dwarf ? NULL : units_failure(binary);
}

static struct pgokit_error *missing_split_unit(const struct binary *binary, Dwarf_Die *skeleton)
{
	const char *name = die_text(skeleton, DW_AT_dwo_name);

	name = name ? name : die_text(skeleton, DW_AT_GNU_dwo_name);
	return error_new(ERROR_UNSUPPORTED,
	                 "%s: its split debug information, %s, is missing or from another build; "
	                 "a .dwp file cannot stand in for it",
	                 binary->path, name ? name : "a .dwo file");
}

struct pgokit_error *units_visit(struct binary *binary,
                                 struct pgokit_error *(*visit)(void *context, Dwarf_Die *unit,
                                                               Dwarf_Die *contents),
                                 void *context)
{
	struct pgokit_error *err = open_dwarf(binary);
	Dwarf_CU *handle = NULL;

	while (!err) {
		Dwarf_Die unit, split;
		uint8_t type;
		int status =
			dwarf_get_units(binary->dwarf, handle, &handle, NULL, &type, &unit, &split);
		if (status != 0)
			return status < 0 ? units_failure(binary) : NULL;
		if (type == DW_UT_compile)
			err = visit(context, &unit, &unit);
		else if (type == DW_UT_skeleton && split.addr)
			err = visit(context, &unit, &split);
		else if (type == DW_UT_skeleton)
			err = missing_split_unit(binary, &unit);
	}
	return err;
}

const char *die_text(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

const char *die_linkage_name(Dwarf_Die *die)
{
	const char *name = die_text(die, DW_AT_linkage_name);

	return name ? name : die_text(die, DW_AT_MIPS_linkage_name);
}

bool die_number(Dwarf_Die *die, unsigned attribute, uint64_t *out)
{
	Dwarf_Attribute value;
	Dwarf_Word number = 0;
	bool found = dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) == 0;

	*out = number;
	return found;
}
