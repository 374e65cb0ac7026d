#include "binary/unit_names.h"

#include "binary/units.h"

static struct pgokit_error *add_name(void *context, Dwarf_Die *unit, Dwarf_Die *contents)
{
	struct text_list *names = context;
	const char *name = die_text(contents, DW_AT_name);

	(void)unit;
	return !name || TEXT_LIST_APPEND(names, name) ? NULL : error_no_memory();
}

struct pgokit_error *binary_read_unit_names(struct binary *binary, struct text_list *out)
{
	return units_visit(binary, add_name, out);
}
