// Reading a section of an extbinary file through a small window, whether it is compressed or not.
#pragma once

#include "format/deflate.h"
#include "sample/file.h"

// All zeros is a closed stream. An open one must not be moved. It uses the input's window, so only
// one stream of an input can be read at a time.
struct section_stream {
	// The window. Its offsets are those of the file, or of the inflated data.
	struct cursor in;
	uint64_t start, end; // of the section's data, in the same terms
	struct input *input;

	bool is_compressed;
	struct deflate_stream packed;
	struct buffer plain;
	char title[48];
};

// `title` names the section in errors. The section must lie within the file.
struct pgokit_error *section_stream_open(struct section_stream *stream, struct input *input,
                                         const struct sample_section *section, const char *title);

struct pgokit_error *section_stream_refill(struct section_stream *stream, uint64_t len);

// Makes the window hold the next `len` bytes, or all that are left.
static inline struct pgokit_error *section_stream_need(struct section_stream *stream, uint64_t len)
{
	return len <= cursor_left(&stream->in) ? NULL : section_stream_refill(stream, len);
}

// How many bytes of the section have been passed, and how many are left.
static inline uint64_t section_stream_position(const struct section_stream *stream)
{
	return cursor_offset(&stream->in) - stream->start;
}

static inline uint64_t section_stream_left(const struct section_stream *stream)
{
	return stream->end - cursor_offset(&stream->in);
}

// Reads a ULEB128 number.
static inline struct pgokit_error *section_stream_number(struct section_stream *stream,
                                                         uint64_t *out)
{
	struct pgokit_error *err = section_stream_need(stream, 16);

	*out = 0;
	return err ? err : cursor_leb(&stream->in, out);
}

// Reads a NUL-terminated string, which is valid until the next call.
struct pgokit_error *section_stream_string(struct section_stream *stream, struct str *out);

// Moves forward to a position in the section.
struct pgokit_error *section_stream_seek(struct section_stream *stream, uint64_t position);

// Passes over the rest. For a compressed section, only this shows that what was read is intact.
struct pgokit_error *section_stream_skip_rest(struct section_stream *stream);

// Fails if any bytes are left.
struct pgokit_error *section_stream_finish(struct section_stream *stream);

void section_stream_close(struct section_stream *stream);
