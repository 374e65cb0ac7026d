#include "base/io/output.h"
#include "library/write.h"

struct pgokit_merger {
	struct reading reading;
	VECTOR(struct merge_input) inputs;
	struct arena arena; // the copies of what the caller gave
};

static bool keep_text(struct pgokit_merger *merger, const char **text)
{
	return !*text || (*text = arena_copy(&merger->arena, *text, strlen(*text) + 1, 1));
}

struct pgokit_error *pgokit_merger_new(const struct pgokit_read_opts *opts,
                                       struct pgokit_merger **out)
{
	struct pgokit_merger *merger = mem_array(1, sizeof(*merger));

	if (!merger)
		return error_no_memory();
	struct read_options *read = &merger->reading.merge.read;
	struct pgokit_error *err = reading_from_opts(opts, &merger->reading);
	if (!err && !(keep_text(merger, &read->profiled_binary) &&
	              keep_text(merger, &read->correlation.path)))
		err = error_no_memory();
	if (err)
		pgokit_merger_free(merger);
	else
		*out = merger;
	return err;
}

static struct pgokit_error *add_input(struct pgokit_merger *merger, struct merge_input input)
{
	if (!input.weight)
		return error_new(ERROR_USAGE, "%s: a weight must be at least 1", input.path);
	return keep_text(merger, &input.path) && VECTOR_PUSH(&merger->inputs, input)
	               ? NULL
	               : error_no_memory();
}

struct pgokit_error *pgokit_merger_add_file(struct pgokit_merger *merger, const char *path,
                                            uint64_t weight)
{
	return add_input(merger, (struct merge_input){ .path = path, .weight = weight });
}

struct pgokit_error *pgokit_merger_add_buffer(struct pgokit_merger *merger, const char *name,
                                              const void *data, size_t size, uint64_t weight)
{
	const char *copy = arena_copy(&merger->arena, data, size, 1);

	return copy ? add_input(merger, (struct merge_input){ name, weight, { copy, size } })
	            : error_no_memory();
}

static struct pgokit_error *merge(const struct pgokit_merger *merger,
                                  const struct pgokit_write_opts *opts, struct buffer *out)
{
	AUTO(merged_profile_free) struct merged_profile merged = { 0 };
	const struct warnings *warnings = &merger->reading.warnings;
	struct pgokit_error *err;
	struct writing writing;

	if (!merger->inputs.len)
		return error_new(ERROR_USAGE, "the merger has no inputs");
	if ((err = writing_from_opts(opts, &writing)) ||
	    (err = profile_merge(merger->inputs.items, merger->inputs.len, &merger->reading.merge,
	                         warnings, &merged)))
		return err;
	return write_merged(&merged, &writing, warnings, out);
}

struct pgokit_error *pgokit_merger_write_file(const struct pgokit_merger *merger,
                                              const struct pgokit_write_opts *opts,
                                              const char *path)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct pgokit_error *err = merge(merger, opts, &out);

	return err ? err : output_write(path, &out);
}

struct pgokit_error *pgokit_merger_write_buffer(const struct pgokit_merger *merger,
                                                const struct pgokit_write_opts *opts, void **data,
                                                size_t *size)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	struct pgokit_error *err = merge(merger, opts, &out);

	return err ? err : hand_out(&out, data, size);
}

void pgokit_merger_free(struct pgokit_merger *merger)
{
	if (!merger)
		return;
	free(merger->inputs.items);
	arena_free(&merger->arena);
	free(merger);
}
