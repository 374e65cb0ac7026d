// A round merges the total with the files, takes them by renaming, records the batch, replaces the
// total, and deletes the files and then the record. Replacing the total is the one step that
// counts them, and after a kill the record's hashes tell whether it happened.
#include "cli/consume.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/output.h"
#include "cli/common/report.h"

#define STATE_NAME CONSUME_OWN_PREFIX "consume"

enum {
	// Longer than a tick of file times, so that any change after this shows in them.
	TICK_MS = 20,
	// How long a file must rest where its writers cannot be seen.
	REST_MS = 2000,
	WATCH_INTERVAL_MS = 1000,
};

struct consumer {
	const struct consume_job *job;
	struct buffer state_path, lock_path;

	VECTOR(int) folder_locks;
	struct found_files damaged; // reported, and not read again until they change
	struct table damaged_by_inode;
};

struct round {
	const char *lock_path; // set while `lock` is held
	int lock;
	bool is_unsettled; // the lock file may name a batch, and so must stay
	struct stat total; // all zeros if there is none yet
	struct consume_state state;
	struct found_files files;
	struct buffer sum;
};

static volatile sig_atomic_t is_interrupted;

static void note_interruption(int number)
{
	(void)number;
	is_interrupted = true;
}

static void sleep_ms(long duration)
{
	nanosleep(&(struct timespec){ duration / 1000, duration % 1000 * 1000000 }, NULL);
}

static void consumer_free(struct consumer *consumer)
{
	buffer_free(&consumer->state_path);
	buffer_free(&consumer->lock_path);
	FOR_EACH(fd, &consumer->folder_locks)
		close(*fd);
	free(consumer->folder_locks.items);
	found_files_free(&consumer->damaged);
	table_free(&consumer->damaged_by_inode);
}

// The shared locks on the folders above keep out a consumer of one of those.
static struct pgokit_error *lock_folder(struct consumer *consumer)
{
	const char *folder = consumer->job->folder;
	AUTO_FREE char *path = realpath(folder, NULL);

	if (!path)
		return error_system(errno, "Could not open directory %s", folder);
	for (int kind = LOCK_EX; *path; kind = LOCK_SH, *strrchr(path, '/') = '\0') {
		int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd >= 0 && !VECTOR_PUSH(&consumer->folder_locks, fd))
			return error_no_memory();
		if (fd >= 0 && flock(fd, kind | LOCK_NB) == 0)
			continue;
		if (errno == EWOULDBLOCK)
			return error_new(ERROR_USAGE, "another pgokit is consuming files in %s",
			                 path);
		if (kind == LOCK_EX)
			return error_system(errno, "Could not lock directory %s", folder);
	}
	return NULL;
}

static void round_free(struct round *round)
{
	if (round->lock_path) {
		if (!round->is_unsettled)
			unlink(round->lock_path);
		close(round->lock);
	}
	found_files_free(&round->files);
	buffer_free(&round->sum);
}

// Waits for consumers of other folders. Each deletes its lock file, so the one we get may be gone.
static struct pgokit_error *lock_total(const struct consumer *consumer, struct round *round)
{
	const char *path = consumer->lock_path.data, *total = consumer->job->total;

	while (!round->lock_path) {
		struct stat held, named;
		int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
		if (fd < 0 || flock(fd, LOCK_EX) != 0 || fstat(fd, &held) != 0)
			return error_system(errno, "Could not lock %s", total);
		if (stat(path, &named) == 0 && file_is_unchanged(&held, &named))
			round->lock = fd, round->lock_path = path;
		else
			close(fd);
	}
	if (stat(total, &round->total) != 0)
		return errno == ENOENT ? NULL : error_system(errno, "Could not open %s", total);
	return S_ISREG(round->total.st_mode)
	               ? NULL
	               : error_new(ERROR_USAGE, "%s: the total must be a regular file", total);
}

// 0 if there is no such file.
static struct pgokit_error *hash_file(const char *path, uint64_t *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str bytes;

	*out = 0;
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return NULL;
	if (!(err = input_open(&file, path)) && !(err = input_contents(&file, &bytes)))
		*out = str_hash(bytes);
	return err;
}

static struct pgokit_error *delete_file(const char *path)
{
	return unlink(path) == 0 ? NULL : error_system(errno, "Could not delete %s", path);
}

// The files must not reach the disk as deleted before the total that holds them does.
static struct pgokit_error *sync_total(const char *total)
{
	AUTO_FREE char *path = realpath(total, NULL);

	for (int step = 0; step < 2; step++) {
		int fd = path ? open(step ? dirname(path) : path, O_RDONLY | O_CLOEXEC) : -1;
		if (fd < 0 || fsync(fd) != 0 || close(fd) != 0)
			return error_system(errno, "Could not write %s", total);
	}
	return NULL;
}

// Ends the batch that the folder's state file records, if there is one and `batch` is 0 or names
// it.
static struct pgokit_error *finish_batch(const struct consume_job *job, const char *folder,
                                         uint64_t batch)
{
	AUTO(buffer_free) struct buffer path = { 0 };
	AUTO(found_files_free) struct found_files files = { 0 };
	struct consume_state state;
	struct pgokit_error *err;
	uint64_t total = 0;

	buffer_printf(&path, "%s/" STATE_NAME "%c", folder, 0);
	const char *state_path = path.data;
	if ((err = buffer_error(&path)) || (err = consume_state_read(state_path, &state)) ||
	    !state.batch || (batch && batch != state.batch) ||
	    (err = hash_file(job->total, &total)))
		return err;
	// Files that change nothing give equal hashes, and count as added.
	if (total != state.new_total && total == state.old_total)
		return delete_file(state_path);
	if (total != state.new_total)
		return error_new(
			ERROR_INVALID,
			"%s: an interrupted run was adding to a total that is not %s as it is now\n"
			"give that total, or else delete this file, and with it the files "
			"pgokit-taken-* if they were counted",
			state_path, job->total);
	if ((err = sync_total(job->total)) || (err = found_files_list(folder, &files)))
		return err;
	FOR_EACH(file, &files)
		if (path_is_taken(file->path, state.batch) && (err = delete_file(file->path)))
			return err;
	return delete_file(state_path);
}

// A killed consumer of any folder names its batch in the lock file. Only until the total changes
// again do the hashes tell whether that was counted.
static struct pgokit_error *finish_killed_batch(const struct consumer *consumer,
                                                struct round *round)
{
	AUTO_FREE char *folder = NULL;
	struct pgokit_error *err;
	uint64_t batch;

	round->is_unsettled = true;
	if ((err = consume_claim_read(round->lock_path, &batch, &folder)) ||
	    (batch && (err = finish_batch(consumer->job, folder, batch))))
		return err;
	round->is_unsettled = false;
	return NULL;
}

static bool is_known_damaged(const struct consumer *consumer, const struct stat *status)
{
	struct table_search search = table_search(status->st_ino);

	for (size_t i; table_next_index(&consumer->damaged_by_inode, &search, &i);)
		if (file_is_unchanged(&consumer->damaged.items[i].status, status))
			return true;
	return false;
}

// Keeps the files that are ready, and waits until a further change to them would show.
static void select_files(const struct consumer *consumer, struct round *round, bool is_last)
{
	const struct warnings *warnings = is_last ? &printed_warnings : NULL;
	long wait = TICK_MS;
	size_t kept = 0;

	FOR_EACH(file, &round->files) {
		const struct stat *status = &file->status;
		if (file_is_unchanged(status, &round->total) || is_known_damaged(consumer, status))
			continue;
		enum writers writers =
			S_ISREG(status->st_mode) ? file_writers(file->path) : WRITERS_NONE;
		if (!S_ISREG(status->st_mode)) {
			warning(warnings, "%s: left alone: not a regular file", file->path);
		} else if (!status->st_size || writers == WRITERS_SOME) {
			warning(warnings, "%s: left alone: %s", file->path,
			        status->st_size ? "still being written" : "empty");
		} else {
			if (writers == WRITERS_UNKNOWN &&
			    time(NULL) - status->st_mtime <= REST_MS / 1000)
				wait = REST_MS;
			round->files.items[kept++] = *file;
		}
	}
	if ((round->files.len = kept))
		sleep_ms(wait);
}

static const char *current_path(const struct found_file *file)
{
	return file->taken_path ? file->taken_path : file->path;
}

// Gives back the files that failed. Fails if the total did.
static struct pgokit_error *drop_damaged(struct consumer *consumer, struct found_files *files,
                                         struct pgokit_error **errors)
{
	struct found_files *damaged = &consumer->damaged;
	struct pgokit_error *err;
	size_t kept = 0;

	FOR_EACH(file, files) {
		const struct pgokit_error *damage = errors[file - files->items];
		if (!damage) {
			files->items[kept++] = *file;
			continue;
		}
		warning(&printed_warnings, "%s; left alone", damage->message);
		if ((err = found_file_give_back(file)))
			return err;
		if (!VECTOR_PUSH(damaged, (struct found_file){ .status = file->status }) ||
		    !table_add_index(&consumer->damaged_by_inode, file->status.st_ino,
		                     damaged->len - 1))
			return error_no_memory();
	}
	files->len = kept;
	return NULL;
}

static struct pgokit_error *merge_files(struct consumer *consumer, struct round *round)
{
	const struct consume_job *job = consumer->job;
	size_t first = round->total.st_size > 0, count = first + round->files.len;
	AUTO_FREE struct merge_input *inputs = mem_array(count, sizeof(*inputs));
	AUTO_FREE struct pgokit_error **errors = mem_array(count, sizeof(*errors));

	if (!inputs || !errors)
		return error_no_memory();
	for (size_t i = 0; i < count; i++)
		inputs[i] = (struct merge_input){
			.path = i < first ? job->total
			                  : current_path(&round->files.items[i - first]),
			.weight = 1,
		};
	round->sum.len = 0;
	struct pgokit_error *err = job->merge(job->context, inputs, count, errors, &round->sum);
	if (!err && first)
		err = TAKE(errors[0]);
	if (!err)
		err = drop_damaged(consumer, &round->files, errors + first);
	for (size_t i = 0; i < count; i++)
		error_free(errors[i]);
	return err;
}

// Drops the files that changed since they were listed, which a later round will find.
static struct pgokit_error *take_files(struct round *round, bool *all_unchanged)
{
	struct pgokit_error *err;
	size_t kept = 0;

	FOR_EACH(file, &round->files)
		if (!file->taken_path &&
		    (err = found_file_take(&round->files, file, round->state.batch)))
			return err;
	FOR_EACH(file, &round->files) {
		struct stat now;
		if (file->taken_path && file_writers(file->taken_path) != WRITERS_SOME &&
		    stat(file->taken_path, &now) == 0 && file_is_unchanged(&file->status, &now)) {
			round->files.items[kept++] = *file;
			continue;
		}
		warning(&printed_warnings, "%s: left alone: still being written", file->path);
		if ((err = found_file_give_back(file)))
			return err;
	}
	*all_unchanged = kept == round->files.len;
	round->files.len = kept;
	return NULL;
}

// Merges again without the files that changed meanwhile, until the sum holds just those taken.
static struct pgokit_error *merge_and_take(struct consumer *consumer, struct round *round)
{
	struct pgokit_error *err = NULL;

	for (bool all_unchanged = false; !err && !all_unchanged && round->files.len;)
		if (!(err = merge_files(consumer, round)))
			err = take_files(round, &all_unchanged);
	return err;
}

static struct pgokit_error *replace_total(const struct consumer *consumer, struct round *round)
{
	const char *total = consumer->job->total;
	struct pgokit_error *err;

	round->state.new_total = str_hash(buffer_contents(&round->sum));
	if ((err = buffer_error(&round->sum)) ||
	    (err = hash_file(total, &round->state.old_total)) ||
	    (err = consume_claim_write(round->lock, round->state.batch, consumer->job->folder)) ||
	    (err = consume_state_write(consumer->state_path.data, &round->state)))
		return err;
	if ((err = output_write(total, &round->sum)))
		unlink(consumer->state_path.data);
	round->is_unsettled = !err;
	return err;
}

static struct pgokit_error *run_round(struct consumer *consumer, bool is_last)
{
	AUTO(round_free) struct round round = { 0 };
	struct pgokit_error *err;

	if ((err = lock_total(consumer, &round)) || (err = finish_killed_batch(consumer, &round)) ||
	    (err = finish_batch(consumer->job, consumer->job->folder, 0)) ||
	    (err = found_files_list(consumer->job->folder, &round.files)))
		return err;
	select_files(consumer, &round, is_last);
	while (!round.state.batch)
		if (getentropy(&round.state.batch, sizeof(round.state.batch)) != 0)
			return error_system(errno, "Could not name a batch");
	if ((err = merge_and_take(consumer, &round)) ||
	    (round.files.len && (err = replace_total(consumer, &round)))) {
		FOR_EACH(file, &round.files)
			error_free(found_file_give_back(file));
		return err;
	}
	if (!round.files.len && !round.total.st_mode && is_last)
		warning(&printed_warnings, "%s: nothing to add, so %s was not created",
		        consumer->job->folder, consumer->job->total);
	if (!(err = finish_batch(consumer->job, consumer->job->folder, 0)))
		round.is_unsettled = false;
	return err;
}

static struct pgokit_error *name_files(struct consumer *consumer)
{
	const struct consume_job *job = consumer->job;
	AUTO_FREE char *resolved = realpath(job->total, NULL);
	const char *total = resolved ? resolved : job->total, *slash = strrchr(total, '/');
	const char *name = slash ? slash + 1 : total;

	buffer_printf(&consumer->state_path, "%s/" STATE_NAME "%c", job->folder, 0);
	buffer_printf(&consumer->lock_path, "%.*s" CONSUME_OWN_PREFIX "lock-%s%c",
	              (int)(name - total), total, name, 0);
	return consumer->state_path.failed || consumer->lock_path.failed ? error_no_memory() : NULL;
}

struct pgokit_error *consume(const struct consume_job *job)
{
	const struct sigaction note = { .sa_handler = note_interruption,
		                        .sa_flags = (int)(SA_RESTART | SA_RESETHAND) };
	AUTO(consumer_free) struct consumer consumer = { .job = job };
	struct pgokit_error *err;

	// It comes if a program opens a file in the moment that we hold a lease on it.
	signal(SIGIO, SIG_IGN);
	if (job->watch) {
		sigaction(SIGINT, &note, NULL);
		sigaction(SIGTERM, &note, NULL);
	}
	if ((err = name_files(&consumer)) || (err = lock_folder(&consumer)))
		return err;
	while (job->watch && !is_interrupted) {
		if ((err = run_round(&consumer, false)))
			return err;
		if (!is_interrupted)
			sleep_ms(WATCH_INTERVAL_MS);
	}
	return run_round(&consumer, true);
}
