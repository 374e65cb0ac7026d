#include "format/deflate.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/memory.h"

// No deflate stream expands further than this.
enum {
	MAX_EXPANSION = 1032
};

struct pgokit_error *deflate_read(struct cursor *in, uint64_t packed_size, uint64_t plain_size,
                                  struct buffer *out)
{
	struct pgokit_error *err;

	if ((err = cursor_need(in, packed_size)))
		return err;
	if (plain_size / MAX_EXPANSION > packed_size || plain_size > UINT32_MAX)
		return cursor_error(in, "%" PRIu64 " compressed bytes cannot hold %" PRIu64,
		                    packed_size, plain_size);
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

void deflate_write(struct buffer *out, struct str plain)
{
	uLongf size = compressBound(plain.len);
	AUTO_FREE Bytef *packed = malloc(size);

	// Level 9 gives the bytes that LLVM writes.
	if (!packed || compress2(packed, &size, (const Bytef *)plain.data, plain.len, 9) != Z_OK) {
		out->failed = true;
		return;
	}
	buffer_leb(out, plain.len);
	buffer_leb(out, size);
	buffer_bytes(out, packed, size);
}
