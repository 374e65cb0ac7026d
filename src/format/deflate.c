#include "format/deflate.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/memory.h"

enum {
	POSSIBLE_EXPANSION = 1032, // No deflate stream expands further.
	MAX_EXPANSION = 200,
	ALWAYS_ALLOWED = 4 << 20,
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

struct pgokit_error *deflate_read(struct cursor *in, uint64_t packed_size, uint64_t plain_size,
                                  struct buffer *out)
{
	struct pgokit_error *err;

	if ((err = cursor_need(in, packed_size)))
		return err;
	if (plain_size / POSSIBLE_EXPANSION > packed_size || plain_size > UINT32_MAX)
		return cursor_error(in, "%" PRIu64 " compressed bytes cannot hold %" PRIu64,
		                    packed_size, plain_size);
	if ((err = deflate_check_growth(in, packed_size, plain_size)))
		return err;
	char *plain = buffer_extend(out, (size_t)plain_size);
	if (!plain)
		return error_no_memory();
	uLongf size = (uLongf)plain_size;
	int status = uncompress((Bytef *)plain, &size, in->next, (uLong)packed_size);
	if (status == Z_MEM_ERROR)
		return error_no_memory();
	if (status != Z_OK || size != plain_size)
		return cursor_error(
			in, "damaged compressed data: expected %" PRIu64 " bytes, inflated %lu%s",
			plain_size, size, size == plain_size ? " that fail their check" : "");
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
