#include "apply/samples/names.h"

#include <ctype.h>

#include "ir/probes.h"
#include "ir/values.h"

#define UNIQUE "__uniq"

// Drops ".WORD.ANYTHING" from the end.
static struct str without_suffix(struct str name, const char *word)
{
	struct str stem, rest, last;

	if (str_split_last(name, '.', &rest, &last) && str_split_last(rest, '.', &stem, &last) &&
	    stem.len && str_equal(last, str_from(word)))
		return stem;
	return name;
}

struct str sample_plain_name(struct str name)
{
	if (!memchr(name.data, '.', name.len))
		return name;
	return without_suffix(without_suffix(name, "llvm"), "part");
}

struct str sample_without_unique_suffix(struct str name)
{
	return without_suffix(name, UNIQUE);
}

// Whether the profile has this name only as a hash. A suffix cannot be stripped from a hash, so the
// module's name has to be tried with its suffixes still on.
static bool is_bare_hash(const struct sample_matcher *matcher, uint64_t hash)
{
	size_t at;

	return table_get_index(&matcher->names.index, hash, &at) &&
	       sample_name_is_hash(matcher->names.list.items[at]);
}

uint64_t sample_key(const struct sample_matcher *matcher, struct str name)
{
	if (str_starts_with(name, "\1"))
		name = str_skip(name, 1);

	uint64_t hash = name_hash(name);
	if (!memchr(name.data, '.', name.len) || is_bare_hash(matcher, hash))
		return hash;
	name = sample_plain_name(name);
	hash = name_hash(name);
	if (matcher->keeps_unique_suffixes || is_bare_hash(matcher, hash))
		return hash;
	return name_hash(without_suffix(name, UNIQUE));
}

struct str sample_c_name(struct str mangled)
{
	size_t at = strlen("_ZL"), len = 0;

	if (!str_starts_with(mangled, "_ZL"))
		return mangled;
	while (at < mangled.len && len < mangled.len && isdigit((unsigned char)mangled.data[at]))
		len = 10 * len + (size_t)(mangled.data[at++] - '0');
	return len <= mangled.len - at ? (struct str){ mangled.data + at, len } : mangled;
}

// Given a profile name with a unique suffix, sets `lacks_unique_suffix` on the static function that
// has the same name without the suffix, if there is one.
static void note_unique_name(struct sample_matcher *matcher, struct str name)
{
	struct str stem = without_suffix(sample_plain_name(name), UNIQUE);
	struct sample_unit *unit = sample_unit_by_key(matcher, name_hash(stem));

	if (!unit)
		unit = sample_unit_by_key(matcher, name_hash(sample_c_name(stem)));
	if (unit && ir_is_local(unit->match->function))
		unit->match->lacks_unique_suffix = true;
}

static bool is_unique(const struct name *name)
{
	return str_contains(name_str(name), "." UNIQUE ".");
}

static bool collect_names(struct sample_matcher *matcher)
{
	if (!sample_collect_names(&matcher->profile->functions, &matcher->names))
		return false;
	FOR_EACH(name, &matcher->mentions->names)
		if (!sample_name_set_add(&matcher->names, *name))
			return false;
	matcher->keeps_unique_suffixes = (matcher->profile->flags & SAMPLE_UNIQUE_SUFFIXES) ||
	                                 matcher->mentions->has_unique_suffixes;
	FOR_EACH(name, &matcher->names.list)
		matcher->keeps_unique_suffixes |= is_unique(*name);
	return true;
}

static struct pgokit_error *index_checksums(struct sample_matcher *matcher)
{
	struct ir_probe_checksums list = { 0 };
	struct pgokit_error *err = ir_probe_checksums(matcher->ir, &list);

	for (size_t i = 0; !err && i < list.len; i++) {
		const uint64_t *checksum =
			arena_copy(&matcher->arena, &list.items[i].checksum, 1, sizeof(*checksum));

		if (!checksum || !table_add(&matcher->checksums,
		                            sample_key(matcher, list.items[i].name), checksum))
			err = error_no_memory();
	}
	free(list.items);
	return err;
}

// Chooses the owner among functions that share a key. A first call with `only_exact` prefers the
// function whose full name hashes to the key. A second call falls back on the first function in the
// module.
static bool choose_owners(struct sample_matcher *matcher, bool only_exact)
{
	for (size_t i = 0; i < matcher->matches->len; i++) {
		struct sample_unit *unit = &matcher->units[i];

		if (unit->owner ||
		    (only_exact && unit->key != name_hash(ir_name(unit->match->function))))
			continue;
		if ((unit->owner = sample_unit_by_key(matcher, unit->key)))
			continue;
		unit->owner = unit;
		if (!table_add(&matcher->units_by_key, unit->key, unit))
			return false;
	}
	return true;
}

static bool add_unit(struct sample_matcher *matcher, LLVMValueRef function)
{
	struct sample_unit *unit = &matcher->units[matcher->matches->len];
	LLVMMetadataRef subprogram = ir_subprogram(function);

	unit->match = &matcher->matches->items[matcher->matches->len++];
	unit->match->function = function;
	unit->key = sample_key(matcher, ir_name(function));
	return table_add(&matcher->units_by_function, (uintptr_t)function, unit) &&
	       (!subprogram ||
	        table_add(&matcher->units_by_subprogram, (uintptr_t)subprogram, unit));
}

struct pgokit_error *sample_list_units(struct sample_matcher *matcher)
{
	size_t len = 0;

	for (LLVMValueRef function = NULL; (function = ir_next_definition(matcher->ir, function));)
		len++;
	matcher->units = mem_array(len, sizeof(*matcher->units));
	matcher->matches->items = mem_array(len, sizeof(*matcher->matches->items));
	if (!matcher->units || !matcher->matches->items || !collect_names(matcher))
		return error_no_memory();
	for (LLVMValueRef function = NULL; (function = ir_next_definition(matcher->ir, function));)
		if (!add_unit(matcher, function))
			return error_no_memory();
	if (!choose_owners(matcher, true) || !choose_owners(matcher, false))
		return error_no_memory();
	FOR_EACH(name, &matcher->names.list)
		if (is_unique(*name))
			note_unique_name(matcher, name_str(*name));
	return sample_has_probes(matcher) ? index_checksums(matcher) : NULL;
}
