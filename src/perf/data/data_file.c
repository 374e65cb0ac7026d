#include "perf/data/data_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/io/output.h"
#include "base/io/path.h"

enum {
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	CHUNK_SIZE = 256 << 10,
	// The size limit for the event descriptions, and for the build IDs.
	MAX_METADATA = 64 << 20,
	// These are bit numbers in the header's feature mask: perf's HEADER_BUILD_ID and
	// HEADER_DIR_FORMAT.
	FEATURE_BUILD_IDS = 2,
	FEATURE_DIRECTORY = 24,
};

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, event_size;
	struct file_section events, data, unused;
	uint64_t features[4];
};

struct reader {
	const char *path;
	struct collector *collector;
	int fd;
	bool can_seek, owns_fd;
	uint64_t origin; // where in `fd` the recording starts
	struct buffer window;
	size_t used;     // how many bytes of `window` have been consumed
	uint64_t offset; // the offset in the recording of the first unconsumed byte
	ZSTD_DCtx *inflater;
	struct buffer inflated; // decompressed bytes; a record may span two compressed records
	uint64_t inflated_offset;
};

static struct cursor cursor_at(const struct reader *r, struct str bytes, uint64_t offset,
                               const char *section)
{
	struct cursor in = cursor_new(bytes, r->path, section);

	in.start_offset = offset;
	in.big_endian = HOST_IS_BIG_ENDIAN;
	return in;
}

// Reads until `size` bytes are ready or the file ends.
static struct pgokit_error *fill(struct reader *r, size_t size)
{
	struct buffer *window = &r->window;

	if (window->len - r->used >= size)
		return NULL;
	if (r->used)
		memmove(window->data, window->data + r->used, window->len - r->used);
	window->len -= r->used;
	r->used = 0;
	while (window->len < size) {
		if (!buffer_reserve(window, CHUNK_SIZE))
			return error_no_memory();
		ssize_t got = read(r->fd, window->data + window->len, CHUNK_SIZE);
		if (got < 0 && errno != EINTR)
			return error_system(errno, "%s", r->path);
		if (!got)
			break;
		window->len += got > 0 ? (size_t)got : 0;
	}
	return NULL;
}

// Gives a cursor over the next `size` bytes without consuming them. It is valid until the next
// read.
static struct pgokit_error *peek(struct reader *r, size_t size, const char *section,
                                 struct cursor *out)
{
	struct pgokit_error *err = fill(r, size);
	struct cursor rest =
		cursor_at(r, str_skip(buffer_contents(&r->window), r->used), r->offset, section);

	return err ? err : cursor_slice(&rest, size, out);
}

// Moves to an offset in the recording. Only a regular file can move backwards.
static struct pgokit_error *move_to(struct reader *r, uint64_t offset)
{
	if (r->can_seek && offset - r->offset > r->window.len - r->used) {
		if (offset > INT64_MAX / 2 ||
		    lseek(r->fd, (off_t)(r->origin + offset), SEEK_SET) < 0)
			return error_new(ERROR_INVALID, "%s: impossible offset %" PRIu64, r->path,
			                 offset);
		r->window.len = r->used = 0;
		r->offset = offset;
	}
	if (offset < r->offset)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s: its sections are out of order, so it cannot be read from a pipe",
			r->path);
	while (r->offset < offset) {
		size_t step = min_u64(offset - r->offset, CHUNK_SIZE);
		struct cursor skipped;
		struct pgokit_error *err = peek(r, step, "data", &skipped);
		if (err)
			return err;
		r->used += step;
		r->offset += step;
	}
	return NULL;
}

static struct pgokit_error *record_size(const struct cursor *in, size_t *size)
{
	*size = load_u16(in->next + 6, in->big_endian);
	return *size < RECORD_HEADER_SIZE ? cursor_error(in, "impossible record size %zu", *size)
	                                  : NULL;
}

static struct pgokit_error *take_inflated_records(struct reader *r)
{
	struct cursor in = cursor_at(r, buffer_contents(&r->inflated), r->inflated_offset,
	                             "decompressed record");
	struct pgokit_error *err;
	struct cursor record;
	size_t size;

	while (cursor_left(&in) >= RECORD_HEADER_SIZE) {
		if ((err = record_size(&in, &size)))
			return err;
		if (size > cursor_left(&in))
			break;
		if ((err = cursor_slice(&in, size, &record)) ||
		    (err = collector_add(r->collector, record)))
			return err;
	}
	r->inflated_offset = cursor_offset(&in);
	r->inflated.len = cursor_left(&in);
	memmove(r->inflated.data, in.next, r->inflated.len);
	return NULL;
}

static struct pgokit_error *inflate_record(struct reader *r, struct cursor in, bool states_size)
{
	struct pgokit_error *err = cursor_skip(&in, RECORD_HEADER_SIZE);
	size_t size = cursor_left(&in);

	if (err || (states_size && (err = cursor_count(&in, 1, &size))))
		return err;
	if (!r->inflater && !(r->inflater = ZSTD_createDCtx()))
		return error_no_memory();
	ZSTD_inBuffer source = { in.next, size, 0 };
	for (bool is_full = true; !err && (is_full || source.pos < source.size);) {
		if (!buffer_reserve(&r->inflated, CHUNK_SIZE))
			return error_no_memory();
		ZSTD_outBuffer room = { r->inflated.data + r->inflated.len, CHUNK_SIZE, 0 };
		size_t status = ZSTD_decompressStream(r->inflater, &room, &source);
		if (ZSTD_isError(status))
			return cursor_error(&in, "cannot decompress: %s",
			                    ZSTD_getErrorName(status));
		is_full = room.pos == room.size;
		r->inflated.len += room.pos;
		err = take_inflated_records(r);
	}
	return err;
}

static struct pgokit_error *read_record(struct reader *r)
{
	struct pgokit_error *err;
	// Two record types are followed by a payload that the size in their header leaves out.
	uint64_t payload = 0;
	struct cursor in;
	size_t size;

	if ((err = peek(r, RECORD_HEADER_SIZE, "record", &in)) || (err = record_size(&in, &size)) ||
	    (err = peek(r, size, "record", &in)))
		return err;
	uint32_t type = load_u32(in.next, in.big_endian);
	if (type == RECORD_TRACING_DATA && size >= 12)
		payload = load_u32(in.next + RECORD_HEADER_SIZE, in.big_endian);
	else if (type == RECORD_AUX_TRACE && size >= 16)
		payload = load_u64(in.next + RECORD_HEADER_SIZE, in.big_endian);
	else if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED_2)
		err = inflate_record(r, in, type == RECORD_COMPRESSED_2);
	else
		err = collector_add(r->collector, in);
	return err ? err : move_to(r, saturating_add(r->offset + size, payload));
}

// `end` is UINT64_MAX for the pipe layout, which states no size and is read to the end of the
// input.
static struct pgokit_error *read_records(struct reader *r, uint64_t start, uint64_t end)
{
	struct pgokit_error *err = move_to(r, start);

	while (!err && r->offset < end && !(err = fill(r, 1)) &&
	       (end != UINT64_MAX || r->used < r->window.len))
		err = read_record(r);
	if (!err && r->inflated.len)
		return error_new(ERROR_TRUNCATED, "%s: the compressed data ends inside a record",
		                 r->path);
	return err;
}

static struct pgokit_error *too_large(const struct reader *r, const char *name)
{
	return error_new(ERROR_INVALID, "%s: the %s take more than %d MiB", r->path, name,
	                 MAX_METADATA >> 20);
}

static struct pgokit_error *peek_metadata(struct reader *r, struct file_section section,
                                          const char *name, struct cursor *out)
{
	struct pgokit_error *err;

	if (section.size > MAX_METADATA)
		return too_large(r, name);
	return (err = move_to(r, section.offset)) ? err : peek(r, section.size, name, out);
}

// Copies a pipe, of which nothing has been consumed, to a file without a name, and goes on there.
static struct pgokit_error *make_seekable(struct reader *r)
{
	AUTO_FREE char *name = path_join(str_from(path_of_temporary_files()), "pgokit-XXXXXX");
	struct pgokit_error *err = NULL;

	if (!name)
		return error_no_memory();
	int copy = mkostemp(name, O_CLOEXEC);
	bool is_good = copy >= 0 && unlink(name) == 0;
	while (is_good && !err && r->window.len &&
	       (is_good = output_write_all(copy, buffer_contents(&r->window)) == 0)) {
		r->window.len = 0;
		err = fill(r, 1);
	}
	if (!err && (!is_good || lseek(copy, 0, SEEK_SET) != 0))
		err = error_system(errno,
		                   "%s: its event descriptions follow the data, so it must be read "
		                   "from a file, and it cannot be copied to %s",
		                   r->path, path_of_temporary_files());
	if (r->owns_fd)
		close(r->fd);
	r->fd = copy;
	r->owns_fd = r->can_seek = true;
	return err;
}

// perf record puts the event descriptions before the data, and perf inject may put them after it.
// A pipe is not consumed here, so that all of it can still be copied if that turns out to be
// needed.
static struct pgokit_error *peek_events(struct reader *r, const struct file_header *header,
                                        struct file_section section, struct cursor *out)
{
	uint64_t end = saturating_add(section.offset, section.size);
	struct pgokit_error *err;

	if (!r->can_seek && end > header->data.offset && (err = make_seekable(r)))
		return err;
	if (r->can_seek)
		return peek_metadata(r, section, "events", out);
	err = peek_metadata(r, (struct file_section){ 0, end }, "events", out);
	return err ? err : cursor_skip(out, section.offset);
}

static struct pgokit_error *read_events(struct reader *r, const struct file_header *header)
{
	AUTO(buffer_free) struct buffer copy = { 0 };
	uint64_t total = header->events.size;
	struct pgokit_error *err;
	struct cursor in;

	if ((err = peek_events(r, header, header->events, &in)))
		return err;
	buffer_bytes(&copy, in.next, cursor_left(&in));
	if (copy.failed)
		return error_no_memory();
	struct cursor list = cursor_at(r, buffer_contents(&copy), header->events.offset, "events");
	if (header->event_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE)
		return cursor_error(&list, "impossible event size %" PRIu64, header->event_size);
	for (uint64_t i = 0; i < header->events.size / header->event_size; i++) {
		struct str attribute, ids = str_from("");
		struct file_section place;
		if ((err = cursor_bytes(&list, header->event_size - SECTION_SIZE, &attribute)) ||
		    (err = cursor_u64(&list, &place.offset)) ||
		    (err = cursor_u64(&list, &place.size)))
			return err;
		if ((total = saturating_add(total, place.size)) > MAX_METADATA)
			return too_large(r, "events");
		if (place.size && ((err = peek_events(r, header, place, &in)) ||
		                   (err = cursor_bytes(&in, place.size, &ids))))
			return err;
		if ((err = event_list_add(&r->collector->events, attribute, ids)))
			return error_prefix(err, "%s: ", r->path);
	}
	return NULL;
}

// The data is followed by a table with an offset and a size for each feature in the header's mask,
// in bit order. The build IDs are one of those features.
static struct pgokit_error *read_build_ids(struct reader *r, const struct file_header *header)
{
	uint64_t bit = 1 << FEATURE_BUILD_IDS;
	uint64_t earlier = (uint64_t)__builtin_popcountll(header->features[0] & (bit - 1));
	struct file_section place = {
		header->data.offset + header->data.size + earlier * SECTION_SIZE, SECTION_SIZE
	};
	struct pgokit_error *err;
	struct cursor in, entry;

	if (!(header->features[0] & bit))
		return NULL;
	if ((err = peek_metadata(r, place, "features", &in)) ||
	    (err = cursor_u64(&in, &place.offset)) || (err = cursor_u64(&in, &place.size)) ||
	    (err = peek_metadata(r, place, "build IDs", &in)))
		return err;
	while (cursor_left(&in)) {
		struct record record;
		size_t size;
		if ((err = cursor_need(&in, RECORD_HEADER_SIZE)) ||
		    (err = record_size(&in, &size)) || (err = cursor_slice(&in, size, &entry)) ||
		    (err = record_parse_build_id(entry, &record)) ||
		    (err = mapped_files_identify(&r->collector->files, record.file.path,
		                                 record.file.build_id)))
			return err;
	}
	return NULL;
}

static struct pgokit_error *threads_unsupported(const struct reader *r)
{
	return error_new(
		ERROR_UNSUPPORTED,
		"%s: a recording that is a folder cannot be read; record without --threads",
		r->path);
}

static struct pgokit_error *read_file_layout(struct reader *r)
{
	struct file_header header;
	struct pgokit_error *err;
	struct cursor in;

	if ((err = peek(r, FILE_HEADER_SIZE, "header", &in)))
		return err;
	memcpy(&header, in.next, sizeof(header));
	if (header.features[0] >> FEATURE_DIRECTORY & 1)
		return threads_unsupported(r);
	if (!header.data.size)
		return error_new(
			ERROR_TRUNCATED,
			"%s: holds no data; perf may have been killed, or may still be running",
			r->path);
	if (saturating_add(header.data.offset, header.data.size) > INT64_MAX)
		return cursor_error(&in, "impossible data size");
	// If the input can seek, the build IDs are read before the samples, so that the binary is
	// recognised under any file name.
	if ((err = read_events(r, &header)) ||
	    (r->can_seek && (err = read_build_ids(r, &header))) ||
	    (err = read_records(r, header.data.offset, header.data.offset + header.data.size)))
		return err;
	return r->can_seek ? NULL : read_build_ids(r, &header);
}

static struct pgokit_error *read_any_layout(struct reader *r)
{
	struct pgokit_error *err;
	struct stat status;
	struct cursor in;

	if (r->fd < 0 || fstat(r->fd, &status) != 0)
		return error_system(errno, "%s", r->path);
	if (S_ISDIR(status.st_mode))
		return threads_unsupported(r);
	r->can_seek = S_ISREG(status.st_mode);
	r->origin = r->can_seek ? (uint64_t)lseek(r->fd, 0, SEEK_CUR) : 0;
	if ((err = fill(r, PIPE_HEADER_SIZE)))
		return err;
	struct str head = buffer_contents(&r->window);
	if (str_starts_with(head, HOST_IS_BIG_ENDIAN ? "PERFILE2" : "2ELIFREP"))
		return error_new(
			ERROR_UNSUPPORTED,
			"%s: recorded on a machine of the other byte order; convert it there",
			r->path);
	if (head.len < 8 || load_u64(head.data, HOST_IS_BIG_ENDIAN) != PERF_DATA_MAGIC)
		return error_new(ERROR_INVALID, "%s: %s", r->path,
		                 head.len ? "not a perf.data file, as perf record writes it"
		                          : "the file is empty");
	if ((err = peek(r, PIPE_HEADER_SIZE, "header", &in)))
		return err;
	if (load_u64(in.next + 8, in.big_endian) == PIPE_HEADER_SIZE)
		return read_records(r, PIPE_HEADER_SIZE, UINT64_MAX);
	return read_file_layout(r);
}

struct pgokit_error *perf_data_read(const char *path, struct collector *collector)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct reader r = { .path = path,
		            .collector = collector,
		            .owns_fd = !is_stdin,
		            .fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC) };
	struct pgokit_error *err = read_any_layout(&r);

	if (r.fd >= 0 && r.owns_fd)
		close(r.fd);
	buffer_free(&r.window);
	buffer_free(&r.inflated);
	ZSTD_freeDCtx(r.inflater);
	return err;
}
