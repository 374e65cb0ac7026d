#include "profile/sections.h"

#include "instr/indexed/lookup.h"
#include "memprof/merge.h"

enum {
	// A look-up makes system calls, and costs as much as reading about this many records in
	// turn.
	RECORDS_PER_LOOKUP = 8,
	FEW_LOOKUPS = 1024, // which take too little time to matter
};

struct hash_list {
	uint64_t *items;
	size_t len, capacity;
};

static struct pgokit_error *read_sections(const struct indexed_file *indexed,
                                          struct instr_profile *out)
{
	out->origin = indexed->origin;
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

// Lists the name hash of each traced function once, and stops when it has more than `most`.
static bool list_traced(const struct instr_profile *profile, uint64_t most, struct hash_list *out)
{
	AUTO(table_free) struct table listed = { 0 };

	FOR_EACH(trace, &profile->traces) {
		for (size_t i = 0; i < trace->len && out->len <= most; i++) {
			uint64_t hash = trace->name_hashes[i];
			if (!table_has(&listed, hash) &&
			    (!table_include(&listed, hash) || !VECTOR_PUSH(out, hash)))
				return false;
		}
	}
	return true;
}

struct pgokit_error *profile_read_traces(struct loaded_profile *profile,
                                         const struct warnings *warnings)
{
	struct instr_profile *out = &profile->file.instr;
	AUTO_FREE struct hash_list traced = { 0 };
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
	uint64_t most = max_u64(FEW_LOOKUPS, indexed.item_count / RECORDS_PER_LOOKUP);
	if (!list_traced(out, most, &traced))
		return error_no_memory();
	if (traced.len > most) {
		instr_profile_free(out);
		return profile_read(profile, warnings);
	}
	AUTO(indexed_lookup_free) struct indexed_lookup lookup = indexed_lookup_new(&indexed, out);
	FOR_EACH(hash, &traced)
		if ((err = indexed_lookup_records(&lookup, *hash)))
			return err;
	return NULL;
}
