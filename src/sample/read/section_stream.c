#include "sample/read/section_stream.h"

#include <inttypes.h>
#include <stdio.h>

#include "sample/binary_format.h"

enum {
	PIECE_SIZE = 64 * 1024
};

static struct pgokit_error *start_inflating(struct section_stream *stream)
{
	uint64_t plain_size, packed_size;
	struct cursor *in = &stream->in;
	struct pgokit_error *err;

	if ((err = cursor_leb(in, &plain_size)) || (err = cursor_leb(in, &packed_size)))
		return err;
	if (packed_size != section_stream_left(stream))
		return cursor_error(in, "expected %" PRIu64 " compressed bytes, found %" PRIu64,
		                    packed_size, section_stream_left(stream));
	// An empty stream is read at once, because no later read would reach its checksum.
	if ((err = deflate_stream_open_input(&stream->packed, stream->input, in, packed_size,
	                                     plain_size)) ||
	    (!plain_size && (err = deflate_stream_read(&stream->packed, 0, &stream->plain))))
		return err;
	stream->is_compressed = true;
	stream->start = 0;
	stream->end = plain_size;
	(void)snprintf(stream->title, sizeof(stream->title), "%s, once inflated,", in->section);
	*in = cursor_new(str_from(""), in->path, stream->title);
	return NULL;
}

struct pgokit_error *section_stream_open(struct section_stream *stream, struct input *input,
                                         const struct sample_section *section, const char *title)
{
	*stream = (struct section_stream){ .in = cursor_new(str_from(""), input->path, title),
		                           .start = section->offset,
		                           .end = section->offset + section->size,
		                           .input = input };
	struct pgokit_error *err = input_window(input, stream->start, 0, stream->end, &stream->in);

	return err || !section->size || !(section->flags & SECTION_COMPRESSED)
	               ? err
	               : start_inflating(stream);
}

struct pgokit_error *section_stream_refill(struct section_stream *stream, uint64_t len)
{
	uint64_t offset = cursor_offset(&stream->in);
	struct buffer *plain = &stream->plain;
	struct cursor *in = &stream->in;
	struct pgokit_error *err = NULL;

	if (!stream->is_compressed)
		return input_window(stream->input, offset, len, stream->end, in);
	if (!stream->packed.plain_left)
		return NULL;
	if ((plain->len = cursor_left(in)))
		memmove(plain->data, in->next, plain->len);
	while (!err && plain->len < len && stream->packed.plain_left)
		err = deflate_stream_read(&stream->packed, PIECE_SIZE, plain);
	*in = cursor_new(buffer_contents(plain), in->path, in->section);
	in->start_offset = offset;
	return err;
}

struct pgokit_error *section_stream_string(struct section_stream *stream, struct str *out)
{
	struct cursor *in = &stream->in;
	struct pgokit_error *err;
	const uint8_t *nul;

	*out = str_from("");
	while (!(nul = memchr(in->next, '\0', cursor_left(in)))) {
		if (cursor_left(in) == section_stream_left(stream))
			return cursor_need(in, cursor_left(in) + 1);
		if ((err = section_stream_refill(stream, 2 * (uint64_t)cursor_left(in) + 1)))
			return err;
	}
	*out = (struct str){ (const char *)in->next, (size_t)(nul - in->next) };
	in->next = nul + 1;
	return NULL;
}

struct pgokit_error *section_stream_seek(struct section_stream *stream, uint64_t position)
{
	uint64_t distance = position - section_stream_position(stream);
	struct cursor *in = &stream->in;
	struct pgokit_error *err;

	if (position < section_stream_position(stream) || distance > section_stream_left(stream))
		return cursor_error(in,
		                    "an offset of %" PRIu64
		                    " is outside the section, or within another function",
		                    position);
	if (distance > cursor_left(in) && !stream->is_compressed)
		return input_window(stream->input, stream->start + position, 0, stream->end, in);
	while (distance > cursor_left(in)) {
		distance -= cursor_left(in);
		in->next = in->end;
		if ((err = section_stream_refill(stream, 1)))
			return err;
	}
	return cursor_skip(in, distance);
}

struct pgokit_error *section_stream_skip_rest(struct section_stream *stream)
{
	struct pgokit_error *err = section_stream_seek(stream, stream->end - stream->start);

	return err ? err : section_stream_finish(stream);
}

struct pgokit_error *section_stream_finish(struct section_stream *stream)
{
	if (section_stream_left(stream))
		return cursor_error(&stream->in, "%" PRIu64 " bytes are left over",
		                    section_stream_left(stream));
	return NULL;
}

void section_stream_close(struct section_stream *stream)
{
	deflate_stream_free(&stream->packed);
	buffer_free(&stream->plain);
	*stream = (struct section_stream){ 0 };
}
