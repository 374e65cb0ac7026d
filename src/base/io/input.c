#include "base/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"

enum {
	// Up to this size, one system call for the whole file beats one for each section.
	SMALL_FILE_SIZE = 128 * 1024,
	HEAD_SIZE = 4096,
	READ_AHEAD_SIZE = 32 * 1024,
	WINDOW_SIZE = 96 * 1024,
};

void input_close(struct input *in)
{
	if (in->is_open)
		close(in->fd);
	in->is_open = in->is_regular = false;
	in->head.len = 0;
	in->window.len = 0;
	in->window_offset = 0;
}

static struct pgokit_error *read_stream(struct input *in)
{
	for (;;) {
		if (!buffer_reserve(&in->head, SMALL_FILE_SIZE))
			return error_no_memory();
		ssize_t got = read(in->fd, in->head.data + in->head.len, SMALL_FILE_SIZE);
		if (got == 0)
			break;
		if (got > 0)
			in->head.len += (size_t)got;
		else if (errno != EINTR)
			return error_system(errno, "Could not read file %s", in->path);
	}
	in->size = in->head.len;
	return NULL;
}

static struct pgokit_error *read_range(struct input *in, uint64_t offset, size_t len, char *out)
{
	while (len) {
		ssize_t got = pread(in->fd, out, len, (off_t)offset);
		if (got == 0)
			return error_new(ERROR_INVALID,
			                 "%s: the file shrank while it was read: expected %" PRIu64
			                 " bytes, found at most %" PRIu64,
			                 in->path, in->size, offset);
		if (got < 0 && errno != EINTR)
			return error_system(errno, "Could not read file %s", in->path);
		if (got > 0) {
			offset += (uint64_t)got;
			out += got;
			len -= (size_t)got;
		}
	}
	return NULL;
}

static struct pgokit_error *extend_head(struct input *in, uint64_t total)
{
	struct pgokit_error *err;
	size_t known = in->head.len;

	if (total > SIZE_MAX || !buffer_reserve(&in->head, (size_t)total - known))
		return error_no_memory();
	if ((err = read_range(in, known, (size_t)total - known, in->head.data + known)))
		return err;
	in->head.len = (size_t)total;
	return NULL;
}

struct pgokit_error *input_open(struct input *in, const char *path)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct stat status;

	input_close(in);
	in->path = path;
	in->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
	                  : open(path, O_RDONLY | O_CLOEXEC);
	in->is_open = in->fd >= 0;
	if (!in->is_open || fstat(in->fd, &status) != 0)
		return error_system(errno, "Could not open file %s", path);
	in->is_regular = !is_stdin && S_ISREG(status.st_mode);
	if (!in->is_regular)
		return read_stream(in);
	in->size = (uint64_t)status.st_size;
	return extend_head(in, in->size <= SMALL_FILE_SIZE ? in->size : HEAD_SIZE);
}

struct pgokit_error *input_open_bytes(struct input *in, const char *path, struct str bytes)
{
	input_close(in);
	in->path = path;
	in->size = bytes.len;
	buffer_str(&in->head, bytes);
	return buffer_error(&in->head);
}

struct pgokit_error *input_contents(struct input *in, struct str *out)
{
	struct pgokit_error *err = extend_head(in, in->size);

	*out = buffer_contents(&in->head);
	return err;
}

struct pgokit_error *input_read_file(struct input *in, const char *path, struct str *out)
{
	struct pgokit_error *err = input_open(in, path);

	return err ? err : input_contents(in, out);
}

struct str input_at_hand(const struct input *in, uint64_t offset)
{
	if (offset >= in->window_offset && offset - in->window_offset < in->window.len &&
	    in->window_offset + in->window.len > in->head.len)
		return str_skip(buffer_contents(&in->window), (size_t)(offset - in->window_offset));
	return str_skip(buffer_contents(&in->head), (size_t)min_u64(offset, in->head.len));
}

struct pgokit_error *input_read(struct input *in, uint64_t offset, size_t len, void *out)
{
	struct str at_hand = input_at_hand(in, offset);

	if (len > at_hand.len)
		return read_range(in, offset, len, out);
	if (len)
		memcpy(out, at_hand.data, len);
	return NULL;
}

struct pgokit_error *input_view(struct input *in, uint64_t offset, size_t len, struct str *out)
{
	struct pgokit_error *err;

	if (offset + len <= in->head.len) {
		*out = (struct str){ buffer_contents(&in->head).data + offset, len };
		return NULL;
	}
	if (offset < in->window_offset || offset + len > in->window_offset + in->window.len) {
		size_t size = (size_t)max_u64(len, min_u64(READ_AHEAD_SIZE, in->size - offset));
		in->window.len = 0;
		if (!buffer_reserve(&in->window, size))
			return error_no_memory();
		if ((err = read_range(in, offset, size, in->window.data)))
			return err;
		in->window.len = size;
		in->window_offset = offset;
	}
	*out = (struct str){ buffer_contents(&in->window).data + (offset - in->window_offset),
		             len };
	return NULL;
}

struct pgokit_error *input_window(struct input *in, uint64_t offset, uint64_t len, uint64_t end,
                                  struct cursor *at)
{
	struct pgokit_error *err;
	struct str bytes;

	if (offset > end)
		return error_truncated_before(in->path, at->section, offset, end);
	if ((err = input_view(in, offset, (size_t)min_u64(max_u64(len, WINDOW_SIZE), end - offset),
	                      &bytes)))
		return err;
	at->start = at->next = (const uint8_t *)bytes.data;
	at->end = at->start + bytes.len;
	at->start_offset = offset;
	return NULL;
}

void input_free(struct input *in)
{
	input_close(in);
	buffer_free(&in->head);
	buffer_free(&in->window);
}
