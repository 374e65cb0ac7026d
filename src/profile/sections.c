#include "profile/sections.h"

#include "instr/indexed/file.h"
#include "memprof/merge.h"

// Leaves `*indexed` all zeros for a file of another format.
static struct pgokit_error *open_indexed(struct profile_file *file, struct indexed_file *indexed)
{
	*indexed = (struct indexed_file){ 0 };
	return file->format == PROFILE_INSTR_INDEXED ? indexed_file_open(&file->input, indexed)
	                                             : NULL;
}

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

	if ((err = open_indexed(file, &indexed)))
		return err;
	if (!(indexed.origin.flags & INSTR_MEMPROF))
		return profile_read(profile, warnings);
	if ((err = read_sections(&indexed, &file->instr)) ||
	    (err = indexed_read_memprof(&file->input, &indexed.origin, &file->memprof_header,
	                                &file->memprof)))
		return err;
	return memprof_finish(&file->memprof);
}
