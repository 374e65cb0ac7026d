#include "binary/debug_file.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/io/path.h"
#include "base/memory.h"
#include "binary/locate.h"

static bool has_checksum(const struct binary *file, uint32_t expected)
{
	unsigned char chunk[16384];
	uLong sum = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(file->fd, chunk, sizeof(chunk), at)) > 0; at += size)
		sum = crc32(sum, chunk, (uInt)size);
	return size == 0 && sum == expected;
}

static struct pgokit_error *open_checked(struct binary *program, const char *path,
                                         struct binary **out)
{
	AUTO(binary_close) struct binary *file = NULL;
	struct pgokit_error *err = binary_open(path, &file);
	GElf_Word checksum;

	if (err)
		return err;
	if (!str_equal(file->build_id, program->build_id) ||
	    (!program->build_id.len && dwelf_elf_gnu_debuglink(program->elf, &checksum) &&
	     !has_checksum(file, checksum)))
		return error_new(ERROR_INVALID, "%s: the debug file is from another build than %s",
		                 path, program->path);
	*out = TAKE(file);
	return NULL;
}

// Looks for the file that .gnu_debuglink names. For a program in DIR, it tries DIR, DIR/.debug and
// /usr/lib/debug/DIR.
static struct pgokit_error *follow_link(struct binary *program, struct binary **out)
{
	static const char *const around_folder[][2] = { { "", "" },
		                                        { "", "/.debug" },
		                                        { "/usr/lib/debug", "" } };
	GElf_Word checksum;
	const char *name = dwelf_elf_gnu_debuglink(program->elf, &checksum);

	if (!name)
		return NULL;
	AUTO_FREE char *real = realpath(program->path, NULL);
	// A path into a container, through /proc, can be opened but not resolved.
	if (!real && !(real = strdup(program->path)))
		return error_no_memory();
	for (size_t i = 0; i < ARRAY_LEN(around_folder); i++) {
		AUTO(buffer_free) struct buffer path = { 0 };
		buffer_printf(&path, "%s%.*s%s/%s", around_folder[i][0],
		              (int)path_folder(real).len - 1, real, around_folder[i][1], name);
		buffer_char(&path, '\0');
		if (path.failed)
			return error_no_memory();
		if (strcmp(path.data, real) != 0 && access(path.data, F_OK) == 0)
			return open_checked(program, path.data, out);
	}
	return NULL;
}

struct pgokit_error *binary_open_debug_file(struct binary *program, const char *path,
                                            struct binary **out)
{
	AUTO_FREE char *found = NULL;
	struct pgokit_error *err;

	if (path)
		return open_checked(program, path, out);
	if (program->build_id.len &&
	    (err = binary_locate(&(struct binary_search){ 0 }, program->build_id, &found)))
		return err;
	return found ? open_checked(program, found, out) : follow_link(program, out);
}
