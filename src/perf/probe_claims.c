#include "perf/probe_claims.h"

#include "binary/symbolizer.h"
#include "format/names/names.h"
#include "perf/sorted.h"

// What the functions whose names are their own show about how the program was built. A compile unit
// has probes in all of its functions or in none.
struct evidence {
	struct symbolizer *symbolizer; // NULL without debug information
	struct table probed_units, plain_units;
	bool has_probes_outside_units;
	bool has_unique_statics, has_plain_statics; // among the functions with probes
};

struct candidates {
	struct binary_symbol *items;
	size_t len, capacity;
};

static void evidence_free(struct evidence *evidence)
{
	symbolizer_free(&evidence->symbolizer);
	table_free(&evidence->probed_units);
	table_free(&evidence->plain_units);
}

static bool find_unit(const struct evidence *evidence, const struct binary_symbol *symbol,
                      size_t *unit)
{
	return evidence->symbolizer &&
	       symbolizer_find_unit(evidence->symbolizer, symbol->address, unit);
}

static bool has_probes(const struct pseudo_probes *probes, const struct binary_symbol *symbol)
{
	size_t i = FIRST_FROM(probes, symbol->address);

	return i < probes->len && probes->items[i].address - symbol->address < symbol->size;
}

static bool gather(const struct pseudo_probes *probes, const struct binary_symbols *functions,
                   struct evidence *evidence)
{
	FOR_EACH(symbol, functions) {
		// An alias says nothing that the first symbol at its address does not.
		if (!symbol->size ||
		    (symbol != functions->items && symbol[-1].address == symbol->address))
			continue;
		size_t unit;
		bool is_in_unit = find_unit(evidence, symbol, &unit);
		if (has_probes(probes, symbol)) {
			bool is_unique = strstr(symbol->name, ".__uniq.");
			evidence->has_unique_statics |= is_unique;
			evidence->has_plain_statics |= !is_unique && !symbol->is_global;
			evidence->has_probes_outside_units |= !is_in_unit;
			if (is_in_unit && !table_include(&evidence->probed_units, unit))
				return false;
		} else if (is_in_unit && !strchr(symbol->name, '.') &&
		           !pseudo_probes_describe(probes, name_hash(str_from(symbol->name))) &&
		           !table_include(&evidence->plain_units, unit)) {
			// A dot marks a function that the optimiser made, which may lack probes
			// anywhere.
			return false;
		}
	}
	return true;
}

// Probes need line tables, so a function without any has no probes, unless they were stripped.
static bool may_have_probes(const struct evidence *evidence, const struct binary_symbol *symbol)
{
	size_t unit;

	if (!find_unit(evidence, symbol, &unit))
		return !evidence->symbolizer || evidence->has_probes_outside_units;
	return table_has(&evidence->probed_units, unit) || !table_has(&evidence->plain_units, unit);
}

static bool surely_has_probes(const struct evidence *evidence, const struct binary_symbol *symbol)
{
	size_t unit;

	return find_unit(evidence, symbol, &unit) && table_has(&evidence->probed_units, unit);
}

// Where every static function with probes has a unique name, a plain name is a global function's.
static bool has_probed_linkage(const struct evidence *evidence, const struct binary_symbol *symbol)
{
	return symbol->is_global && evidence->has_unique_statics && !evidence->has_plain_statics;
}

// Keeps only the candidates that pass the test, if exactly `wanted` of them do.
static void narrow(struct candidates *candidates, size_t wanted, const struct evidence *evidence,
                   bool (*test)(const struct evidence *, const struct binary_symbol *))
{
	size_t count = 0;

	FOR_EACH(symbol, candidates)
		count += test(evidence, symbol);
	if (count != wanted)
		return;
	count = 0;
	FOR_EACH(symbol, candidates)
		if (test(evidence, symbol))
			candidates->items[count++] = *symbol;
	candidates->len = count;
}

static bool have_same_owner(const struct pseudo_probes *probes, size_t a, size_t b)
{
	const struct probe_owner *x = &probes->owners.items[a], *y = &probes->owners.items[b];

	if (x->guid != y->guid || x->call_index != y->call_index || !x->caller != !y->caller)
		return false;
	return !x->caller || have_same_owner(probes, x->caller - 1, y->caller - 1);
}

// Copies of one function, as from a header, have the same probes at the same offsets.
static bool are_copies(const struct pseudo_probes *probes, const struct probe_claim *a,
                       const struct probe_claim *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++) {
		const struct pseudo_probe *x = &probes->unplaced.items[a->first + i];
		const struct pseudo_probe *y = &probes->unplaced.items[b->first + i];
		if (x->address != y->address || x->index != y->index || x->is_call != y->is_call ||
		    x->discriminator != y->discriminator ||
		    !have_same_owner(probes, x->owner, y->owner))
			return false;
	}
	return a->count == b->count;
}

static bool fits(const struct pseudo_probes *probes, const struct probe_claim *claim,
                 const struct binary_symbol *symbol)
{
	for (size_t i = 0; i < claim->count; i++)
		if (probes->unplaced.items[claim->first + i].address > symbol->size)
			return false;
	return true;
}

static bool place(struct pseudo_probes *probes, const struct probe_claim *claim,
                  const struct binary_symbol *symbol)
{
	for (size_t i = 0; i < claim->count; i++) {
		struct pseudo_probe probe = probes->unplaced.items[claim->first + i];
		probe.address += symbol->address;
		if (!VECTOR_PUSH(probes, probe))
			return false;
	}
	return true;
}

// Settles `count` claims to one name. Returns false when memory runs out.
static bool settle_name(struct pseudo_probes *probes, const struct probe_claim *claims,
                        size_t count, const struct table *symbols, const struct evidence *evidence)
{
	struct table_search search = table_search(str_hash(str_from(claims->name)));
	AUTO_FREE struct candidates candidates = { 0 };
	bool is_one_function = true;

	for (size_t i = 1; i < count; i++)
		is_one_function &= are_copies(probes, claims, &claims[i]);
	for (const struct binary_symbol *symbol; (symbol = table_next(symbols, &search));) {
		bool is_new = true;
		FOR_EACH(known, &candidates)
			is_new &= known->address != symbol->address;
		if (is_new && strcmp(symbol->name, claims->name) == 0 &&
		    fits(probes, claims, symbol) && may_have_probes(evidence, symbol) &&
		    !VECTOR_PUSH(&candidates, *symbol))
			return false;
	}
	narrow(&candidates, count, evidence, surely_has_probes);
	narrow(&candidates, count, evidence, has_probed_linkage);
	// Fewer functions than claims remain if the linker has folded or discarded some copies.
	bool is_settled = is_one_function && candidates.len && candidates.len <= count;
	FOR_EACH(symbol, &candidates)
		is_settled &= symbol->size == candidates.items->size;
	if (!is_settled) {
		probes->ambiguous_name = claims->name;
		probes->ambiguous_count += count;
		return true;
	}
	FOR_EACH(symbol, &candidates)
		if (!place(probes, claims, symbol))
			return false;
	return true;
}

static int compare_claims(const void *a, const void *b)
{
	const struct probe_claim *x = a, *y = b;
	int order = strcmp(x->name, y->name);

	return order ? order : COMPARE(x->first, y->first);
}

struct pgokit_error *probe_claims_settle(struct pseudo_probes *probes,
                                         const struct binary_symbols *functions,
                                         struct binary *dwarf)
{
	AUTO(evidence_free) struct evidence evidence = { 0 };
	AUTO(table_free) struct table symbols = { 0 };
	struct probe_claim *claims = probes->claims.items;
	size_t count = probes->claims.len;

	if (!count)
		return NULL;
	// Debug information that cannot be read only means less evidence.
	if (binary_find_section(dwarf, ".debug_info").exists)
		error_free(symbolizer_new(dwarf, &evidence.symbolizer));
	if (!gather(probes, functions, &evidence))
		return error_no_memory();
	FOR_EACH(symbol, functions)
		if (!table_add(&symbols, str_hash(str_from(symbol->name)), symbol))
			return error_no_memory();
	mem_sort(claims, count, sizeof(*claims), compare_claims);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1;
		     end < count && strcmp(claims[end].name, claims[first].name) == 0;)
			end++;
		if (!settle_name(probes, &claims[first], end - first, &symbols, &evidence))
			return error_no_memory();
	}
	SORT_BY_ADDRESS(probes);
	return NULL;
}
