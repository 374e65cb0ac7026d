// docs/pipelines.md defines this format. Every later release must read each version of it.
#include "consume/state.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/input.h"
#include "base/lines.h"
#include "base/output.h"
#include "consume/files.h"

#define NAMED_STATE ".state-"
#define HEAD "pgokit-consume %d\nbatch %016" PRIx64 "\n"

enum {
	STATE_VERSION = 1
};

struct pgokit_error *consume_state_write(const char *path, const struct consume_state *state)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	buffer_printf(&out, HEAD "old %016" PRIx64 "\nnew %016" PRIx64 "\n", STATE_VERSION,
	              state->batch, state->old_total, state->new_total);
	return output_write(path, &out);
}

static struct pgokit_error *read_field(struct lines *in, const char *name, uint64_t *out)
{
	struct str line, key, value;

	if (lines_next(in, &line) && str_split(line, ' ', &key, &value) &&
	    str_equal(key, str_from(name)) && str_to_u64(value, 16, out))
		return NULL;
	return lines_error(in, "expected '%s' and a number", name);
}

static struct pgokit_error *read_head(struct lines *in, uint64_t *batch)
{
	uint64_t version = 0;
	struct pgokit_error *err = read_field(in, "pgokit-consume", &version);

	if (!err && version != STATE_VERSION)
		return lines_error(in, "a newer pgokit left this state; finish with that one");
	return err ? err : read_field(in, "batch", batch);
}

struct pgokit_error *consume_state_read(const char *path, struct consume_state *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str text;

	*out = (struct consume_state){ 0 };
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return NULL;
	if ((err = input_open(&file, path)) || (err = input_contents(&file, &text)))
		return err;
	struct lines in = lines_new(text, path);
	if ((err = read_head(&in, &out->batch)) || (err = read_field(&in, "old", &out->old_total)))
		return err;
	return read_field(&in, "new", &out->new_total);
}

struct pgokit_error *consume_state_write_in_name(const char *taken_path,
                                                 const struct consume_state *state)
{
	AUTO(buffer_free) struct buffer name = { 0 };

	buffer_printf(&name, "%s" NAMED_STATE "%d-%016" PRIx64 "-%016" PRIx64 "%c", taken_path,
	              STATE_VERSION, state->old_total, state->new_total, 0);
	if (name.failed)
		return error_no_memory();
	if (rename(taken_path, name.data) != 0)
		return error_system(errno, "Could not rename %s", taken_path);
	return sync_file(name.data);
}

struct pgokit_error *consume_state_read_name(const char *path, struct consume_state *out)
{
	const char *named = strstr(found_name(path), NAMED_STATE);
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
		strndup(path, (size_t)(strstr(found_name(path), NAMED_STATE) - path));

	if (!plain)
		return error_no_memory();
	return rename(path, plain) == 0 ? NULL : error_system(errno, "Could not rename %s", path);
}

struct pgokit_error *consume_claim_write(int lock, uint64_t batch, const char *folder)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	AUTO_FREE char *absolute = realpath(folder, NULL);

	if (!absolute)
		return error_system(errno, "Could not open directory %s", folder);
	buffer_printf(&out, HEAD "%s", STATE_VERSION, batch, absolute);
	if (out.failed)
		return error_no_memory();
	errno = ENOSPC; // for a short write
	if (ftruncate(lock, 0) != 0 || pwrite(lock, out.data, out.len, 0) != (ssize_t)out.len ||
	    fsync(lock) != 0)
		return error_system(errno, "Could not write the lock of the total");
	return NULL;
}

struct pgokit_error *consume_claim_read(const char *path, uint64_t *batch, char **folder)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str text;

	*batch = 0;
	if ((err = input_open(&file, path)) || (err = input_contents(&file, &text)) || !text.len)
		return err;
	struct lines in = lines_new(text, path);
	if ((err = read_head(&in, batch)))
		return err;
	return (*folder = strndup(in.rest.data, in.rest.len)) ? NULL : error_no_memory();
}
