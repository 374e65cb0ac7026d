#include "consume/spill.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/table.h"

#define LINK_PREFIX "pgokit-sum-"

enum {
	STAT_BLOCK_SIZE = 512,
	// File systems refuse new files while a little of their space is still free.
	NEARLY_FULL = 1 << 20,
	PLACE_COUNT = 4,
};

uint64_t spill_gain(const struct found_files *files)
{
	uint64_t gain = 0;

	// A file that is stored without a block of its own still takes some room, so it counts as
	// one.
	FOR_EACH(file, files)
		if (!file->spilled_batch && file->status.st_nlink == 1)
			gain += (uint64_t)(file->status.st_blocks ? file->status.st_blocks : 1) *
			        STAT_BLOCK_SIZE;
	return gain;
}

bool spill_would_help(const char *folder, const char *total_folder, uint64_t gain, uint64_t size)
{
	const char *beside_total = *total_folder ? total_folder : ".";
	struct statvfs files_disk, total_disk;
	struct stat files_place, total_place;

	if (!gain || stat(folder, &files_place) != 0 || stat(beside_total, &total_place) != 0 ||
	    statvfs(folder, &files_disk) != 0 || statvfs(beside_total, &total_disk) != 0)
		return false;
	// Btrfs subvolumes and ZFS datasets share space although their device numbers differ, so
	// the free space and free inodes are checked too.
	uint64_t available = (uint64_t)files_disk.f_bavail * files_disk.f_frsize;
	bool is_full = files_place.st_dev == total_place.st_dev || available < size + NEARLY_FULL ||
	               (files_disk.f_files && !files_disk.f_favail);
	// The lock file needs one block in addition to the total.
	return is_full && (uint64_t)total_disk.f_bavail * total_disk.f_frsize + gain >=
	                          size + total_disk.f_frsize;
}

// Builds the path of a batch's sum in the temporary folder numbered `place`, or returns false if
// that folder is unusable. The folders that survive a reboot come first.
static bool name_sum(size_t place, uint64_t batch, char path[PATH_MAX])
{
	const char *const places[PLACE_COUNT] = { getenv("TMPDIR"), "/var/tmp", "/tmp",
		                                  "/dev/shm" };

	return places[place] && places[place][0] == '/' &&
	       snprintf(path, PATH_MAX, "%s/" SPILLED_SUM_PREFIX "%016" PRIx64, places[place],
	                batch) < PATH_MAX;
}

static bool is_in_batch(const struct found_file *file, uint64_t batch)
{
	return path_taken_batch(found_file_path(file)) == batch;
}

// Creates a link to `sum` in the folder, and deletes the batch's files. `sum` is NULL if the link
// already exists. If the link does not fit, files are deleted until it does. The last file is never
// deleted before the link exists, because only the batch ID in its name leads recovery to the sum.
static struct pgokit_error *link_and_delete(const char *folder, const struct found_files *files,
                                            uint64_t batch, const char *sum, bool *has_changed)
{
	AUTO(buffer_free) struct buffer link = { 0 };
	struct pgokit_error *err;
	size_t left = 0;

	buffer_printf(&link, "%s/" LINK_PREFIX "%016" PRIx64 "%c", folder, batch, 0);
	if ((err = buffer_error(&link)) || (sum && (err = sync_file(sum))))
		return err;
	FOR_EACH(file, files)
		left += is_in_batch(file, batch);
	FOR_EACH(file, files) {
		if (!is_in_batch(file, batch))
			continue;
		if (sum && symlink(sum, link.data) == 0) {
			sum = NULL;
			*has_changed = true;
			if ((err = sync_file(link.data)))
				return err;
		}
		if (sum && (!errno_is_full_disk(errno) || left == 1))
			return error_system(errno, "Could not create %s", link.data);
		*has_changed = true;
		left--;
		if ((err = found_file_delete(file)))
			return err;
	}
	return NULL;
}

struct pgokit_error *spill(const char *folder, const struct found_files *files, uint64_t batch,
                           const struct buffer *sum, const struct warnings *warnings,
                           bool *is_replaced)
{
	struct pgokit_error *err = NULL;
	bool is_written = false;
	char path[PATH_MAX];

	*is_replaced = false;
	for (size_t place = 0; !is_written && place < PLACE_COUNT; place++) {
		if (!name_sum(place, batch, path))
			continue;
		error_free(err);
		is_written = !(err = output_write(path, sum));
	}
	if (err)
		return error_suffix(err,
		                    "; the disk of %s is full, and TMPDIR can name another to hold "
		                    "the sum of its files for a moment",
		                    folder);
	err = link_and_delete(folder, files, batch, path, is_replaced);
	if (!*is_replaced)
		*is_replaced = unlink(path) != 0;
	if (*is_replaced)
		warning(warnings,
		        "%s: the disk is full, so files were replaced by their sum, which waits in "
		        "%s",
		        folder, path);
	return err;
}

// Searches the temporary folders for the sum of a batch that has no link yet.
static struct pgokit_error *find_sum(const struct found_file *file, uint64_t batch,
                                     char path[PATH_MAX], bool *is_found)
{
	struct stat status;

	*is_found = false;
	for (size_t place = 0; !*is_found && place < PLACE_COUNT; place++)
		*is_found = name_sum(place, batch, path) && lstat(path, &status) == 0;
	// Any user can create a file in those folders, so only the current user's sum is trusted.
	if (*is_found && status.st_uid != geteuid())
		return error_new(ERROR_INVALID,
		                 "%s: an interrupted run of another user replaced this file by %s; "
		                 "finish as that user",
		                 file->path, path);
	return NULL;
}

static struct pgokit_error *sum_is_gone(const struct found_file *link)
{
	return error_new(
		ERROR_INVALID,
		"%s: this link stands for files that were deleted to make room, but their sum "
		"cannot be found\n"
		"run on the machine that has it, or else delete the link and lose those counts",
		link->path);
}

static bool has_lost_its_sum(const struct found_file *file)
{
	return file->spilled_batch && S_ISLNK(file->status.st_mode);
}

// Finishes the first interrupted spill, if there is one. A link whose sum is gone is an error only
// when no spill is left to finish, because a later spill may have included that sum in its own.
static struct pgokit_error *finish_one(const char *folder, const struct found_files *files,
                                       bool *has_changed)
{
	AUTO(table_free) struct table links = { 0 };
	const struct found_file *lost = NULL;
	uint64_t last_searched = 0;
	struct pgokit_error *err;
	char sum[PATH_MAX];

	FOR_EACH(file, files) {
		if (file->spilled_batch && !table_add(&links, file->spilled_batch, file))
			return error_no_memory();
		lost = has_lost_its_sum(file) ? file : lost;
	}
	FOR_EACH(file, files) {
		uint64_t batch = path_taken_batch(file->path);
		if (!batch || batch == last_searched)
			continue;
		last_searched = batch;
		const struct found_file *link = table_get(&links, batch);
		bool is_found = link && !has_lost_its_sum(link);
		if (!link && (err = find_sum(file, batch, sum, &is_found)))
			return err;
		if (is_found)
			return link_and_delete(folder, files, batch, link ? NULL : sum,
			                       has_changed);
	}
	return lost ? sum_is_gone(lost) : NULL;
}

struct pgokit_error *spill_recover(const char *folder, struct found_files *files)
{
	for (;;) {
		bool has_changed = false;
		struct pgokit_error *err = finish_one(folder, files, &has_changed);
		if (err || !has_changed || (err = found_files_list(folder, files)))
			return err;
	}
}
