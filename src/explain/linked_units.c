// This follows undefined symbols as a linker does, starting from the units that have samples.
#include "explain/linked_units.h"

#include "base/search.h"

struct linker {
	const struct code *code;
	bool *is_linked;
	VECTOR(size_t) pending;
	struct table variables; // the unit that defines each
};

static void linker_free(struct linker *linker)
{
	free(linker->is_linked);
	free(linker->pending.items);
	table_free(&linker->variables);
}

static bool link_unit(struct linker *linker, size_t unit)
{
	if (linker->is_linked[unit])
		return true;
	linker->is_linked[unit] = true;
	return VECTOR_PUSH(&linker->pending, unit);
}

// A main() that only starts the work may have no samples. Cargo builds no crate that is not needed.
static bool link_roots(struct linker *linker, const struct findings *findings)
{
	FOR_EACH(function, &linker->code->functions) {
		bool is_root = findings_subject_of(findings, function) ? !function->is_shared
		                                                       : code_is_main(function);
		is_root |= code_unit_of(linker->code, function)->use.compiler == COMPILER_RUSTC;
		if (is_root && !link_unit(linker, function->unit))
			return false;
	}
	return true;
}

static bool link_definitions(struct linker *linker, uint64_t name)
{
	size_t unit;

	for (const struct code_function *function = code_find(linker->code, name); function;
	     function = code_next_namesake(linker->code, function))
		if (!function->is_local && !link_unit(linker, function->unit))
			return false;
	return !table_get_index(&linker->variables, name, &unit) || link_unit(linker, unit);
}

bool *find_linked_units(const struct findings *findings)
{
	const struct code *code = findings->code;
	const struct code_symbol *symbols = code->symbols.items;
	AUTO(linker_free) struct linker linker = {
		.code = code, .is_linked = mem_array(code->units.len, sizeof(bool))
	};

	if (!linker.is_linked || !link_roots(&linker, findings))
		return NULL;
	FOR_EACH(symbol, &code->symbols)
		if (symbol->role == ROLE_VARIABLE &&
		    !table_has(&linker.variables, symbol->name_hash) &&
		    !table_add_index(&linker.variables, symbol->name_hash, symbol->unit))
			return NULL;
	while (linker.pending.len) {
		size_t unit = linker.pending.items[--linker.pending.len];
		// The symbols are in the order of their units.
		for (size_t i = LOWER_BOUND(symbols, code->symbols.len, item->unit < unit);
		     i < code->symbols.len && symbols[i].unit == unit; i++)
			if (symbols[i].role == ROLE_NEEDED &&
			    !link_definitions(&linker, symbols[i].name_hash))
				return NULL;
	}
	return TAKE(linker.is_linked);
}
