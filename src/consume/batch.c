// Commits a batch exactly once, even if the process is killed at any point. The protocol is a form
// of write-ahead logging, with the write of the total as its commit point:
//
// 1. Record the batch's ID, and the hashes of the old and the new total, first in the total's lock
//    file (the "claim") and then in the folder (the "state").
// 2. Write the new total.
// 3. Delete the batch's files, and then the state.
//
// Recovery, called "settling" here, hashes the total. For example, after a kill between steps 2 and
// 3, the total has the new hash, so the batch was counted and its files are deleted. After a kill
// before step 2, the total has the old hash, so the files remain ordinary input. docs/pipelines.md
// lists the files involved.
#include "consume/batch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/input.h"
#include "base/io/output.h"
#include "base/io/path.h"
#include "consume/spill.h"
#include "consume/state.h"

#define STATE_NAME CONSUME_OWN_PREFIX "consume"
#define COPY_NAME CONSUME_OWN_PREFIX "new-total"

static char *join(const char *head, const char *middle, const char *tail)
{
	char *path;

	return asprintf(&path, "%s%s%s", head, middle, tail) < 0 ? NULL : path;
}

struct pgokit_error *total_paths_make(const char *total, struct total_paths *out)
{
	AUTO_FREE char *resolved = realpath(total, NULL);
	const char *path = resolved ? resolved : total;
	const char *name = path_name(path);

	out->given = total;
	return (out->folder = strndup(path, path_folder(path).len)) &&
	                       (out->lock = join(out->folder, CONSUME_OWN_PREFIX "lock-", name)) &&
	                       (out->copy = join(out->folder, CONSUME_OWN_PREFIX "copy-", name))
	               ? NULL
	               : error_no_memory();
}

void total_paths_free(struct total_paths *paths)
{
	free(paths->folder);
	free(paths->lock);
	free(paths->copy);
	*paths = (struct total_paths){ 0 };
}

// The paths that the batches of one folder use.
struct batch_paths {
	const char *folder, *total, *total_folder;
	char *state;
	// While the total is overwritten in place, one of these holds a complete copy of the new
	// total. The consumed folder is tried first, because in a container it is more likely to be
	// a persistent volume than the total's folder is.
	char *copies[2];
};

static void batch_paths_free(struct batch_paths *paths)
{
	free(paths->state);
	free(paths->copies[0]);
}

static struct pgokit_error *batch_paths_make(const char *folder, const struct total_paths *total,
                                             struct batch_paths *out)
{
	*out = (struct batch_paths){ folder,
		                     total->given,
		                     total->folder,
		                     join(folder, "/", STATE_NAME),
		                     { join(folder, "/", COPY_NAME), total->copy } };
	return out->state && out->copies[0] ? NULL : error_no_memory();
}

// `*hash` is 0 if there is no such file.
static struct pgokit_error *read_hashed(const char *path, struct input *file, struct str *bytes,
                                        uint64_t *hash)
{
	struct pgokit_error *err;

	*hash = 0;
	*bytes = str_from("");
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return NULL;
	if (!(err = input_read_file(file, path, bytes)))
		*hash = str_hash(*bytes);
	return err;
}

// Hashes the total. If an in-place write of it was interrupted, this first completes the write from
// the copy whose hash is `new_total`.
static struct pgokit_error *hash_total(const struct batch_paths *paths, uint64_t new_total,
                                       uint64_t *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str bytes;
	uint64_t copy;

	if ((err = read_hashed(paths->total, &file, &bytes, out)) || !output_is_unfinished(bytes))
		return err;
	for (size_t i = 0; i < ARRAY_LEN(paths->copies); i++) {
		if ((err = read_hashed(paths->copies[i], &file, &bytes, &copy)))
			return err;
		if (copy == new_total) {
			*out = copy;
			return output_overwrite(paths->total, bytes);
		}
	}
	return NULL;
}

static struct pgokit_error *delete_file(const char *path)
{
	return unlink(path) == 0 ? NULL : error_system(errno, "Could not delete %s", path);
}

static struct pgokit_error *write_durably(const char *path, struct str bytes)
{
	struct pgokit_error *err = output_write_regular(path, OUTPUT_LOCKED, bytes);

	return err ? err : sync_file(path);
}

// The total must be on disk before the batch is deleted, or a power cut could lose its counts.
static struct pgokit_error *sync_total(const char *total)
{
	AUTO_FREE char *path = realpath(total, NULL);

	return path ? sync_file(path) : error_system(errno, "Could not write %s", total);
}

// A verdict is an empty file beside the total, whose name says whether a batch was counted. A
// consumer leaves one for a killed consumer whose folder it cannot reach. Returns NULL when memory
// runs out.
static char *verdict_path(const char *total_folder, uint64_t batch, bool is_counted)
{
	char name[64];

	snprintf(name, sizeof(name), "%s-1-%016" PRIx64, is_counted ? "counted" : "uncounted",
	         batch);
	return join(total_folder, CONSUME_OWN_PREFIX, name);
}

// Finds out whether the batch was counted. `*verdict` is set to the path of the verdict file that
// gave the answer, or to NULL if the hashes did.
static struct pgokit_error *find_outcome(const struct batch_paths *paths,
                                         const struct consume_state *state, const char *state_path,
                                         bool *is_counted, char **verdict)
{
	struct pgokit_error *err;
	uint64_t total;

	for (int counted = 0; counted < 2; counted++) {
		if (!(*verdict = verdict_path(paths->total_folder, state->batch, counted)))
			return error_no_memory();
		*is_counted = counted;
		if (access(*verdict, F_OK) == 0)
			return NULL;
		free(TAKE(*verdict));
	}
	if ((err = hash_total(paths, state->new_total, &total)))
		return err;
	// If the batch does not change the total, both hashes are equal, and it is treated as
	// counted.
	*is_counted = total == state->new_total;
	if (*is_counted || total == state->old_total)
		return NULL;
	return error_new(
		ERROR_INVALID,
		"%s: an interrupted run was adding to a total that is not %s as it is now\n"
		"give that total, or else delete this file, and with it the files "
		"pgokit-taken-* if they were counted",
		state_path, paths->total);
}

// Deletes the batch if it was counted, and then its state. `carrier` is the file whose name holds
// the state, or NULL if the state file does.
static struct pgokit_error *delete_settled(const struct batch_paths *paths,
                                           const struct found_files *files,
                                           const struct consume_state *state,
                                           const struct found_file *carrier, bool is_counted)
{
	struct pgokit_error *err;

	if (is_counted && (err = sync_total(paths->total)))
		return err;
	for (size_t i = 0; i < ARRAY_LEN(paths->copies); i++)
		if (access(paths->copies[i], F_OK) == 0 && (err = delete_file(paths->copies[i])))
			return err;
	if (!is_counted)
		return carrier ? consume_state_remove_from_name(carrier->path)
		               : delete_file(paths->state);
	FOR_EACH(file, files)
		if (file != carrier && path_taken_batch(file->path) == state->batch &&
		    (err = found_file_delete(file)))
			return err;
	return carrier ? found_file_delete(carrier) : delete_file(paths->state);
}

static bool is_wanted(const struct consume_state *state, uint64_t batch)
{
	return state->batch && (!batch || state->batch == batch);
}

// Finds the state of `batch`, or of any batch if that is 0, in the state file or in the name of a
// file (`*carrier`). `out->batch` is 0 if there is none.
static struct pgokit_error *find_state(const struct batch_paths *paths,
                                       const struct found_files *files, uint64_t batch,
                                       struct consume_state *out, const struct found_file **carrier)
{
	struct pgokit_error *err = consume_state_read(paths->state, out);

	*carrier = NULL;
	if (err || is_wanted(out, batch))
		return err;
	FOR_EACH(file, files) {
		*carrier = file;
		if ((err = consume_state_read_name(file->path, out)) || is_wanted(out, batch))
			return err;
	}
	out->batch = 0;
	return NULL;
}

// Settles `batch`: deletes its files if they were counted, and removes its state. If `batch` is 0,
// this settles every batch, and leaves the folder's current listing in `files`. `*has_state` is set
// if there was anything to settle; the pointer may be NULL.
static struct pgokit_error *settle(const struct batch_paths *paths, uint64_t batch,
                                   struct found_files *files, bool *has_state)
{
	const struct found_file *carrier;
	struct consume_state state;
	struct pgokit_error *err;
	bool is_counted;

	do {
		AUTO_FREE char *verdict = NULL;
		if ((err = found_files_list(paths->folder, files)) ||
		    (err = find_state(paths, files, batch, &state, &carrier)) || !state.batch ||
		    (err = find_outcome(paths, &state, carrier ? carrier->path : paths->state,
		                        &is_counted, &verdict)) ||
		    (err = delete_settled(paths, files, &state, carrier, is_counted)) ||
		    (verdict && (err = delete_file(verdict))))
			return err;
		if (has_state)
			*has_state = true;
	} while (!batch);
	return NULL;
}

// Settles the batch that a killed consumer, possibly of another folder, left claimed in the lock
// file. The hashes show whether that batch was counted only until the total changes again. So this
// consumer must settle it now or, if it cannot reach that folder, record a verdict.
static struct pgokit_error *settle_claim(const struct total_paths *total, const char *lock_path)
{
	AUTO(consume_claim_free) struct consume_claim claim = { 0 };
	AUTO(batch_paths_free) struct batch_paths paths = { 0 };
	AUTO(found_files_free) struct found_files files = { 0 };
	const struct consume_state *state = &claim.state;
	struct pgokit_error *err;
	bool has_state = false;
	uint64_t hash;

	if ((err = consume_claim_read(lock_path, &claim)) || !state->batch ||
	    (err = batch_paths_make(claim.folder, total, &paths)) ||
	    (err = settle(&paths, state->batch, &files, &has_state)) || has_state ||
	    !consume_claim_is_out_of_reach(&claim) ||
	    (err = hash_total(&paths, state->new_total, &hash)))
		return err;
	// Another program has written the total. The killed consumer reports that when it runs
	// again.
	if (hash != state->new_total && hash != state->old_total)
		return NULL;
	AUTO_FREE char *verdict =
		verdict_path(total->folder, state->batch, hash == state->new_total);
	if (!verdict)
		return error_no_memory();
	return write_durably(verdict, str_from(""));
}

struct pgokit_error *batch_recover(const char *folder, const struct total_paths *total,
                                   struct lock_file *lock, struct found_files *out)
{
	AUTO(batch_paths_free) struct batch_paths paths = { 0 };
	struct pgokit_error *err;

	if ((err = batch_paths_make(folder, total, &paths)))
		return err;
	// Temporary files from a killed run may occupy the disk space that this round needs.
	output_delete_leftover(paths.state);
	output_delete_leftover(paths.copies[0]);
	if (lock->path) {
		output_delete_leftover(total->given);
		output_delete_leftover(total->copy);
		if ((err = settle_claim(total, lock->path)))
			return err;
	}
	lock->must_stay = false;
	return (err = settle(&paths, 0, out, NULL)) ? err : spill_recover(folder, out);
}

static struct pgokit_error *write_state(const struct batch_paths *paths,
                                        const struct found_files *files,
                                        const struct consume_state *state)
{
	struct pgokit_error *err = consume_state_write(paths->state, state);

	if (!err || !errno_is_full_disk(err->errnum))
		return err;
	error_free(err);
	return consume_state_write_in_name(files, state);
}

// The state and the batch's new file names must be on disk before the total is. After a power cut,
// the batch could otherwise look like new input to a total that already holds it.
static struct pgokit_error *sync_batch(const struct batch_paths *paths,
                                       const struct found_files *files)
{
	struct pgokit_error *err;
	const char *synced = NULL;

	FOR_EACH(file, files) {
		// The file that carries the state in its name was synced when it was renamed.
		if ((synced && str_equal(path_folder(synced), path_folder(file->taken_path))) ||
		    access(file->taken_path, F_OK) != 0)
			continue;
		if ((err = sync_file(synced = file->taken_path)))
			return err;
	}
	return access(paths->state, F_OK) == 0 ? sync_file(paths->state) : NULL;
}

// Replaces the total by an atomic rename if possible. Otherwise it is overwritten in place, after a
// durable copy is saved from which hash_total() can complete an interrupted write.
static struct pgokit_error *write_total(const struct batch_paths *paths, struct str sum)
{
	bool is_replaced;
	struct pgokit_error *err = output_replace(paths->total, OUTPUT_LOCKED, sum, &is_replaced);

	if (err || is_replaced)
		return err;
	if ((err = write_durably(paths->copies[0], sum))) {
		error_free(err);
		err = write_durably(paths->copies[1], sum);
	}
	return err ? err : output_overwrite(paths->total, sum);
}

static struct pgokit_error *hash_old_total(const char *path, uint64_t *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct str bytes;

	return read_hashed(path, &file, &bytes, out);
}

struct pgokit_error *batch_commit(const char *folder, const struct total_paths *total,
                                  struct lock_file *lock, const struct found_files *files,
                                  uint64_t batch, struct str sum)
{
	AUTO(batch_paths_free) struct batch_paths paths = { 0 };
	AUTO(found_files_free) struct found_files listed = { 0 };
	struct consume_state state = { .batch = batch, .new_total = str_hash(sum) };
	struct pgokit_error *err;

	if ((err = batch_paths_make(folder, total, &paths)) ||
	    (err = hash_old_total(paths.total, &state.old_total)) ||
	    (err = consume_claim_write(lock->fd, &state, folder)))
		return err;
	if (!(err = write_state(&paths, files, &state)) && !(err = sync_batch(&paths, files)))
		err = write_total(&paths, sum);
	// Whether or not those writes succeeded, the hashes show what is left to do.
	struct pgokit_error *unsettled = settle(&paths, batch, &listed, NULL);
	lock->must_stay = unsettled != NULL;
	if (err)
		error_free(unsettled);
	return err ? err : unsettled;
}
