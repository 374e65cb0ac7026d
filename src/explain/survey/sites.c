#include "explain/survey/sites.h"

#include "base/memory.h"
#include "base/search.h"

static int compare_sites(const void *left, const void *right)
{
	const struct code_site *a = left, *b = right;
	int order = sample_location_compare(a->at, b->at);

	return order ? order : COMPARE(a->callee, b->callee);
}

void code_sites_sort(struct code_sites *sites)
{
	size_t kept = 0;

	mem_sort(sites->items, sites->len, sizeof(*sites->items), compare_sites);
	FOR_EACH(site, sites)
		if (!kept || compare_sites(site, &sites->items[kept - 1]))
			sites->items[kept++] = *site;
	sites->len = kept;
}

// Returns how many sites come before that sample_location_key().
static size_t count_before(const struct code_sites *sites, uint64_t key)
{
	return LOWER_BOUND(sites->items, sites->len, sample_location_key(item->at) < key);
}

static struct code_sites sites_from(const struct code_sites *sites, struct sample_location at,
                                    uint64_t places)
{
	size_t first = count_before(sites, sample_location_key(at));
	size_t end = count_before(sites, saturating_add(sample_location_key(at), places));

	return (struct code_sites){ end > first ? sites->items + first : NULL, end - first, 0 };
}

struct code_sites code_sites_on_line(const struct code_sites *sites, uint32_t line)
{
	return sites_from(sites, (struct sample_location){ line, 0 }, UINT64_C(1) << 32);
}

struct code_sites code_sites_at(const struct code_sites *sites, struct sample_location at)
{
	return sites_from(sites, at, 1);
}

size_t code_sites_count_lines(const struct code_sites *sites)
{
	size_t count = 0;

	FOR_EACH(site, sites)
		count += site == sites->items || site->at.line != site[-1].at.line;
	return count;
}

bool code_sites_have_call(struct code_sites sites, uint64_t callee)
{
	FOR_EACH(site, &sites)
		if (site->callee == callee)
			return true;
	return false;
}

bool code_sites_fit(struct code_sites sites, uint64_t callee)
{
	return callee == CODE_NO_CALL ? sites.len != 0
	                              : code_sites_have_call(sites, callee) ||
	                                        code_sites_have_call(sites, CODE_ANY_CALLEE);
}
