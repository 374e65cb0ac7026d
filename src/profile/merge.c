#include "profile/merge.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/threads/pool.h"
#include "memprof/merge.h"
#include "profile/merge_worker.h"
#include "sample/add.h"

enum {
	// A thread's memory grows with its file, so threads wait while this much is being read. A
	// large file is given several threads instead.
	MAX_BYTES_IN_PROGRESS = 256 << 20,
};

// Places in the list of inputs.
struct positions {
	size_t *items;
	size_t len, capacity;
};

struct merge {
	const struct merge_input *inputs;
	size_t input_count;
	struct merge_totals totals;
	struct merge_worker *workers;
	unsigned worker_count;

	// The state of the current pass over the inputs.
	struct positions pending;
	unsigned threads;
	enum raw_salvage salvage;

	pthread_mutex_t lock;                 // guards the members below
	_Atomic(struct pgokit_error *) fatal; // ends the merge; may be read without the lock
	struct input_ref formats[PROFILE_MEMPROF_YAML + 1];
	struct positions postponed, truncated; // to be read again; see `enum remedy`
	struct positions sample_inputs;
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
	read_context_close(&merge->totals.context);
	instr_merger_free(&merge->totals.counters);
	sample_merger_free(&merge->totals.samples);
	notes_free(&merge->totals.notes);
	free(merge->pending.items);
	free(merge->postponed.items);
	free(merge->truncated.items);
	free(merge->sample_inputs.items);
}

// What becomes of an input that failed.
enum remedy {
	REMEDY_NONE,          // it is bad, and the failure mode decides
	REMEDY_FEWER_THREADS, // it is read again, when fewer files are open at once
	REMEDY_OTHER_NAMES,   // it is salvaged, once the names of all other inputs are known
	REMEDY_STOP,          // the merge fails in every failure mode
};

static enum remedy choose_remedy(const struct merge *merge, const struct merge_input *input,
                                 const struct merge_worker *worker, const struct pgokit_error *err)
{
	const struct profile_file *file = &worker->file;
	// An input can be retried if it was never opened, or if it is a raw profile in a regular
	// file or in memory. A stream cannot be read twice, and part of a sample profile may
	// already be in the sum.
	bool can_repeat = !file->input.is_open && !input->bytes.data;

	can_repeat |=
		file->format == PROFILE_INSTR_RAW && (file->input.is_regular || input->bytes.data);
	if (err->code == ERROR_NO_MEMORY)
		return REMEDY_STOP;
	// If the file had passed its checks, it has changed since or can no longer be read.
	if (worker->is_adding)
		return merge_may_skip(merge->totals.options) ? REMEDY_STOP : REMEDY_NONE;
	if (errno_is_shortage(err->errnum))
		return can_repeat && merge->threads > 1 ? REMEDY_FEWER_THREADS : REMEDY_STOP;
	if (err->code == ERROR_TRUNCATED && merge->salvage == RAW_SALVAGE_WITH_OWN_NAMES &&
	    can_repeat)
		return REMEDY_OTHER_NAMES;
	return REMEDY_NONE;
}

// The caller holds the lock.
static bool record_success(struct merge *merge, enum profile_format format, size_t position)
{
	const struct input_ref input = { merge->inputs[position].path, position };

	input_ref_keep_earlier(&merge->formats[format], input);
	return format != PROFILE_SAMPLE || !merge_may_skip(merge->totals.options) ||
	       VECTOR_PUSH(&merge->sample_inputs, position);
}

// The caller holds the lock.
static void stop(struct merge *merge, struct pgokit_error *cause)
{
	if (merge->fatal)
		error_free(cause);
	else
		merge->fatal = cause;
}

static void merge_input(void *context, unsigned worker_index, size_t task)
{
	struct merge *merge = context;
	struct merge_worker *worker = &merge->workers[worker_index];
	size_t position = merge->pending.items[task];
	const struct merge_input *input = &merge->inputs[position];

	if (merge->fatal)
		return;
	errno = 0;
	struct pgokit_error *err = error_blame_shortage(
		merge_worker_add(&merge->totals, worker, input, position, merge->salvage));
	enum remedy remedy = err ? choose_remedy(merge, input, worker, err) : REMEDY_NONE;
	const enum profile_format format = worker->file.format;
	merge_worker_close_file(&merge->totals, worker);
	if (err && remedy == REMEDY_NONE && merge->totals.options->input_errors)
		merge->totals.options->input_errors[position] = error_copy(err);
	else if (err && remedy == REMEDY_NONE)
		notes_add_failure(&merge->totals.notes, position, input->path, err);

	pthread_mutex_lock(&merge->lock);
	if (remedy == REMEDY_STOP)
		stop(merge, TAKE(err));
	else if ((!err && !record_success(merge, format, position)) ||
	         (remedy == REMEDY_FEWER_THREADS && !VECTOR_PUSH(&merge->postponed, position)) ||
	         (remedy == REMEDY_OTHER_NAMES && !VECTOR_PUSH(&merge->truncated, position)))
		stop(merge, error_no_memory());
	if (remedy == REMEDY_NONE && merge->totals.options->progress)
		merge->totals.options->progress(++merge->done, merge->input_count);
	pthread_mutex_unlock(&merge->lock);
	error_free(err);
}

// Makes `from` the list of pending inputs. `from` is left empty, and reuses the old list's memory.
static void make_pending(struct merge *merge, struct positions *from)
{
	struct positions spare = merge->pending;

	merge->pending = *from;
	*from = spare;
	from->len = 0;
}

// Reads all pending inputs. Each thread keeps one file open, so if descriptors run out, the inputs
// that failed are retried with half as many threads.
static void read_pending(struct merge *merge, enum raw_salvage salvage)
{
	merge->salvage = salvage;
	while (merge->pending.len && !merge->fatal) {
		pool_run(merge->threads, merge->pending.len, merge_input, merge);
		if (merge->postponed.len)
			merge->threads /= 2;
		make_pending(merge, &merge->postponed);
	}
}

static struct pgokit_error *read_inputs(struct merge *merge, unsigned threads)
{
	merge->threads = (unsigned)max_u64(1, min_u64(threads, merge->input_count));
	spare_threads_give(&merge->totals.context.spare, threads);
	merge->totals.counters.spare = &merge->totals.context.spare;
	if (!(merge->workers = mem_array(merge->threads, sizeof(struct merge_worker))) ||
	    !VECTOR_RESERVE(&merge->pending, merge->input_count))
		return error_no_memory();
	for (; merge->worker_count < merge->threads; merge->worker_count++)
		merge->workers[merge->worker_count].file = profile_file_new(&merge->totals.context);
	for (; merge->pending.len < merge->input_count; merge->pending.len++)
		merge->pending.items[merge->pending.len] = merge->pending.len;
	read_pending(merge, merge->totals.options->salvage ? RAW_SALVAGE_WITH_OWN_NAMES
	                                                   : RAW_SALVAGE_NOTHING);
	make_pending(merge, &merge->truncated);
	read_pending(merge, RAW_SALVAGE_WITH_ANY_NAMES);
	spare_threads_claim(&merge->totals.context.spare); // for the rest of the work
	// Free the readers now, so that building the result can reuse their memory.
	for (unsigned i = 0; i < merge->worker_count; i++)
		profile_file_free(&merge->workers[i].file);
	raw_cache_free(&merge->totals.context.layouts);
	return merge->fatal;
}

// Handles sample profiles that are mixed with other kinds of input. That is an error, unless bad
// inputs may be skipped. In that case the sample profiles are skipped, as llvm-profdata does.
static struct pgokit_error *settle_kind(struct merge *merge)
{
	const struct merge_options *options = merge->totals.options;
	unsigned other = PROFILE_EMPTY + 1;

	while (other < ARRAY_LEN(merge->formats) &&
	       (other == PROFILE_SAMPLE || !merge->formats[other].path))
		other++;
	if (other == ARRAY_LEN(merge->formats) || !merge->formats[PROFILE_SAMPLE].path)
		return NULL;
	const char *other_path = merge->formats[other].path,
		   *kind = profile_format_phrase(PROFILE_SAMPLE);
	if (!merge_may_skip(options))
		return error_new(ERROR_USAGE,
		                 "cannot merge profiles of different kinds: %s is %s, and %s is %s",
		                 merge->formats[PROFILE_SAMPLE].path, kind, other_path,
		                 profile_format_phrase(other));
	FOR_EACH(position, &merge->sample_inputs) {
		const char *path = merge->inputs[*position].path;
		struct pgokit_error *err =
			error_new(ERROR_INVALID, "%s: this is %s, but %s is %s", path, kind,
		                  other_path, profile_format_phrase(other));
		if (options->input_errors)
			options->input_errors[*position] = TAKE(err);
		else
			notes_add_failure(&merge->totals.notes, *position, path, err);
		error_free(err);
	}
	merge->formats[PROFILE_SAMPLE].path = NULL;
	return NULL;
}

static struct pgokit_error *finish_samples(struct merge *merge, const struct warnings *warnings,
                                           struct merged_profile *out)
{
	struct pgokit_error *err;

	if ((err = sample_merger_finish(&merge->totals.samples)))
		return err;
	out->samples = merge->totals.samples.sum;
	merge->totals.samples.sum = (struct sample_profile){ 0 };
	return sample_profile_settle(&out->samples, warnings);
}

static struct pgokit_error *finish_counters(struct merge *merge, const struct warnings *warnings,
                                            struct merged_profile *out)
{
	struct merge_worker *first = merge->workers;
	struct pgokit_error *err;

	out->provenance = merge->totals.counters.provenance;
	if ((err = instr_provenance_check(&out->provenance,
	                                  merge->totals.options->allow_mixed_kinds, warnings)))
		return err;
	out->memprof = first->memprof;
	first->memprof = (struct memprof_profile){ 0 };
	for (struct merge_worker *other = first + 1; other != first + merge->worker_count; other++)
		if ((err = memprof_merge(&out->memprof, &other->memprof, 1)))
			return err;
	if ((err = instr_merger_finish(&merge->totals.counters, warnings, &out->instr)) ||
	    (err = memprof_finish(&out->memprof)))
		return err;
	if (out->memprof.overflowed)
		warning(warnings, "counter overflow in the MemProf data; some totals are capped");
	if (merge->totals.options->renames && !memprof_is_empty(&out->memprof))
		warning(warnings, "the remapping file does not apply to MemProf data");
	return NULL;
}

void merged_profile_init(struct merged_profile *profile)
{
	*profile = (struct merged_profile){ .names = NAME_POOL_INIT,
		                            .instr.names = &profile->names,
		                            .samples.names = &profile->names };
}

struct pgokit_error *profile_merge(const struct merge_input *inputs, size_t input_count,
                                   const struct merge_options *options,
                                   const struct warnings *warnings, struct merged_profile *out)
{
	merged_profile_init(out);
	AUTO(merge_free) struct merge merge = {
		.inputs = inputs,
		.input_count = input_count,
		.totals.options = options,
		.totals.counters = INSTR_MERGER_INIT,
		.totals.samples = SAMPLE_MERGER_INIT(&out->names),
		.totals.notes = NOTES_INIT,
		.totals.bytes_in_progress = ALLOWANCE_INIT(MAX_BYTES_IN_PROGRESS),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct pgokit_error *err;

	out->threads = pool_choose_threads(options->threads);
	merge.totals.counters.traces.capacity = options->trace_capacity;
	merge.totals.counters.traces.max_length = options->max_trace_length;
	if ((err = read_context_open(&merge.totals.context, &options->read, &out->names)) ||
	    (err = read_inputs(&merge, out->threads)) || (err = settle_kind(&merge)))
		return err;
	if (merge.totals.context.correlation)
		correlation_report(merge.totals.context.correlation, warnings);
	if ((err = notes_report(&merge.totals.notes, input_count, options->failure_mode, warnings)))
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
