#include "sample/symbol_list.h"

#include <inttypes.h>
#include <stdio.h>

static int compare_with_name(const void *text, const void *name)
{
	return str_compare(*(const struct str *)text, name_str(*(const struct name *const *)name));
}

static bool has_text(const struct name_list *symbols, struct str text)
{
	return symbols->len && bsearch(&text, (const void *)symbols->items, symbols->len,
	                               sizeof(*symbols->items), compare_with_name);
}

bool sample_lists_symbol(const struct sample_profile *profile, struct str name)
{
	char digits[24];

	if (has_text(&profile->symbols, name))
		return true;
	(void)snprintf(digits, sizeof(digits), "%" PRIu64, name_hash(name));
	return has_text(&profile->symbols, str_from(digits));
}

static const struct name *find_spelling(const struct sample_name_set *mentioned, uint64_t hash)
{
	size_t position;

	if (!table_get_index(&mentioned->index, hash, &position))
		return NULL;
	const struct name *name = mentioned->list.items[position];
	return sample_name_is_hash(name) ? NULL : name;
}

bool sample_spell_symbols(const struct sample_profile *profile,
                          const struct sample_name_set *mentioned, struct name_list *out,
                          size_t *nameless)
{
	AUTO(table_free) struct table spelled = { 0 };

	*nameless = 0;
	FOR_EACH(symbol, &profile->symbols)
		if (!sample_name_is_hash(*symbol) && !VECTOR_PUSH(out, *symbol))
			return false;
	if (out->len == profile->symbols.len)
		return true;
	FOR_EACH(symbol, out)
		if (!table_add(&spelled, (*symbol)->hash, *symbol))
			return false;
	FOR_EACH(symbol, &profile->symbols) {
		if (table_get(&spelled, (*symbol)->hash))
			continue;
		const struct name *name = find_spelling(mentioned, (*symbol)->hash);
		if (!name)
			++*nameless;
		else if (!VECTOR_PUSH(out, name))
			return false;
	}
	name_list_sort_unique(out);
	return true;
}
