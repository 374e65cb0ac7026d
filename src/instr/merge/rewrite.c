#include "instr/merge/rewrite.h"

static bool rename_name(struct name_pool *pool, const struct renames *renames,
                        const struct name **name)
{
	const struct name *renamed = renames_find(renames, (*name)->hash);

	return !renamed || (*name = name_pool_intern(pool, name_str(renamed)));
}

static void rename_hash(const struct renames *renames, uint64_t *hash)
{
	const struct name *renamed = renames_find(renames, *hash);

	if (renamed)
		*hash = renamed->hash;
}

static void rename_values(const struct instr_record *record, enum value_kind kind,
                          const struct renames *renames)
{
	for (size_t i = 0; i < record->shape.sites[kind]; i++)
		FOR_EACH(value, instr_record_site(record, kind, i))
			rename_hash(renames, &value->value);
}

struct pgokit_error *instr_rename(struct instr_profile *profile, const struct renames *renames)
{
	FOR_EACH(record, &profile->records) {
		if (!rename_name(profile->names, renames, &record->name))
			return error_no_memory();
		rename_values(record, VALUE_CALL_TARGET, renames);
		rename_values(record, VALUE_VTABLE, renames);
	}
	FOR_EACH(name, &profile->vtable_names)
		if (!rename_name(profile->names, renames, name))
			return error_no_memory();
	FOR_EACH(trace, &profile->traces)
		for (size_t i = 0; i < trace->len; i++)
			rename_hash(renames, &trace->name_hashes[i]);
	return NULL;
}

static bool any_ran(const struct instr_record *records, size_t len)
{
	for (const struct instr_record *record = records; record != records + len; record++) {
		if (instr_record_max(record))
			return true;
		for (size_t i = 0; i < record->shape.bitmap_bytes; i++)
			if (record->bitmap[i])
				return true;
	}
	return false;
}

void instr_select(struct instr_profile *profile, const struct name_filter *filter, bool sparse)
{
	struct instr_record *records = profile->records.items;
	size_t kept = 0;

	for (size_t first = 0, end; first < profile->records.len; first = end) {
		end = instr_profile_name_end(profile, first);
		if ((sparse && !any_ran(records + first, end - first)) ||
		    !name_filter_keeps(filter, records[first].name->text))
			continue;
		for (size_t i = first; i < end; i++)
			records[kept++] = records[i];
	}
	profile->records.len = kept;
}
