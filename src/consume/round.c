// A round is one pass over the folder. It has these steps:
//
// 1. Lock the total, and recover from any interrupted round (batch.c, spill.c).
// 2. Select the files that no program is still writing (live_writers.c).
// 3. Merge them with the total, in memory.
// 4. "Take" them by renaming. If any has changed since step 2, give it back and repeat step 3.
// 5. Commit them as a batch (batch.c) or, if the disk is full, spill them (spill.c).
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "consume/batch.h"
#include "consume/consume.h"
#include "consume/empty_files.h"
#include "consume/live_writers.h"
#include "consume/spill.h"

enum {
	// This exceeds the granularity of file timestamps, so any later write changes the mtime.
	TICK_MS = 20,
	// How long a file must stay unchanged if no lease can rule out a writer.
	REST_MS = 2000,
	// How long to wait before retrying a file on which a system call failed.
	RETRY_SECONDS = 5,
};

// A file that could not be merged. It was reported, and is not read again until it changes.
struct failed_file {
	struct stat status;
	time_t retry_at; // if not 0, it is also retried at this time
};

struct consumer {
	const struct consume_options *options;
	struct total_paths total;
	struct folder_lock lock;
	struct lease_support leases;
	VECTOR(struct failed_file) failed;
	struct table failed_by_inode;
	struct table reported_doubts; // by the hash of the text
};

struct round {
	bool is_last;
	// If the lock file did not fit on the disk, the lock is not held, and the round can only
	// spill.
	struct lock_file lock;
	int mounted_total; // the descriptor that locks a bind-mounted total, or -1
	struct stat total; // all zeros if there is none yet
	uint64_t batch;
	struct found_files files;
	struct buffer sum;
	uint64_t gain; // bytes freed by deleting all the files that are ready
	// The disk-full error that kept the total from being locked, or some files from being
	// taken.
	struct pgokit_error *no_room;
	// `lacks_room_for_names` is set if the lock file or a file's new name did not fit on the
	// disk.
	bool was_spilled, lacks_room_for_names;
};

static void round_free(struct round *round)
{
	lock_file_release(&round->lock);
	if (round->mounted_total >= 0)
		close(round->mounted_total);
	found_files_free(&round->files);
	buffer_free(&round->sum);
	error_free(round->no_room);
}

static void sleep_ms(long duration)
{
	struct timespec left = { duration / 1000, duration % 1000 * 1000000 };

	while (nanosleep(&left, &left) != 0 && errno == EINTR)
		continue;
}

static struct pgokit_error *stat_total(const char *total, struct stat *out)
{
	if (stat(total, out) != 0)
		return errno == ENOENT ? NULL : error_system(errno, "Could not open %s", total);
	return S_ISREG(out->st_mode)
	               ? NULL
	               : error_new(ERROR_USAGE, "%s: the total must be a regular file", total);
}

static struct failed_file *find_failed(const struct consumer *consumer, const struct stat *status)
{
	struct table_search search = table_search(status->st_ino);

	for (size_t i; table_next_index(&consumer->failed_by_inode, &search, &i);)
		if (file_is_unchanged(&consumer->failed.items[i].status, status))
			return &consumer->failed.items[i];
	return NULL;
}

static bool is_candidate(const struct consumer *consumer, const struct round *round,
                         const struct found_file *file)
{
	const struct failed_file *failed = find_failed(consumer, &file->status);

	if (file_is_unchanged(&file->status, &round->total))
		return false;
	if (failed)
		return failed->retry_at && (round->is_last || time(NULL) >= failed->retry_at);
	if (S_ISREG(file->status.st_mode) && file->status.st_size)
		return true;
	if (round->is_last)
		warning(consumer->options->warnings, "%s: left alone: %s", file->path,
		        S_ISREG(file->status.st_mode) ? "empty" : "not a regular file");
	return false;
}

static bool is_finished(const struct consumer *consumer, const struct found_file *file)
{
	return file->writers <=
	       (consumer->options->assume_finished ? WRITERS_POSSIBLE : WRITERS_UNLIKELY);
}

static void warn_of_writers(const struct consumer *consumer, const struct found_file *file)
{
	warning(consumer->options->warnings, "%s: left alone: %s", file->path,
	        file->doubt ? file->doubt : "still being written");
}

// A writer that can be seen will finish eventually, but a doubt may last while the disk fills up.
// So each distinct doubt is reported once straight away, without waiting for the last round.
static bool is_new_doubt(struct consumer *consumer, const char *doubt)
{
	uint64_t key = str_hash(str_from(doubt));

	return !table_has(&consumer->reported_doubts, key) &&
	       table_add_index(&consumer->reported_doubts, key, 0);
}

// Reduces `round->files` to those that are ready, then sleeps long enough that any further write to
// them would change their mtime.
static struct pgokit_error *select_files(struct consumer *consumer, struct round *round)
{
	struct found_files *files = &round->files;
	struct pgokit_error *err;
	long wait = TICK_MS;
	size_t kept = 0;

	FOR_EACH(file, files)
		if (is_candidate(consumer, round, file))
			files->items[kept++] = *file;
	files->len = kept;
	if ((err = find_writers(files, &consumer->leases)))
		return err;
	kept = 0;
	FOR_EACH(file, files) {
		if (!is_finished(consumer, file)) {
			if (round->is_last || (file->doubt && is_new_doubt(consumer, file->doubt)))
				warn_of_writers(consumer, file);
			continue;
		}
		if (file->writers != WRITERS_NONE &&
		    time(NULL) - file->status.st_mtime <= REST_MS / 1000)
			wait = REST_MS;
		files->items[kept++] = *file;
	}
	if ((files->len = kept))
		sleep_ms(wait);
	return NULL;
}

static struct pgokit_error *remember_failure(struct consumer *consumer,
                                             const struct found_file *file,
                                             const struct pgokit_error *cause)
{
	struct failed_file *known = find_failed(consumer, &file->status);
	const struct failed_file failed = { file->status, cause->code == ERROR_SYSTEM
		                                                  ? time(NULL) + RETRY_SECONDS
		                                                  : 0 };

	if (!known || !failed.retry_at)
		warning(consumer->options->warnings, "%s; left alone", cause->message);
	if (known)
		*known = failed;
	else if (!VECTOR_PUSH(&consumer->failed, failed) ||
	         !table_add_index(&consumer->failed_by_inode, file->status.st_ino,
	                          consumer->failed.len - 1))
		return error_no_memory();
	return NULL;
}

// Gives back each file whose entry in `errors` is set, and removes it from the list.
static struct pgokit_error *drop_failed(struct consumer *consumer, struct found_files *files,
                                        struct pgokit_error **errors)
{
	struct pgokit_error *err;
	size_t kept = 0;

	FOR_EACH(file, files) {
		const struct pgokit_error *cause = errors[file - files->items];
		if (!cause)
			files->items[kept++] = *file;
		else if ((err = remember_failure(consumer, file, cause)) ||
		         (err = found_file_give_back(file)))
			return err;
	}
	files->len = kept;
	return NULL;
}

// Merges the files into `round->sum`. A bad file is dropped from the round, but a bad total is an
// error.
static struct pgokit_error *merge_files(struct consumer *consumer, struct round *round,
                                        bool with_total)
{
	const struct consume_options *options = consumer->options;
	size_t first = with_total && round->total.st_size > 0, count = first + round->files.len;
	AUTO_FREE struct merge_input *inputs = mem_array(count, sizeof(*inputs));
	AUTO_FREE struct pgokit_error **errors = mem_array(count, sizeof(*errors));

	if (!inputs || !errors)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		inputs[i] = (struct merge_input){
			.path = i < first ? options->total
			                  : found_file_path(&round->files.items[i - first]),
			.weight = 1,
		};
	round->sum.len = 0;
	struct pgokit_error *err =
		options->merge(options->context, inputs, count, errors, &round->sum);
	if (!err && first)
		err = TAKE(errors[0]);
	if (!err && !(err = buffer_error(&round->sum)))
		err = drop_failed(consumer, &round->files, errors + first);
	for (size_t i = 0; i < count; i++)
		error_free(errors[i]);
	return err;
}

// On a full disk, the folder may have no room for a file's new name. Such a file stays untaken, and
// waits for the next round.
static struct pgokit_error *take_files(struct round *round)
{
	bool needs_rest = false;

	FOR_EACH(file, &round->files) {
		if (file->taken_path)
			continue;
		struct pgokit_error *err = found_file_take(&round->files, file, round->batch);
		if (err && !errno_is_full_disk(err->errnum))
			return err;
		if (err) {
			error_free(round->no_room);
			round->no_room = err;
		}
		needs_rest |= file->writers != WRITERS_NONE;
	}
	// An undetected program may have opened its file just before the rename, so give it time to
	// write.
	if (needs_rest)
		sleep_ms(REST_MS);
	return NULL;
}

// Gives back the files that have changed or gained a writer since they were listed, and drops those
// that were not taken. A later round will find them again.
static struct pgokit_error *drop_changed(struct consumer *consumer, struct found_files *files)
{
	struct pgokit_error *err;
	size_t kept = 0;

	if ((err = find_writers(files, &consumer->leases)))
		return err;
	FOR_EACH(file, files) {
		struct stat now;
		if (!file->taken_path)
			continue;
		if (is_finished(consumer, file) && stat(file->taken_path, &now) == 0 &&
		    file_is_unchanged(&file->status, &now)) {
			files->items[kept++] = *file;
			continue;
		}
		warn_of_writers(consumer, file);
		if ((err = found_file_give_back(file)))
			return err;
	}
	files->len = kept;
	return NULL;
}

// Merges and takes the files. If any drop out meanwhile, it merges again, until the sum holds
// exactly the files that were taken.
static struct pgokit_error *merge_and_take(struct consumer *consumer, struct round *round)
{
	struct pgokit_error *err;

	for (size_t merged = 0; round->files.len && round->files.len != merged;) {
		if ((err = merge_files(consumer, round, round->lock.path != NULL)))
			return err;
		merged = round->files.len;
		if ((err = take_files(round)) || (err = drop_changed(consumer, &round->files)))
			return err;
	}
	return NULL;
}

// `failure` is the error that kept the total from being written, or NULL. If it means a full disk
// and a spill would help, this spills the batch. Otherwise it returns `failure`.
static struct pgokit_error *spill_if_full(struct consumer *consumer, struct round *round,
                                          struct pgokit_error *failure)
{
	const struct consume_options *options = consumer->options;
	bool holds_total = round->lock.path != NULL;
	uint64_t size = round->sum.len + (holds_total ? 0 : (uint64_t)round->total.st_size);
	struct pgokit_error *err = NULL;

	if (!failure || !errno_is_full_disk(failure->errnum) || round->lock.must_stay ||
	    !spill_would_help(options->folder, consumer->total.folder, round->gain, size))
		return failure;
	if (holds_total)
		err = merge_files(consumer, round, false);
	// If only the sum of an earlier spill is left, spilling it would free nothing and loop
	// forever.
	if (!err && !spill_gain(&round->files))
		return failure;
	error_free(failure);
	return err ? err
	           : spill(options->folder, &round->files, round->batch, &round->sum,
	                   options->warnings, &round->was_spilled);
}

static struct pgokit_error *commit_files(struct consumer *consumer, struct round *round)
{
	const char *total = consumer->options->total;
	struct pgokit_error *err;
	struct stat now = { 0 };

	if (!round->files.len || !round->lock.path) {
		round->lacks_room_for_names = round->no_room != NULL;
		return spill_if_full(consumer, round, TAKE(round->no_room));
	}
	if ((err = stat_total(total, &now)))
		return err;
	if (!file_is_unchanged(&round->total, &now))
		return error_system(EAGAIN, "%s: another program changed it during the merge",
		                    total);
	return spill_if_full(consumer, round,
	                     batch_commit(consumer->options->folder, &consumer->total, &round->lock,
	                                  &round->files, round->batch,
	                                  buffer_contents(&round->sum)));
}

static struct pgokit_error *lock_and_recover(struct consumer *consumer, struct round *round)
{
	const struct consume_options *options = consumer->options;
	struct pgokit_error *err = lock_total(consumer->total.lock, options->total, &round->lock);

	error_free(TAKE(round->no_room));
	if (err && errno_is_full_disk(err->errnum))
		round->no_room = TAKE(err);
	if (err || (err = stat_total(options->total, &round->total)) ||
	    (err = lock_mounted_total(options->total, &round->mounted_total)) ||
	    (err = batch_recover(options->folder, &consumer->total, &round->lock, &round->files)))
		return err;
	// Recovering may have written the total.
	return stat_total(options->total, &round->total);
}

static struct pgokit_error *run_round(struct consumer *consumer, struct round *round)
{
	const struct consume_options *options = consumer->options;
	struct pgokit_error *err = lock_and_recover(consumer, round);

	// Recovering may have made room for the lock.
	if (!err && round->no_room)
		err = lock_and_recover(consumer, round);
	if (err || (err = select_files(consumer, round)))
		return err;
	round->gain = spill_gain(&round->files);
	while (!round->batch)
		if (getentropy(&round->batch, sizeof(round->batch)) != 0)
			return error_system(errno, "Could not name a batch");
	if (!(err = merge_and_take(consumer, round)))
		err = commit_files(consumer, round);
	// After an error, the files are given back, unless they may have been counted or spilled.
	// Recovery identifies such files only by their taken names.
	if (err && !round->lock.must_stay && !round->was_spilled)
		FOR_EACH(file, &round->files)
			error_free(found_file_give_back(file));
	if (!err && !round->files.len && !round->total.st_mode && round->is_last)
		warning(options->warnings, "%s: nothing to add, so %s was not created",
		        options->folder, options->total);
	return err;
}

// If a round finds the disk full and frees some space, another round follows to finish the work.
struct pgokit_error *consumer_run(struct consumer *consumer, bool is_last)
{
	const struct consume_options *options = consumer->options;

	for (;;) {
		AUTO(round_free) struct round round = { .is_last = is_last, .mounted_total = -1 };
		struct pgokit_error *err = run_round(consumer, &round);
		if (err && round.lacks_room_for_names &&
		    delete_empty_raw_files(options->folder, &consumer->leases, options->warnings))
			error_free(err);
		else if (err || !(round.was_spilled || round.no_room))
			return err;
	}
}

struct pgokit_error *consumer_open(const struct consume_options *options, struct consumer **out)
{
	AUTO(consumer_close) struct consumer *consumer = mem_array(1, sizeof(*consumer));
	struct pgokit_error *err;

	if (!consumer)
		return error_no_memory();
	consumer->options = options;
	if ((err = total_paths_make(options->total, &consumer->total)) ||
	    (err = lock_folder(options->folder, options->warnings, &consumer->lock)))
		return err;
	*out = TAKE(consumer);
	return NULL;
}

void consumer_close(struct consumer **consumer)
{
	AUTO_FREE struct consumer *closed = TAKE(*consumer);

	if (!closed)
		return;
	total_paths_free(&closed->total);
	folder_lock_release(&closed->lock);
	free(closed->failed.items);
	table_free(&closed->failed_by_inode);
	table_free(&closed->reported_doubts);
}
