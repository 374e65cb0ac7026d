// docs/pipelines.md defines this format. Every later release must read each version of it.
#include "consume/state.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/input.h"
#include "base/io/lines.h"
#include "base/io/output.h"
#include "base/io/path.h"

#define NAMED_STATE ".state-"

enum {
	STATE_VERSION = 1,
	CLAIM_VERSION = 2,
};

static void write_state(struct buffer *out, int version, const struct consume_state *state)
{
	buffer_printf(out,
	              "pgokit-consume %d\nbatch %016" PRIx64 "\nold %016" PRIx64 "\nnew %016" PRIx64
	              "\n",
	              version, state->batch, state->old_total, state->new_total);
}

struct pgokit_error *consume_state_write(const char *path, const struct consume_state *state)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	write_state(&out, STATE_VERSION, state);
	return out.failed ? error_no_memory()
	                  : output_write_regular(path, OUTPUT_LOCKED, buffer_contents(&out));
}

static struct pgokit_error *read_field(struct lines *in, const char *name, uint64_t *out)
{
	struct str line, key, value;

	if (lines_next(in, &line) && str_split(line, ' ', &key, &value) &&
	    str_equal(key, str_from(name)) && str_to_u64(value, 16, out))
		return NULL;
	return lines_error(in, "expected '%s' and a number", name);
}

static struct pgokit_error *read_head(struct lines *in, uint64_t newest, uint64_t *version,
                                      uint64_t *batch)
{
	struct pgokit_error *err = read_field(in, "pgokit-consume", version);

	if (!err && (!*version || *version > newest))
		return lines_error(in, "a newer pgokit left this state; finish with that one");
	return err ? err : read_field(in, "batch", batch);
}

static struct pgokit_error *read_hashes(struct lines *in, struct consume_state *out)
{
	struct pgokit_error *err = read_field(in, "old", &out->old_total);

	return err ? err : read_field(in, "new", &out->new_total);
}

struct pgokit_error *consume_state_read(const char *path, struct consume_state *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	uint64_t version = 0;
	struct str text;

	*out = (struct consume_state){ 0 };
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return NULL;
	if ((err = input_read_file(&file, path, &text)))
		return err;
	struct lines in = lines_new(text, path);
	return (err = read_head(&in, STATE_VERSION, &version, &out->batch)) ? err
	                                                                    : read_hashes(&in, out);
}

// Each file is tried in turn, because one directory block may have room for a longer name when
// another does not.
struct pgokit_error *consume_state_write_in_name(const struct found_files *files,
                                                 const struct consume_state *state)
{
	AUTO(buffer_free) struct buffer name = { 0 };

	for (const struct found_file *file = files->items;; file++) {
		name.len = 0;
		buffer_printf(&name, "%s" NAMED_STATE "%d-%016" PRIx64 "-%016" PRIx64 "%c",
		              file->taken_path, STATE_VERSION, state->old_total, state->new_total,
		              0);
		if (name.failed)
			return error_no_memory();
		if (rename(file->taken_path, name.data) == 0)
			return sync_file(name.data);
		if (!errno_is_full_disk(errno) || file == &files->items[files->len - 1])
			return error_system(errno, "Could not rename %s", file->taken_path);
	}
}

struct pgokit_error *consume_state_read_name(const char *path, struct consume_state *out)
{
	const char *named = strstr(path_name(path), NAMED_STATE);
	struct str version, old_total, new_total;
	uint64_t number;

	*out = (struct consume_state){ .batch = named ? path_taken_batch(path) : 0 };
	if (!out->batch)
		return NULL;
	str_split(str_from(named + strlen(NAMED_STATE)), '-', &version, &old_total);
	str_split(old_total, '-', &old_total, &new_total);
	if (str_to_u64(version, 10, &number) && number == STATE_VERSION &&
	    str_to_u64(old_total, 16, &out->old_total) &&
	    str_to_u64(new_total, 16, &out->new_total))
		return NULL;
	return error_new(ERROR_INVALID, "%s: a newer pgokit left this state; finish with that one",
	                 path);
}

struct pgokit_error *consume_state_remove_from_name(const char *path)
{
	AUTO_FREE char *plain =
		strndup(path, (size_t)(strstr(path_name(path), NAMED_STATE) - path));

	if (!plain)
		return error_no_memory();
	return rename(path, plain) == 0 ? NULL : error_system(errno, "Could not rename %s", path);
}

// Returns a hash of the folder's device and inode, or 0 if there is no such folder.
static uint64_t folder_id(const char *folder)
{
	struct stat status;

	return stat(folder, &status) == 0 ? file_key(status.st_dev, status.st_ino) : 0;
}

struct pgokit_error *consume_claim_write(int lock, const struct consume_state *state,
                                         const char *folder)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	AUTO_FREE char *absolute = realpath(folder, NULL);

	if (!absolute)
		return error_system(errno, "Could not open directory %s", folder);
	write_state(&out, CLAIM_VERSION, state);
	buffer_printf(&out, "folder %016" PRIx64 "\n%s", folder_id(absolute), absolute);
	if (out.failed)
		return error_no_memory();
	errno = ENOSPC; // A short write does not set errno.
	if (ftruncate(lock, 0) != 0 || pwrite(lock, out.data, out.len, 0) != (ssize_t)out.len ||
	    fsync(lock) != 0)
		return error_system(errno, "Could not write the lock of the total");
	return NULL;
}

struct pgokit_error *consume_claim_read(const char *path, struct consume_claim *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	uint64_t version = 0;
	struct str text;

	if ((err = input_read_file(&file, path, &text)) || !text.len)
		return err;
	struct lines in = lines_new(text, path);
	if ((err = read_head(&in, CLAIM_VERSION, &version, &out->state.batch)) ||
	    (version > 1 && ((err = read_hashes(&in, &out->state)) ||
	                     (err = read_field(&in, "folder", &out->folder_id)))))
		return err;
	return (out->folder = strndup(in.rest.data, in.rest.len)) ? NULL : error_no_memory();
}

void consume_claim_free(struct consume_claim *claim)
{
	free(claim->folder);
	*claim = (struct consume_claim){ 0 };
}

bool consume_claim_is_out_of_reach(const struct consume_claim *claim)
{
	return claim->folder_id && claim->folder_id != folder_id(claim->folder);
}
