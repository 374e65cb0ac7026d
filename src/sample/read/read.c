// Choosing the reader for a sample profile.
#include <inttypes.h>

#include "base/io/lines.h"
#include "sample/binary_format.h"
#include "sample/read/readers.h"
#include "sample/summary.h"

const char *sample_format_name(enum sample_format format)
{
	static const char *const names[] = {
		[SAMPLE_FORMAT_EXTBINARY] = "extbinary", [SAMPLE_FORMAT_BINARY] = "binary",
		[SAMPLE_FORMAT_TEXT] = "text",           [SAMPLE_FORMAT_COMPACT] = "compact",
		[SAMPLE_FORMAT_GCOV] = "gcov",
	};

	return names[format];
}

static enum sample_format format_by_magic(struct str head)
{
	struct cursor in = cursor_new(head, "", "");
	uint64_t magic = 0;

	if (str_starts_with(head, "adcg*704") ||
	    (str_starts_with(head, "adcg") && memchr(head.data, '\0', min_u64(head.len, 12))))
		return SAMPLE_FORMAT_GCOV;
	error_free(cursor_leb(&in, &magic));
	switch (magic ^ SAMPLE_MAGIC) {
	case SAMPLE_MAGIC_EXTBINARY:
		return SAMPLE_FORMAT_EXTBINARY;
	case SAMPLE_MAGIC_BINARY:
		return SAMPLE_FORMAT_BINARY;
	case SAMPLE_MAGIC_COMPACT:
		return SAMPLE_FORMAT_COMPACT;
	default:
		return SAMPLE_FORMAT_TEXT;
	}
}

bool sample_detect(struct str head, enum sample_format *format)
{
	*format = format_by_magic(head);
	return *format != SAMPLE_FORMAT_TEXT || sample_text_detect(head);
}

static void decoder_free(struct sample_decoder *d)
{
	sample_feed_free(&d->feed);
	free((void *)d->names.items);
	free(d->contexts.items);
	free(d->frames.items);
}

static struct pgokit_error *check_version(const struct sample_origin *origin, const char *path)
{
	bool is_extbinary = origin->format == SAMPLE_FORMAT_EXTBINARY;

	if (origin->version == SAMPLE_VERSION ||
	    (is_extbinary && origin->version == SAMPLE_NEWEST_EXTBINARY_VERSION))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
	                 "%s: unsupported %s sample profile version %" PRIu64
	                 "; pgokit reads version %d, and extbinary version %d",
	                 path, sample_format_name(origin->format), origin->version, SAMPLE_VERSION,
	                 SAMPLE_NEWEST_EXTBINARY_VERSION);
}

static struct pgokit_error *read_binary_formats(struct input *input, struct sample_outlet outlet,
                                                bool only_sections, struct sample_profile *profile,
                                                struct sample_origin *origin)
{
	AUTO(sample_origin_free) struct sample_origin unwanted = { 0 };
	struct cursor in = cursor_new(str_from(""), input->path, "header");
	struct pgokit_error *err;
	struct str bytes;
	uint64_t magic;

	if (!origin)
		origin = &unwanted;
	origin->format = format_by_magic(buffer_contents(&input->head));
	if (origin->format == SAMPLE_FORMAT_EXTBINARY || origin->format == SAMPLE_FORMAT_BINARY)
		err = input_window(input, 0, 0, input->size, &in);
	else if (!(err = input_contents(input, &bytes)))
		in = cursor_new(bytes, in.path, in.section);
	if (err)
		return err;
	if (origin->format == SAMPLE_FORMAT_GCOV)
		return sample_read_gcov(&in, profile, origin);
	if ((err = cursor_leb(&in, &magic)) || (err = cursor_leb(&in, &origin->version)) ||
	    (err = check_version(origin, in.path)))
		return err;
	AUTO(decoder_free) struct sample_decoder d = { .profile = profile,
		                                       .origin = origin,
		                                       .feed = { .outlet = outlet,
		                                                 .part = profile },
		                                       .input = input,
		                                       .reads_only_summary = only_sections };
	if (origin->format == SAMPLE_FORMAT_EXTBINARY)
		err = sample_read_extbinary(&d, &in);
	else
		err = sample_read_binary(&d, &in);
	return err ? err : sample_feed_finish(&d.feed);
}

struct pgokit_error *sample_read(struct str bytes, const char *path, struct sample_profile *profile,
                                 struct sample_origin *origin)
{
	// An input whose head is the whole file never reads or allocates, so it can borrow the
	// bytes.
	struct input input = {
		.path = path,
		.size = bytes.len,
		.head = { .data = (char *)bytes.data, .len = bytes.len, .capacity = bytes.len + 1 }
	};

	if (format_by_magic(bytes) != SAMPLE_FORMAT_TEXT)
		return read_binary_formats(&input, (struct sample_outlet){ 0 }, false, profile,
		                           origin);
	if (origin)
		origin->format = SAMPLE_FORMAT_TEXT;
	return sample_read_text(bytes, path, profile);
}

struct pgokit_error *sample_read_input(struct input *in, struct sample_outlet outlet,
                                       struct sample_profile *profile, struct sample_origin *origin)
{
	if (format_by_magic(buffer_contents(&in->head)) != SAMPLE_FORMAT_TEXT)
		return read_binary_formats(in, outlet, false, profile, origin);
	if (origin)
		origin->format = SAMPLE_FORMAT_TEXT;
	return sample_read_text_input(in, outlet, profile);
}

struct pgokit_error *sample_read_sections(struct input *in, struct sample_profile *profile,
                                          struct sample_origin *origin)
{
	const struct sample_outlet none = { 0 };
	enum sample_format format;

	// Only reading can say what is wrong with a file that looks like no sample profile.
	if (!sample_detect(buffer_contents(&in->head), &format))
		return sample_read_input(in, none, profile, origin);
	origin->format = format;
	return format == SAMPLE_FORMAT_EXTBINARY
	               ? read_binary_formats(in, none, true, profile, origin)
	               : NULL;
}

struct pgokit_error *sample_read_symbols(struct str text, const char *path,
                                         struct sample_profile *profile)
{
	struct pgokit_error *err = lines_check_encoding(text, path);
	struct lines in = lines_new(text, path);
	struct str line;

	while (!err && lines_next_raw(&in, &line)) {
		if (!line.len)
			continue;
		const struct name *name = sample_name(profile, str_trim(line));
		if (!name || !VECTOR_PUSH(&profile->symbols, name))
			err = error_no_memory();
	}
	name_list_sort_unique(&profile->symbols);
	return err;
}

struct pgokit_error *sample_origin_summarize(struct sample_origin *origin,
                                             const struct sample_profile *profile)
{
	if (origin->has_summary)
		return NULL;
	origin->has_summary = true;
	return sample_summarize(profile, &origin->summary);
}

void sample_origin_free(struct sample_origin *origin)
{
	summary_free(&origin->summary);
	free(origin->sections.items);
	*origin = (struct sample_origin){ 0 };
}
