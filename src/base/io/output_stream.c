#include "base/io/output_stream.h"

#include <errno.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/io/path.h"
#include "base/memory.h"

// If the output's folder cannot hold an unnamed file, the bytes wait in the temporary folder.
static int open_waiting_room(const struct output_stream *stream)
{
	int fd = output_open_unnamed(stream->path);

	if (fd >= 0 || stream->avoids_other_disks)
		return fd;
	AUTO_FREE char *elsewhere = path_join(str_from(path_of_temporary_files()), "pgokit");
	return elsewhere ? output_open_unnamed(elsewhere) : -1;
}

// Leaves `stream->file` NULL if there is no place for the bytes to wait.
static struct pgokit_error *open_file(struct output_stream *stream)
{
	struct pgokit_error *err;
	int fd;

	if ((err = output_open_direct(stream->path, &fd)))
		return err;
	stream->is_direct = fd >= 0;
	if (!stream->is_direct && (fd = open_waiting_room(stream)) < 0)
		return NULL;
	if ((stream->file = fdopen(fd, "w")))
		return NULL;
	err = output_error(errno, stream->path);
	close(fd);
	return err;
}

static struct pgokit_error *pass_on(struct output_stream *stream)
{
	struct str bytes = buffer_contents(&stream->buffer);
	struct pgokit_error *err;

	if ((err = buffer_error(&stream->buffer)))
		return err;
	return output_error(output_write_all(fileno(stream->file), bytes), stream->path);
}

void output_stream_drain(struct buffer *buffer)
{
	struct output_stream *stream = (struct output_stream *)buffer;

	if (!stream->err && !stream->file && !(stream->err = open_file(stream)) && !stream->file) {
		buffer->drain = NULL; // The result is built in memory instead.
		return;
	}
	if (!stream->err)
		stream->err = pass_on(stream);
	buffer->start += buffer->len;
	buffer->len = 0;
}

struct pgokit_error *output_stream_finish(struct output_stream *stream)
{
	struct pgokit_error *err;

	if (stream->err)
		return TAKE(stream->err);
	if (!stream->file)
		return output_write(stream->path, &stream->buffer);
	if ((err = pass_on(stream)))
		return err;
	if (!stream->is_direct)
		return output_write_from_unnamed(stream->path, fileno(stream->file));
	return fclose(TAKE(stream->file)) == 0 ? NULL : output_error(errno, stream->path);
}

void output_stream_free(struct output_stream *stream)
{
	if (stream->file)
		fclose(TAKE(stream->file));
	error_free(TAKE(stream->err));
	buffer_free(&stream->buffer);
}
