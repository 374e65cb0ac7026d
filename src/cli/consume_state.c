// docs/pipelines.md defines this format. Every later release must read each version of it.
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/output.h"
#include "cli/consume.h"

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
