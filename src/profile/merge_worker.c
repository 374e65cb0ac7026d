#include "profile/merge_worker.h"

#include "instr/merge/rewrite.h"
#include "memprof/merge.h"
#include "sample/add.h"

enum {
	// After a larger file, a thread gives its memory back, since it may now have to wait.
	LARGE_FILE_SIZE = 8 << 20,
};

static struct pgokit_error *add_counters(struct merge_totals *totals, struct merge_worker *worker,
                                         uint64_t weight, struct input_ref input)
{
	const struct renames *renames = totals->options->renames;
	struct profile_file *file = &worker->file;
	struct pgokit_error *err;

	if (file->format == PROFILE_INSTR_INDEXED && !renames)
		return instr_merger_add_indexed(&totals->counters, &worker->adder, &file->indexed,
		                                &file->instr, weight, input);
	if (file->format == PROFILE_INSTR_RAW && !renames)
		return instr_merger_add_raw(&totals->counters, &worker->adder, &file->raw, weight,
		                            input);
	if ((file->format == PROFILE_INSTR_RAW &&
	     (err = raw_reader_to_profile(&file->raw, &file->instr))) ||
	    (renames && (err = instr_rename(&file->instr, renames))))
		return err;
	return instr_merger_add(&totals->counters, &worker->adder, &file->instr, weight, input);
}

static struct pgokit_error *add_file(struct merge_totals *totals, struct merge_worker *worker,
                                     uint64_t weight, struct input_ref input)
{
	const struct renames *renames = totals->options->renames;
	struct profile_file *file = &worker->file;
	struct pgokit_error *err;

	if (file->format == PROFILE_SAMPLE) {
		if (renames && (err = sample_rename(&file->samples, renames)))
			return err;
		return sample_merger_add(&totals->samples, &file->samples, weight, input.path,
		                         input.position);
	}
	worker->is_adding = true;
	if (!memprof_is_empty(&file->memprof) &&
	    (err = memprof_merge(&worker->memprof, &file->memprof, weight)))
		return err;
	bool has_counters = file->format == PROFILE_INSTR_RAW ||
	                    file->format == PROFILE_INSTR_INDEXED ||
	                    file->format == PROFILE_INSTR_TEXT;
	return has_counters ? add_counters(totals, worker, weight, input) : NULL;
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

// Whether each input is renamed, or has its discriminators masked, before it is added.
static bool changes_inputs(const struct merge_options *options)
{
	return options->renames || options->read.fs_pass != SAMPLE_FS_PASS_LAST;
}

// Whether counts may be added to the sums while their file is still being checked. They cannot be
// taken out again, so this requires that a bad file fails the whole merge.
static bool may_add_early(const struct merge_options *options)
{
	return !merge_may_skip(options) && !changes_inputs(options);
}

// A text file of only comments parses as an empty profile, and a log line such as "started
// 12:30:05" parses as a sample profile, so check that the file has counts.
static struct pgokit_error *check_has_counts(const struct profile_file *file, const char *path)
{
	bool has_lines =
		file->format != PROFILE_EMPTY && (file->format != PROFILE_SAMPLE ||
	                                          file->sample_origin.format != SAMPLE_FORMAT_TEXT);

	FOR_EACH(function, &file->samples.functions)
		has_lines |= (*function)->lines.len || (*function)->inlinees.len;
	return has_lines ? NULL : error_new(ERROR_INVALID, "%s: it holds no counts", path);
}

// A file that may be skipped must add nothing if it is bad, so an indexed one is then gone through
// twice. Unless it is large, it is kept in memory, where it cannot change in between.
static struct pgokit_error *check_before_adding(struct merge_totals *totals,
                                                struct profile_file *file)
{
	struct pgokit_error *err;
	struct str contents;

	if (file->format != PROFILE_INSTR_INDEXED || !file->leaves_records ||
	    !merge_may_skip(totals->options))
		return totals->options->input_errors ? check_has_counts(file, file->input.path)
		                                     : NULL;
	if (file->input.size <= LARGE_FILE_SIZE && (err = input_contents(&file->input, &contents)))
		return err;
	return instr_merger_check_indexed(&totals->counters, &file->indexed);
}

struct pgokit_error *merge_worker_add(struct merge_totals *totals, struct merge_worker *worker,
                                      const struct merge_input *source, size_t position,
                                      enum raw_salvage salvage)
{
	const struct input_ref input = { source->path, position };
	struct input_notes notes = { &totals->notes, position };
	const struct warnings warnings = { note_warning, &notes };
	struct profile_file *file = &worker->file;
	struct pgokit_error *err;

	worker->is_adding = false;
	file->leaves_records = !totals->options->renames;
	file->leaves_counters = may_add_early(totals->options);
	// check_has_counts() needs the functions of the file.
	if (!changes_inputs(totals->options) && !totals->options->input_errors)
		file->sample_outlet = (struct sample_outlet){ &totals->samples, source->weight,
			                                      merge_may_skip(totals->options) };
	if ((err = source->bytes.data ? profile_file_open_bytes(file, input.path, source->bytes)
	                              : profile_file_open(file, input.path)))
		return err;
	AUTO(allowance_return) struct allowance_share share = allowance_take(
		&totals->bytes_in_progress, file->format == PROFILE_SAMPLE ? 0 : file->input.size);
	spare_threads_claim(&totals->context.spare);
	if (!(err = profile_file_read(file, salvage, &warnings)) &&
	    !(err = check_before_adding(totals, file)))
		err = add_file(totals, worker, source->weight, input);
	spare_threads_give(&totals->context.spare, 1);
	if (err)
		return err;
	if (file->format == PROFILE_EMPTY)
		warning(&warnings, "%s: the file is empty, so it adds nothing", input.path);
	return NULL;
}

void merge_worker_close_file(struct merge_totals *totals, struct merge_worker *worker)
{
	struct profile_file *file = &worker->file;

	if (file->input.size > LARGE_FILE_SIZE && file->format != PROFILE_SAMPLE) {
		profile_file_free(file);
		*file = profile_file_new(&totals->context);
	}
	input_close(&file->input);
}
