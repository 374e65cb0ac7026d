// docs/pipelines.md defines this format. Every later release must read each version of it.
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/output.h"
#include "cli/consume.h"

enum {
	STATE_VERSION = 1
};

struct pgokit_error *consume_state_write(const char *path, const struct consume_state *state)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	buffer_printf(&out,
	              "pgokit-consume %d\nbatch %016" PRIx64 "\nold %016" PRIx64 "\nnew %016" PRIx64
	              "\n",
	              STATE_VERSION, state->batch, state->old_total, state->new_total);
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

struct pgokit_error *consume_state_read(const char *path, struct consume_state *out)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	uint64_t version = 0;
	struct str text;

	*out = (struct consume_state){ 0 };
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return NULL;
	if ((err = input_open(&file, path)) || (err = input_contents(&file, &text)))
		return err;
	struct lines in = lines_new(text, path);
	if ((err = read_field(&in, "pgokit-consume", &version)))
		return err;
	if (version != STATE_VERSION)
		return lines_error(&in, "a newer pgokit left this state; finish with that one");
	if ((err = read_field(&in, "batch", &out->batch)) ||
	    (err = read_field(&in, "old", &out->old_total)))
		return err;
	return read_field(&in, "new", &out->new_total);
}
