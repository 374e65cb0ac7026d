#include "profile/sections.h"

#include "instr/indexed/lookup.h"
#include "memprof/merge.h"

static struct pgokit_error *read_sections(const struct indexed_file *indexed,
                                          struct instr_profile *out)
{
	out->origin = indexed->origin;
	out->origin.has_records = indexed->item_count > 0;
	return indexed_file_read_sections(indexed, out);
}

struct pgokit_error *profile_read_memprof(struct loaded_profile *profile,
                                          const struct warnings *warnings)
{
	struct profile_file *file = &profile->file;
	struct indexed_file indexed;
	struct pgokit_error *err;

	if (file->format != PROFILE_INSTR_INDEXED)
		return profile_read(profile, warnings);
	if ((err = indexed_file_open(&file->input, &indexed)))
		return err;
	if (!(indexed.origin.flags & INSTR_MEMPROF))
		return profile_read(profile, warnings);
	if ((err = read_sections(&indexed, &file->instr)) ||
	    (err = indexed_read_memprof(&file->input, &indexed.origin, &file->memprof_header,
	                                &file->memprof)))
		return err;
	return memprof_finish(&file->memprof);
}

struct pgokit_error *profile_read_traces(struct loaded_profile *profile,
                                         const struct warnings *warnings)
{
	struct instr_profile *out = &profile->file.instr;
	AUTO(table_free) struct table sought = { 0 };
	struct indexed_file indexed;
	struct pgokit_error *err;

	if (profile->file.format != PROFILE_INSTR_INDEXED)
		return profile_read(profile, warnings);
	if ((err = indexed_file_open(&profile->file.input, &indexed)))
		return err;
	if ((err = indexed_lookup_check(&indexed))) {
		error_free(err); // Reading the records in turn needs no buckets.
		return profile_read(profile, warnings);
	}
	if ((err = read_sections(&indexed, out)))
		return err;
	AUTO(indexed_lookup_free) struct indexed_lookup lookup = indexed_lookup_new(&indexed, out);
	FOR_EACH(trace, &out->traces) {
		for (size_t i = 0; i < trace->len; i++) {
			uint64_t hash = trace->name_hashes[i];
			if (table_has(&sought, hash))
				continue;
			if (!table_add_index(&sought, hash, 0))
				return error_no_memory();
			if ((err = indexed_lookup_records(&lookup, hash)))
				return err;
		}
	}
	return NULL;
}
