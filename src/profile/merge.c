#include "profile/merge.h"

#include <stdatomic.h>

#include "base/pool.h"
#include "instr/merge.h"
#include "instr/rewrite.h"
#include "memprof/merge.h"
#include "sample/add.h"

// Each thread has sums of its own, and beyond this many they cost more than they gain.
enum {
	MAX_DEFAULT_THREADS = 16,
	MAX_THREADS = 256
};

struct worker {
	struct profile_file file;
	struct instr_adder adder;
	struct memprof_profile memprof;
};

struct merge {
	const struct merge_input *inputs;
	size_t input_count;
	const struct merge_options *options;
	struct read_context context;
	struct worker *workers;
	unsigned worker_count;
	struct instr_merger counters;
	struct sample_merger samples;
	struct notes notes;
	atomic_bool out_of_memory;

	pthread_mutex_t lock; // for the rest
	struct witness formats[PROFILE_MEMPROF_YAML + 1];
	VECTOR(size_t) truncated; // inputs to salvage once the names of all others are known
	VECTOR(size_t) sample_inputs;
	size_t done;
};

static void merge_free(struct merge *merge)
{
	for (unsigned i = 0; i < merge->worker_count; i++) {
		profile_file_free(&merge->workers[i].file);
		instr_adder_free(&merge->workers[i].adder);
		memprof_free(&merge->workers[i].memprof);
	}
	free(merge->workers);
	read_context_close(&merge->context);
	instr_merger_free(&merge->counters);
	sample_merger_free(&merge->samples);
	notes_free(&merge->notes);
	free(merge->truncated.items);
	free(merge->sample_inputs.items);
}

static struct pgokit_error *add_counters(struct merge *merge, struct worker *worker,
                                         uint64_t weight, struct witness input)
{
	const struct renames *renames = merge->options->renames;
	struct profile_file *file = &worker->file;
	struct pgokit_error *err;

	if (file->format == PROFILE_INSTR_RAW && !renames)
		return instr_merger_add_raw(&merge->counters, &worker->adder, &file->raw, weight,
		                            input);
	if ((file->format == PROFILE_INSTR_RAW &&
	     (err = raw_reader_to_profile(&file->raw, &file->instr))) ||
	    (renames && (err = instr_rename(&file->instr, renames))))
		return err;
	return instr_merger_add(&merge->counters, &worker->adder, &file->instr, weight, input);
}

static struct pgokit_error *add_file(struct merge *merge, struct worker *worker,
                                     struct witness input)
{
	const struct renames *renames = merge->options->renames;
	uint64_t weight = merge->inputs[input.position].weight;
	struct profile_file *file = &worker->file;
	struct pgokit_error *err;

	if (file->format == PROFILE_SAMPLE) {
		if (renames && (err = sample_rename(&file->samples, renames)))
			return err;
		return sample_merger_add(&merge->samples, &file->samples, weight, input.path,
		                         input.position);
	}
	if (!memprof_is_empty(&file->memprof) &&
	    (err = memprof_merge(&worker->memprof, &file->memprof, weight)))
		return err;
	bool has_counters = file->format == PROFILE_INSTR_RAW ||
	                    file->format == PROFILE_INSTR_INDEXED ||
	                    file->format == PROFILE_INSTR_TEXT;
	return has_counters ? add_counters(merge, worker, weight, input) : NULL;
}

struct input_notes {
	struct notes *notes;
	size_t position;
};

static void note_warning(void *context, const char *message)
{
	const struct input_notes *input = context;

	notes_add_warning(input->notes, input->position, message);
}

// A stream cannot be read again.
static bool can_retry(const struct merge_input *input, const struct profile_file *file,
                      const struct pgokit_error *err)
{
	return err->code == ERROR_TRUNCATED && file->format == PROFILE_INSTR_RAW &&
	       (file->input.is_regular || input->bytes.data);
}

static bool may_skip(const struct merge_options *options)
{
	return options->failure_mode != FAIL_IF_ANY || options->input_errors;
}

// Whether samples go into the sum just as they are read, and a bad file ends the merge.
static bool may_add_early(const struct merge_options *options)
{
	return !may_skip(options) && !options->renames &&
	       options->read.fs_pass == SAMPLE_FS_PASS_LAST;
}

// Notes of comments pass for an empty profile, and a log line like "started 12:30:05" for samples.
static struct pgokit_error *check_has_substance(const struct profile_file *file, const char *path)
{
	bool has_lines =
		file->format != PROFILE_EMPTY && (file->format != PROFILE_SAMPLE ||
	                                          file->sample_origin.format != SAMPLE_FORMAT_TEXT);

	FOR_EACH(function, &file->samples.functions)
		has_lines |= (*function)->lines.len || (*function)->inlinees.len;
	return has_lines ? NULL : error_new(ERROR_INVALID, "%s: it holds no counts", path);
}

static void merge_input(struct merge *merge, struct worker *worker, size_t position,
                        enum raw_salvage salvage)
{
	const struct merge_input *source = &merge->inputs[position];
	const struct witness input = { source->path, position };
	struct input_notes notes = { &merge->notes, position };
	const struct warnings warnings = { note_warning, &notes };
	struct profile_file *file = &worker->file;
	struct pgokit_error *err;

	if (merge->out_of_memory)
		return;
	if (may_add_early(merge->options))
		file->sample_outlet =
			(struct sample_outlet){ &merge->samples, merge->inputs[position].weight };
	err = source->bytes.data ? profile_file_open_bytes(file, input.path, source->bytes)
	                         : profile_file_open(file, input.path);
	if (!err)
		err = profile_file_read(file, salvage, &warnings);
	if (!err && merge->options->input_errors)
		err = check_has_substance(file, input.path);
	if (!err)
		err = add_file(merge, worker, input);
	if (!err && file->format == PROFILE_EMPTY)
		warning(&warnings, "%s: the file is empty, so it adds nothing", input.path);
	bool retry = err && salvage == RAW_SALVAGE_WITH_OWN_NAMES && can_retry(source, file, err);
	if (err && !retry && !merge->options->input_errors)
		notes_add_failure(&merge->notes, position, input.path, err);

	pthread_mutex_lock(&merge->lock);
	if (!err)
		witness_keep_earlier(&merge->formats[file->format], input);
	if ((err && err->code == ERROR_NO_MEMORY) ||
	    (!err && file->format == PROFILE_SAMPLE && may_skip(merge->options) &&
	     !VECTOR_PUSH(&merge->sample_inputs, position)) ||
	    (retry && !VECTOR_PUSH(&merge->truncated, position)))
		merge->out_of_memory = true;
	if (!retry && merge->options->progress)
		merge->options->progress(++merge->done, merge->input_count);
	pthread_mutex_unlock(&merge->lock);
	if (!retry && merge->options->input_errors)
		merge->options->input_errors[position] = TAKE(err);
	error_free(err);
}

static void first_pass(void *context, unsigned worker, size_t job)
{
	struct merge *merge = context;

	merge_input(merge, &merge->workers[worker], job,
	            merge->options->salvage ? RAW_SALVAGE_WITH_OWN_NAMES : RAW_SALVAGE_NOTHING);
}

static void second_pass(void *context, unsigned worker, size_t job)
{
	struct merge *merge = context;

	merge_input(merge, &merge->workers[worker], merge->truncated.items[job],
	            RAW_SALVAGE_WITH_ANY_NAMES);
}

static struct pgokit_error *read_inputs(struct merge *merge)
{
	uint64_t threads = merge->options->threads;

	threads = threads ? min_u64(threads, MAX_THREADS)
	                  : min_u64(pool_processor_count(), MAX_DEFAULT_THREADS);
	threads = max_u64(1, min_u64(threads, merge->input_count));
	if (!(merge->workers = mem_array((size_t)threads, sizeof(struct worker))))
		return error_no_memory();
	for (; merge->worker_count < threads; merge->worker_count++)
		merge->workers[merge->worker_count].file = profile_file_new(&merge->context);
	pool_run(merge->worker_count, merge->input_count, first_pass, merge);
	if (merge->truncated.len)
		pool_run(merge->worker_count, merge->truncated.len, second_pass, merge);
	// Freed now, this memory serves to build the result.
	for (unsigned i = 0; i < merge->worker_count; i++)
		profile_file_free(&merge->workers[i].file);
	raw_cache_free(&merge->context.layouts);
	return merge->out_of_memory ? error_no_memory() : NULL;
}

// With samples among other inputs, this is an error; or they are skipped, as by llvm-profdata.
static struct pgokit_error *settle_kind(struct merge *merge)
{
	const struct merge_options *options = merge->options;
	unsigned other = PROFILE_EMPTY + 1;

	while (other < ARRAY_LEN(merge->formats) &&
	       (other == PROFILE_SAMPLE || !merge->formats[other].path))
		other++;
	if (other == ARRAY_LEN(merge->formats) || !merge->formats[PROFILE_SAMPLE].path)
		return NULL;
	const char *rival = merge->formats[other].path,
		   *kind = profile_format_phrase(PROFILE_SAMPLE);
	if (!may_skip(options))
		return error_new(ERROR_USAGE,
		                 "cannot merge profiles of different kinds: %s is %s, and %s is %s",
		                 merge->formats[PROFILE_SAMPLE].path, kind, rival,
		                 profile_format_phrase(other));
	FOR_EACH(position, &merge->sample_inputs) {
		const char *path = merge->inputs[*position].path;
		struct pgokit_error *err =
			error_new(ERROR_INVALID, "%s: this is %s, but %s is %s", path, kind, rival,
		                  profile_format_phrase(other));
		if (options->input_errors)
			options->input_errors[*position] = TAKE(err);
		else
			notes_add_failure(&merge->notes, *position, path, err);
		error_free(err);
	}
	merge->formats[PROFILE_SAMPLE].path = NULL;
	return NULL;
}

static struct pgokit_error *finish_samples(struct merge *merge, const struct warnings *warnings,
                                           struct merged_profile *out)
{
	struct pgokit_error *err;

	if ((err = sample_merger_check(&merge->samples)))
		return err;
	out->samples = merge->samples.sum;
	merge->samples.sum = (struct sample_profile){ 0 };
	return sample_profile_settle(&out->samples, warnings);
}

static struct pgokit_error *finish_counters(struct merge *merge, const struct warnings *warnings,
                                            struct merged_profile *out)
{
	struct worker *first = merge->workers;
	struct pgokit_error *err;

	out->census = merge->counters.census;
	if ((err = instr_census_check(&out->census, merge->options->allow_mixed_kinds, warnings)))
		return err;
	out->memprof = first->memprof;
	first->memprof = (struct memprof_profile){ 0 };
	for (struct worker *other = first + 1; other != first + merge->worker_count; other++)
		if ((err = instr_merger_combine(&merge->counters, &first->adder, &other->adder)) ||
		    (err = memprof_merge(&out->memprof, &other->memprof, 1)))
			return err;
	if ((err = instr_merger_finish(&merge->counters, &first->adder, warnings, &out->instr)) ||
	    (err = memprof_finish(&out->memprof)))
		return err;
	if (out->memprof.overflowed)
		warning(warnings, "counter overflow in the MemProf data; some totals are capped");
	if (merge->options->renames && !memprof_is_empty(&out->memprof))
		warning(warnings, "the remapping file does not apply to MemProf data");
	return NULL;
}

struct pgokit_error *profile_merge(const struct merge_input *inputs, size_t input_count,
                                   const struct merge_options *options,
                                   const struct warnings *warnings, struct merged_profile *out)
{
	*out = (struct merged_profile){ .names = NAME_POOL_INIT,
		                        .instr.names = &out->names,
		                        .samples.names = &out->names };
	AUTO(merge_free) struct merge merge = {
		.inputs = inputs,
		.input_count = input_count,
		.options = options,
		.counters = INSTR_MERGER_INIT,
		.samples = SAMPLE_MERGER_INIT(&out->names),
		.notes = NOTES_INIT,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct pgokit_error *err;

	merge.counters.traces.capacity = options->trace_capacity;
	merge.counters.traces.max_length = options->max_trace_length;
	if ((err = read_context_open(&merge.context, &options->read, &out->names)) ||
	    (err = read_inputs(&merge)) || (err = settle_kind(&merge)))
		return err;
	if (merge.context.correlation)
		correlation_report(merge.context.correlation, warnings);
	if ((err = notes_report(&merge.notes, input_count, options->failure_mode, warnings)))
		return err;
	out->had_raw_counters = merge.formats[PROFILE_INSTR_RAW].path != NULL;
	out->had_raw_memprof = merge.formats[PROFILE_MEMPROF_RAW].path != NULL;
	out->is_sample =
		merge.formats[PROFILE_SAMPLE].path || options->read.kind == PROFILE_KIND_SAMPLE;
	return out->is_sample ? finish_samples(&merge, warnings, out)
	                      : finish_counters(&merge, warnings, out);
}

void merged_profile_free(struct merged_profile *profile)
{
	sample_profile_free(&profile->samples);
	instr_profile_free(&profile->instr);
	memprof_free(&profile->memprof);
	name_pool_free(&profile->names);
}
