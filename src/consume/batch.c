// Writing the total is the one step that counts a batch. Before it, the state records the total's
// hash before and after, so that whoever comes next can tell whether that step happened.
#include "consume/batch.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/input.h"
#include "base/output.h"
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
	const char *name = strchr(path, '/') ? found_name(path) : path;

	out->given = total;
	return (out->folder = strndup(path, (size_t)(name - path))) &&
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

// The places that one folder's batches use.
struct batch_paths {
	const char *folder, *total;
	char *state;
	// A total that is written in place has a whole copy in one of these meanwhile. The folder
	// comes first: in a container it is likelier to be a volume that lasts.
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
	if (!(err = input_open(file, path)) && !(err = input_contents(file, bytes)))
		*hash = str_hash(*bytes);
	return err;
}

// Hashes the total. If a write in place was interrupted, it first finishes that from the copy.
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

// The files must not reach the disk as deleted before the total that holds them does.
static struct pgokit_error *sync_total(const char *total)
{
	AUTO_FREE char *path = realpath(total, NULL);

	return path ? sync_file(path) : error_system(errno, "Could not write %s", total);
}

// Deletes the batch if it was counted, and then its state. `carrier` is the file whose name holds
// the state, or NULL if the state file does.
static struct pgokit_error *settle_state(const struct batch_paths *paths,
                                         const struct found_files *files,
                                         const struct consume_state *state,
                                         const struct found_file *carrier)
{
	struct pgokit_error *err;
	uint64_t total;

	if ((err = hash_total(paths, state->new_total, &total)))
		return err;
	if (total != state->new_total && total != state->old_total)
		return error_new(
			ERROR_INVALID,
			"%s: an interrupted run was adding to a total that is not %s as it is now\n"
			"give that total, or else delete this file, and with it the files "
			"pgokit-taken-* if they were counted",
			carrier ? carrier->path : paths->state, paths->total);
	// Files that change nothing give equal hashes, and count as added.
	bool is_counted = total == state->new_total;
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

// Finds a state of `batch`, or of any batch if that is 0. `out->batch` is 0 if there is none.
static struct pgokit_error *find_state(const struct batch_paths *paths,
                                       const struct found_files *files, uint64_t batch,
                                       struct consume_state *out, const struct found_file **carrier)
{
	struct pgokit_error *err = consume_state_read(paths->state, out);

	*carrier = NULL;
	for (size_t i = 0; !err && (!out->batch || (batch && out->batch != batch)); i++) {
		out->batch = 0;
		if (i == files->len)
			break;
		*carrier = &files->items[i];
		err = consume_state_read_name((*carrier)->path, out);
	}
	return err;
}

// Settles `batch`, or every batch if that is 0. In that case `files` ends as the folder's list.
static struct pgokit_error *settle(const char *folder, const struct total_paths *total,
                                   uint64_t batch, struct found_files *files)
{
	AUTO(batch_paths_free) struct batch_paths paths = { 0 };
	const struct found_file *carrier;
	struct consume_state state;
	struct pgokit_error *err;

	if ((err = batch_paths_make(folder, total, &paths)))
		return err;
	do {
		if ((err = found_files_list(folder, files)) ||
		    (err = find_state(&paths, files, batch, &state, &carrier)) || !state.batch ||
		    (err = settle_state(&paths, files, &state, carrier)))
			return err;
	} while (!batch);
	return NULL;
}

// A killed consumer of any folder names its batch in the lock file. Only until the total changes
// again do the hashes tell whether that was counted.
struct pgokit_error *batch_recover(const char *folder, const struct total_paths *total,
                                   struct lock_file *lock, struct found_files *out)
{
	AUTO_FREE char *claimed_folder = NULL;
	struct pgokit_error *err;
	uint64_t batch = 0;

	lock->must_stay = true;
	if ((lock->path && (err = consume_claim_read(lock->path, &batch, &claimed_folder))) ||
	    (batch && (err = settle(claimed_folder, total, batch, out))))
		return err;
	lock->must_stay = false;
	return (err = settle(folder, total, 0, out)) ? err : spill_recover(folder, out);
}

static struct pgokit_error *write_state(const struct batch_paths *paths,
                                        const struct found_files *files,
                                        const struct consume_state *state)
{
	struct pgokit_error *err = consume_state_write(paths->state, state);

	// A longer name may not fit where one file is listed, and yet fit where another is.
	for (size_t i = 0; err && errno_is_full_disk(err->errnum) && i < files->len; i++) {
		error_free(err);
		err = consume_state_write_in_name(files->items[i].taken_path, state);
	}
	return err;
}

static struct pgokit_error *write_copy(const char *path, struct str sum)
{
	struct pgokit_error *err =
		output_write(path, &(struct buffer){ .data = (char *)sum.data, .len = sum.len });

	return err ? err : sync_file(path);
}

static struct pgokit_error *write_total(const struct batch_paths *paths, struct str sum)
{
	bool is_replaced;
	struct pgokit_error *err = output_replace(paths->total, sum, &is_replaced);

	if (err || is_replaced)
		return err;
	if ((err = write_copy(paths->copies[0], sum))) {
		error_free(err);
		err = write_copy(paths->copies[1], sum);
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
	    (err = consume_claim_write(lock->fd, batch, folder)))
		return err;
	if (!(err = write_state(&paths, files, &state)))
		err = write_total(&paths, sum);
	// However far that got, the hashes tell what is left to do.
	struct pgokit_error *unsettled = settle(folder, total, batch, &listed);
	lock->must_stay = unsettled != NULL;
	if (err)
		error_free(unsettled);
	return err ? err : unsettled;
}
