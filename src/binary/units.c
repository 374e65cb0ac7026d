#include "binary/units.h"

#include <gelf.h>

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

// libdw would read past the end of a string section whose last string has no terminating NUL.
static struct pgokit_error *check_strings(const struct binary *binary, Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
		                           ? elf_strptr(elf, names, header.sh_name)
		                           : NULL;
		if (!name || (!strstr(name, "debug_str") && !strstr(name, "debug_line_str")) ||
		    strstr(name, "_offsets"))
			continue;
		const Elf_Data *data = elf_getdata(section, NULL);
		if (data && data->d_buf && data->d_size && ((char *)data->d_buf)[data->d_size - 1])
			return error_new(ERROR_INVALID,
			                 "%s: damaged debug information: %s ends within a string",
			                 binary->path, name);
	}
	return NULL;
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
	// Decompress these sections first, because libdw silently skips a section that it cannot.
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		struct binary_section section = binary_find_section(binary, names[i]);
		if (section.exists && (err = binary_read_section(binary, section, &bytes)))
			return err;
	}
	Dwarf *dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	if ((err = dwarf ? check_strings(binary, dwarf) : units_failure(binary)))
		dwarf_end(dwarf);
	else
		binary->dwarf = dwarf;
	return err;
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
		// libdw reads DW_AT_comp_dir itself when it reads the line table, so validate it
		// first.
		if (dwarf_hasattr(&unit, DW_AT_comp_dir) && !die_text(&unit, DW_AT_comp_dir))
			err = error_new(
				ERROR_INVALID,
				"%s: damaged debug information: a unit's directory is unreadable",
				binary->path);
		else if (type == DW_UT_compile)
			err = visit(context, &unit, &unit);
		else if (type == DW_UT_skeleton && !split.addr)
			err = missing_split_unit(binary, &unit);
		else if (type == DW_UT_skeleton &&
		         !(err = check_strings(binary, dwarf_cu_getdwarf(split.cu))))
			err = visit(context, &unit, &split);
	}
	return err;
}

// libdw does not check that an inline string (DW_FORM_string) ends within its unit.
static bool ends_in_unit(const Dwarf_Attribute *value)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(value->cu);
	Dwarf_Die unused;

	for (unsigned char *at = value->valp; dwarf_die_addr_die(dwarf, at, &unused); at++)
		if (!*at)
			return true;
	return false;
}

// libdw 0.188 and earlier accept a string index that points just past the end of the string table.
static bool starts_in_table(const Dwarf_Attribute *value, const char *text)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(value->cu);
	const char *table = dwarf_getstring(dwarf, 0, NULL);

	return table && dwarf_getstring(dwarf, (Dwarf_Off)(text - table), NULL);
}

const char *die_text(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;
	const char *text = dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));

	switch (text ? value.form : 0) {
	case DW_FORM_string:
		return ends_in_unit(&value) ? text : NULL;
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return starts_in_table(&value, text) ? text : NULL;
	default:
		return text;
	}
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
