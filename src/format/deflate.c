#include "format/deflate.h"

#include <inttypes.h>
#include <zlib.h>
#ifdef PGOKIT_LIBDEFLATE
#include <libdeflate.h>
#endif

#include "base/memory.h"

enum {
	POSSIBLE_EXPANSION = 1032, // No deflate stream expands further.
	MAX_EXPANSION = 200,
	ALWAYS_ALLOWED = 4 << 20,
	SHORT_STREAM = 1024, // zlib is done with it before libdeflate has built its tables
	PACKED_PIECE_SIZE = 64 * 1024,
};

static bool is_allowed(uint64_t packed_size, uint64_t plain_size)
{
	return plain_size <= ALWAYS_ALLOWED ||
	       plain_size <= saturating_multiply(packed_size, MAX_EXPANSION);
}

struct pgokit_error *deflate_check_growth(const struct cursor *in, uint64_t packed_size,
                                          uint64_t plain_size)
{
	if (is_allowed(packed_size, plain_size))
		return NULL;
	return cursor_error(in,
	                    "%" PRIu64 " compressed bytes claim to hold %" PRIu64
	                    "; the limit is %d MiB, or %d times their size",
	                    packed_size, plain_size, ALWAYS_ALLOWED >> 20, MAX_EXPANSION);
}

static struct pgokit_error *check_sizes(const struct cursor *in, uint64_t packed_size,
                                        uint64_t plain_size)
{
	struct pgokit_error *err;

	if ((err = cursor_need(in, packed_size)))
		return err;
	if (plain_size / POSSIBLE_EXPANSION > packed_size || plain_size > UINT32_MAX ||
	    packed_size > UINT32_MAX)
		return cursor_error(in, "%" PRIu64 " compressed bytes cannot hold %" PRIu64,
		                    packed_size, plain_size);
	return deflate_check_growth(in, packed_size, plain_size);
}

static struct pgokit_error *start_stream(struct deflate_stream *stream, const struct cursor *at,
                                         uint64_t plain_size)
{
	stream->start = *at;
	stream->plain_size = stream->plain_left = plain_size;
	if (!(stream->zlib = mem_array(1, sizeof(z_stream))) || inflateInit(stream->zlib) != Z_OK)
		return error_no_memory();
	return NULL;
}

struct pgokit_error *deflate_stream_open(struct deflate_stream *stream, const struct cursor *in,
                                         uint64_t packed_size, uint64_t plain_size)
{
	struct pgokit_error *err;

	deflate_stream_free(stream);
	if ((err = check_sizes(in, packed_size, plain_size)) ||
	    (err = start_stream(stream, in, plain_size)))
		return err;
	stream->zlib->next_in = (Bytef *)in->next;
	stream->zlib->avail_in = (uInt)packed_size;
	return NULL;
}

struct pgokit_error *deflate_stream_open_input(struct deflate_stream *stream, struct input *input,
                                               const struct cursor *at, uint64_t packed_size,
                                               uint64_t plain_size)
{
	struct pgokit_error *err = deflate_check_growth(at, packed_size, plain_size);

	deflate_stream_free(stream);
	stream->input = input;
	stream->packed_next = cursor_offset(at);
	stream->packed_left = packed_size;
	return err ? err : start_stream(stream, at, plain_size);
}

static struct pgokit_error *feed_piece(struct deflate_stream *stream)
{
	size_t size = (size_t)min_u64(PACKED_PIECE_SIZE, stream->packed_left);
	struct pgokit_error *err;
	struct str piece;

	if ((err = input_view(stream->input, stream->packed_next, size, &piece)))
		return err;
	stream->packed_next += size;
	stream->packed_left -= size;
	stream->zlib->next_in = (Bytef *)piece.data;
	stream->zlib->avail_in = (uInt)size;
	return NULL;
}

struct pgokit_error *deflate_stream_read(struct deflate_stream *stream, uint64_t size,
                                         struct buffer *out)
{
	z_stream *zlib = stream->zlib;
	struct pgokit_error *err;
	int status;

	zlib->avail_out = (uInt)min_u64(size, stream->plain_left);
	stream->plain_left -= zlib->avail_out;
	if (!(zlib->next_out = (Bytef *)buffer_extend(out, zlib->avail_out)))
		return error_no_memory();
	// The checksum may lie in a later piece than the last of the data.
	do {
		if (!zlib->avail_in && stream->packed_left && (err = feed_piece(stream)))
			return err;
		status = inflate(zlib,
		                 stream->plain_left || stream->packed_left ? Z_NO_FLUSH : Z_FINISH);
	} while (status == Z_OK && (zlib->avail_out || !stream->plain_left));
	if (status == Z_MEM_ERROR)
		return error_no_memory();
	if (zlib->avail_out || status != (stream->plain_left ? Z_OK : Z_STREAM_END))
		return cursor_error(
			&stream->start,
			"damaged compressed data: expected %" PRIu64 " bytes, inflated %lu%s",
			stream->plain_size, zlib->total_out,
			zlib->total_out == stream->plain_size ? " that fail their check" : "");
	return NULL;
}

void deflate_stream_free(struct deflate_stream *stream)
{
	if (stream->zlib)
		inflateEnd(stream->zlib);
	free(stream->zlib);
	*stream = (struct deflate_stream){ 0 };
}

// libdeflate is about three times as fast as zlib, but takes only whole streams, and cannot tell
// how far it came in a damaged one. Returns false, and appends nothing, if zlib is needed.
static bool inflate_at_once(struct str packed, size_t plain_size, struct buffer *out)
{
#ifdef PGOKIT_LIBDEFLATE
	if (plain_size < SHORT_STREAM)
		return false;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool is_done =
		inflater && buffer_reserve(out, plain_size) &&
		libdeflate_zlib_decompress(inflater, packed.data, packed.len, out->data + out->len,
	                                   plain_size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	out->len += is_done ? plain_size : 0;
	return is_done;
#else
	(void)packed, (void)plain_size, (void)out;
	return false;
#endif
}

struct pgokit_error *deflate_read(struct cursor *in, uint64_t packed_size, uint64_t plain_size,
                                  struct buffer *out)
{
	AUTO(deflate_stream_free) struct deflate_stream stream = { 0 };
	struct pgokit_error *err;

	if ((err = check_sizes(in, packed_size, plain_size)))
		return err;
	if (!inflate_at_once((struct str){ (const char *)in->next, (size_t)packed_size },
	                     (size_t)plain_size, out) &&
	    ((err = deflate_stream_open(&stream, in, packed_size, plain_size)) ||
	     (err = deflate_stream_read(&stream, plain_size, out))))
		return err;
	return cursor_skip(in, packed_size);
}

static bool pack(struct str plain, int level, Bytef *packed, uLongf *size)
{
	*size = compressBound(plain.len);
	return compress2(packed, size, (const Bytef *)plain.data, plain.len, level) == Z_OK;
}

void deflate_write(struct buffer *out, struct str plain)
{
	AUTO_FREE Bytef *packed = malloc(compressBound(plain.len));
	uLongf size;

	// Level 9 produces the same bytes as LLVM. If the data compresses so well that
	// deflate_read() would refuse it as a bomb, it is stored uncompressed (level 0) instead.
	if (!packed || !pack(plain, 9, packed, &size) ||
	    (!is_allowed(size, plain.len) && !pack(plain, 0, packed, &size))) {
		out->failed = true;
		return;
	}
	buffer_leb(out, plain.len);
	buffer_leb(out, size);
	buffer_bytes(out, packed, size);
}
