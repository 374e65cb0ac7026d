#include "consume/spill.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/output.h"
#include "base/table.h"

#define LINK_PREFIX "pgokit-sum-"

enum {
	STAT_BLOCK_SIZE = 512
};

bool spill_would_help(const char *folder, const char *total_folder, const struct found_files *files,
                      size_t size)
{
	const char *beside_total = *total_folder ? total_folder : ".";
	struct stat files_place, total_place;
	struct statvfs disk;
	uint64_t freed = 0;

	if (stat(folder, &files_place) != 0 || stat(beside_total, &total_place) != 0 ||
	    statvfs(folder, &disk) != 0)
		return false;
	// Subvolumes and datasets share their space, though each is a device of its own.
	uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
	if (files_place.st_dev != total_place.st_dev && available > size + disk.f_frsize)
		return false;
	FOR_EACH(file, files)
		if (!file->spilled_batch && file->status.st_nlink == 1)
			freed += (uint64_t)file->status.st_blocks * STAT_BLOCK_SIZE;
	// The lock file takes a block.
	return freed && freed + available >= size + disk.f_frsize;
}

// Leaves nothing behind if it fails.
static struct pgokit_error *spill_to(const char *place, const char *link, uint64_t batch,
                                     const struct buffer *sum)
{
	AUTO(buffer_free) struct buffer path = { 0 };
	struct pgokit_error *err;

	buffer_printf(&path, "%s/" SPILLED_SUM_PREFIX "%016" PRIx64 "%c", place, batch, 0);
	if ((err = buffer_error(&path)) || (err = output_write(path.data, sum)))
		return err;
	if (!(err = sync_file(path.data)) && symlink(path.data, link) != 0)
		err = error_system(errno, "Could not create %s", link);
	if (err)
		unlink(path.data);
	return err;
}

struct pgokit_error *spill(const char *folder, const struct found_files *files, uint64_t batch,
                           const struct buffer *sum, const struct warnings *warnings,
                           bool *is_replaced)
{
	// Those that outlast a restart come first.
	const char *const places[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm" };
	AUTO(buffer_free) struct buffer link = { 0 };
	struct pgokit_error *err = NULL;

	*is_replaced = false;
	buffer_printf(&link, "%s/" LINK_PREFIX "%016" PRIx64 "%c", folder, batch, 0);
	if (link.failed)
		return error_no_memory();
	for (size_t i = 0; !*is_replaced && i < ARRAY_LEN(places); i++) {
		if (!places[i] || places[i][0] != '/')
			continue;
		error_free(err);
		*is_replaced = !(err = spill_to(places[i], link.data, batch, sum));
		if (*is_replaced)
			warning(warnings,
			        "%s: the disk is full, so the sum of %zu files waits in %s while "
			        "they are "
			        "deleted to make room for the total",
			        folder, files->len, places[i]);
	}
	if (err)
		return error_suffix(err,
		                    "; the total's disk is full, and TMPDIR can name another to "
		                    "hold the sum for a moment");
	if ((err = sync_file(link.data)))
		return err;
	FOR_EACH(file, files)
		if ((err = found_file_delete(file)))
			return err;
	return NULL;
}

static bool is_replaced(const struct table *spilled_batches, const struct found_file *file)
{
	uint64_t batch = path_taken_batch(file->path);

	return batch && table_get(spilled_batches, batch);
}

struct pgokit_error *spill_settle(struct found_files *files)
{
	AUTO(table_free) struct table spilled_batches = { 0 };
	struct pgokit_error *err;
	size_t kept = 0;

	FOR_EACH(file, files)
		if (file->spilled_batch &&
		    !table_add(&spilled_batches, file->spilled_batch, file->path))
			return error_no_memory();
	FOR_EACH(file, files)
		if (file->spilled_batch && S_ISLNK(file->status.st_mode) &&
		    !is_replaced(&spilled_batches, file))
			return error_new(
				ERROR_INVALID,
				"%s: this link stands for files that were deleted to make room, "
				"but their sum cannot be found\n"
				"run on the machine that has it, or else delete the link and lose "
				"those counts",
				file->path);
	FOR_EACH(file, files) {
		if (!is_replaced(&spilled_batches, file))
			files->items[kept++] = *file;
		else if ((err = found_file_delete(file)))
			return err;
	}
	files->len = kept;
	return NULL;
}
