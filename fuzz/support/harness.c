#include "harness.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static size_t warning_count;

static void ignore_warning(void *context, const char *message)
{
	(void)context;
	(void)message;
	warning_count++;
}

const struct warnings ignored_warnings = { ignore_warning, NULL };

void must_succeed(struct pgokit_error *err, const char *action)
{
	if (!err)
		return;
	fprintf(stderr, "failed to %s: %s\n", action, err->message);
	abort();
}

bool succeeded(struct pgokit_error *err)
{
	if (!err)
		return true;
	if (err->code == ERROR_NO_MEMORY)
		must_succeed(err, "refuse a small input");
	error_free(err);
	return false;
}

void must_hold(bool holds, const char *property)
{
	if (holds)
		return;
	fprintf(stderr, "it is not true that %s\n", property);
	abort();
}

void must_equal(const struct buffer *expected, const struct buffer *found, const char *property)
{
	size_t at = 0;

	if (str_equal(buffer_contents(expected), buffer_contents(found)))
		return;
	while (at < expected->len && at < found->len && expected->data[at] == found->data[at])
		at++;
	fprintf(stderr, "%s: outputs of %zu and %zu bytes differ at offset %zu\n", property,
	        expected->len, found->len, at);
	abort();
}

const char *as_numbered_file(unsigned number, struct str bytes)
{
	static struct {
		FILE *stream;
		char path[32];
	} files[3];

	must_hold(number < ARRAY_LEN(files), "the harness has enough files");
	if (!files[number].stream && !(files[number].stream = tmpfile()))
		must_succeed(error_system(errno, "tmpfile"), "save the input");
	int fd = fileno(files[number].stream);
	if (pwrite(fd, bytes.data, bytes.len, 0) != (ssize_t)bytes.len ||
	    ftruncate(fd, (off_t)bytes.len) != 0)
		must_succeed(error_system(errno, "tmpfile"), "save the input");
	snprintf(files[number].path, sizeof(files[number].path), "/dev/fd/%d", fd);
	return files[number].path;
}

const char *as_file(struct str bytes)
{
	return as_numbered_file(0, bytes);
}

struct pgokit_error *open_profile(struct str bytes, struct loaded_profile *out)
{
	out->names = (struct name_pool)NAME_POOL_INIT;
	must_succeed(read_context_open(&out->context, &(struct read_options){ 0 }, &out->names),
	             "start reading");
	out->file = profile_file_new(&out->context);
	return profile_file_open_bytes(&out->file, "input", bytes);
}

static struct pgokit_error *merge(const struct merge_input *inputs, size_t count,
                                  const struct conversion *how, struct buffer *out)
{
	AUTO(merged_profile_free) struct merged_profile merged = { 0 };
	struct merge_options options = MERGE_OPTIONS_INIT;
	struct pgokit_error *err;

	options.threads = 1;
	options.salvage = how->salvage;
	if ((err = profile_merge(inputs, count, &options, &ignored_warnings, &merged)))
		return err;
	if (merged.is_sample)
		return merged_write_samples(&merged, &how->output, &how->samples, &ignored_warnings,
		                            out);
	return merged_write_instr(&merged, &how->output, &how->instr, &ignored_warnings, out);
}

bool convert(struct str bytes, const struct conversion *how, struct buffer *out)
{
	return succeeded(merge(&(struct merge_input){ "input", 1, bytes }, 1, how, out));
}

void check_readable(const struct buffer *written)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };

	must_succeed(open_profile(buffer_contents(written), &loaded), "recognise what was written");
	must_succeed(profile_read(&loaded, &ignored_warnings), "read what was written");
}

static bool has_allocations(const struct buffer *written)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };

	return succeeded(open_profile(buffer_contents(written), &loaded)) &&
	       succeeded(profile_read(&loaded, &ignored_warnings)) &&
	       loaded.file.memprof.allocations.len;
}

void check_round_trip(struct str bytes, const struct conversion *how)
{
	AUTO(buffer_free) struct buffer first = { 0 }, second = { 0 }, third = { 0 };
	size_t earlier_warnings = warning_count;

	if (!convert(bytes, how, &first) || !first.len)
		return;
	bool is_silent = warning_count == earlier_warnings;
	const struct merge_input written = { "output", 1, buffer_contents(&first) };
	must_succeed(merge(&written, 1, how, &second), "read what was written");
	if (!is_silent)
		return;
	if (!has_allocations(&first)) {
		must_equal(&first, &second, "round trip");
		return;
	}
	// The MemProf summary depends on the order of the functions, which the first write changes.
	// So the second output is compared with a third.
	const struct merge_input settled = { "output", 1, buffer_contents(&second) };
	must_succeed(merge(&settled, 1, how, &third), "read what was written");
	must_equal(&second, &third, "round trip");
}

void check_lossless(struct str bytes, const struct conversion *how)
{
	AUTO(buffer_free) struct buffer converted = { 0 }, before = { 0 }, after = { 0 };
	const struct conversion to_text = { .output.format = OUTPUT_TEXT };
	size_t earlier_warnings = warning_count;

	if (!convert(bytes, how, &converted) || !converted.len)
		return;
	bool is_silent = warning_count == earlier_warnings;
	check_readable(&converted);
	if (is_silent && convert(bytes, &to_text, &before) &&
	    convert(buffer_contents(&converted), &to_text, &after))
		must_equal(&before, &after, "conversion without a warning");
}

void check_weights(struct str bytes, const struct conversion *how)
{
	AUTO(buffer_free) struct buffer weighted = { 0 }, added = { 0 };
	const struct merge_input once = { "input", 1, bytes }, twice = { "input", 2, bytes };
	const struct merge_input two[] = { twice, once }, three[] = { once, once, once };

	if (!succeeded(merge(two, ARRAY_LEN(two), how, &weighted)))
		return;
	must_succeed(merge(three, ARRAY_LEN(three), how, &added), "merge three copies");
	must_equal(&weighted, &added, "weights");
}
