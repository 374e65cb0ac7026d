#include "library/builder.h"

#include "base/io/output.h"
#include "library/constants.h"
#include "library/profile.h"
#include "library/write.h"

static bool copy_names(struct name_pool *pool, const struct name_list *from, struct name_list *into)
{
	FOR_EACH(name, from) {
		const struct name *copy = name_pool_add(pool, name_str(*name), (*name)->hash);
		if (!copy || !VECTOR_PUSH(into, copy))
			return false;
	}
	return true;
}

static bool copy_extras(const struct instr_profile *from, struct instr_profile *into)
{
	FOR_EACH(id, &from->binary_ids) {
		struct str copy = { arena_copy(&into->arena, id->data, id->len, 1), id->len };
		if (!copy.data || !VECTOR_PUSH(&into->binary_ids, copy))
			return false;
	}
	FOR_EACH(trace, &from->traces) {
		struct instr_trace copy = *trace;
		copy.name_hashes =
			arena_copy(&into->arena, trace->name_hashes, trace->len, sizeof(uint64_t));
		if (!copy.name_hashes || !VECTOR_PUSH(&into->traces, copy))
			return false;
	}
	into->traces_seen = from->traces_seen;
	return copy_names(into->names, &from->vtable_names, &into->vtable_names);
}

// The meaning of front-end hashes and of bitmaps depends on the version of the format. So the new
// records count as those of an indexed file, or of text if the version is 0.
static void set_version(struct pgokit_builder *builder, uint32_t version)
{
	builder->base.instr.origin.format = version ? INSTR_FORMAT_INDEXED : INSTR_FORMAT_TEXT;
	builder->base.instr.origin.version = version;
}

static struct pgokit_error *start_like(struct pgokit_builder *builder,
                                       const struct merged_profile *model)
{
	struct merged_profile *base = &builder->base;

	if (!memprof_is_empty(&model->memprof))
		warning(&builder->warnings,
		        "a builder cannot hold MemProf data, so that is left out");
	base->is_sample = model->is_sample;
	base->samples.flags = model->samples.flags;
	base->instr.origin = model->instr.origin;
	set_version(builder, library_indexed_version(model));
	return copy_names(&base->names, &model->samples.symbols, &base->samples.symbols) &&
	                       copy_extras(&model->instr, &base->instr)
	               ? NULL
	               : error_no_memory();
}

struct pgokit_error *pgokit_builder_new(const struct pgokit_builder_opts *opts,
                                        struct pgokit_builder **out)
{
	struct pgokit_builder *builder;
	struct building building;
	struct pgokit_error *err;

	if ((err = building_from_opts(opts, &building)))
		return err;
	if (building.like && building.like->has_chosen_functions)
		return error_new(
			ERROR_USAGE,
			"like needs a whole profile, not one from pgokit_profile_open_functions()");
	if (!(builder = mem_array(1, sizeof(*builder))))
		return error_no_memory();
	builder->warnings = building.warnings;
	builder->takes_bitmaps = building.like || building.release;
	merged_profile_init(&builder->base);
	if (building.release)
		set_version(builder, instr_release_version(building.release));
	err = building.like ? start_like(builder, &building.like->merged)
	                    : flags_from_public(building.flags, &builder->base);
	if (err)
		pgokit_builder_free(builder);
	else
		*out = builder;
	return err;
}

static struct pgokit_error *build(struct pgokit_builder *builder,
                                  const struct pgokit_write_opts *opts, struct buffer *out)
{
	AUTO(merged_profile_free) struct merged_profile merged = { 0 };
	struct pgokit_error *err;
	struct writing writing;

	if ((err = writing_from_opts(opts, &writing)) || (err = builder_assemble(builder, &merged)))
		return err;
	return write_merged(&merged, &writing, &builder->warnings, out);
}

struct pgokit_error *pgokit_builder_write_file(struct pgokit_builder *builder,
                                               const struct pgokit_write_opts *opts,
                                               const char *path)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct pgokit_error *err = build(builder, opts, &out);

	return err ? err : output_write(path, &out);
}

struct pgokit_error *pgokit_builder_write_buffer(struct pgokit_builder *builder,
                                                 const struct pgokit_write_opts *opts, void **data,
                                                 size_t *size)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct pgokit_error *err = build(builder, opts, &out);

	return err ? err : hand_out(&out, data, size);
}

void pgokit_builder_free(struct pgokit_builder *builder)
{
	if (!builder)
		return;
	FOR_EACH(draft, &builder->drafts)
		draft_free(*draft);
	free((void *)builder->drafts.items);
	merged_profile_free(&builder->base);
	arena_free(&builder->arena);
	free(builder);
}
