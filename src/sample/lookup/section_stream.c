#include "sample/lookup/section_stream.h"

#include <inttypes.h>
#include <stdio.h>

#include "format/deflate.h"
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
	if ((err = deflate_check_growth(in, packed_size, plain_size)))
		return err;
	if (inflateInit(&stream->zlib) != Z_OK)
		return error_no_memory();
	stream->is_compressed = true;
	stream->packed_next = cursor_offset(in);
	stream->packed_end = stream->end;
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

static struct pgokit_error *damaged(const struct section_stream *stream)
{
	return error_new(ERROR_INVALID,
	                 "%s: %s has damaged compressed data before offset %" PRIu64
	                 ": expected %" PRIu64 " bytes, inflated %lu",
	                 stream->in.path, stream->title, stream->packed_next, stream->end,
	                 stream->zlib.total_out);
}

// Appends to `plain` at most `size` bytes, and fewer only where the zlib stream ends.
static struct pgokit_error *inflate_piece(struct section_stream *stream, uInt size)
{
	z_stream *zlib = &stream->zlib;
	struct pgokit_error *err;
	struct str packed;

	if (!buffer_reserve(&stream->plain, size))
		return error_no_memory();
	zlib->next_out = (Bytef *)stream->plain.data + stream->plain.len;
	zlib->avail_out = size;
	while (zlib->avail_out && !stream->has_ended) {
		if (!zlib->avail_in) {
			size_t len = min_u64(PIECE_SIZE, stream->packed_end - stream->packed_next);
			if ((err = input_view(stream->input, stream->packed_next, len, &packed)))
				return err;
			stream->packed_next += len;
			zlib->next_in = (Bytef *)packed.data;
			zlib->avail_in = (uInt)len;
		}
		int status = inflate(zlib, Z_NO_FLUSH);
		if (status == Z_MEM_ERROR)
			return error_no_memory();
		stream->has_ended = status == Z_STREAM_END;
		if ((status != Z_OK && !stream->has_ended) || zlib->total_out > stream->end ||
		    (stream->has_ended && zlib->total_out != stream->end))
			return damaged(stream);
	}
	stream->plain.len += size - zlib->avail_out;
	return NULL;
}

struct pgokit_error *section_stream_refill(struct section_stream *stream, uint64_t len)
{
	uint64_t offset = cursor_offset(&stream->in);
	struct buffer *plain = &stream->plain;
	struct cursor *in = &stream->in;
	struct pgokit_error *err = NULL;

	if (!stream->is_compressed)
		return input_window(stream->input, offset, len, stream->end, in);
	if (stream->has_ended)
		return NULL;
	if ((plain->len = cursor_left(in)))
		memmove(plain->data, in->next, plain->len);
	while (!err && plain->len < len && !stream->has_ended)
		err = inflate_piece(stream, PIECE_SIZE);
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
	// Asking for one more byte makes zlib reach the checksum.
	return stream->is_compressed ? section_stream_refill(stream, 1) : NULL;
}

void section_stream_close(struct section_stream *stream)
{
	if (stream->is_compressed)
		inflateEnd(&stream->zlib);
	buffer_free(&stream->plain);
	*stream = (struct section_stream){ 0 };
}
