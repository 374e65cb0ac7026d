#include "cli/perf/object_input.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/input.h"
#include "base/io/lines.h"
#include "base/io/output.h"
#include "base/memory.h"
#include "cli/perf/child.h"
#include "format/release.h"

enum {
	OLDEST_LLC = 19 // that writes frequencies
};

// A file in memory, so that nothing is left behind. Child processes inherit it under the same path.
struct scratch_file {
	int fd;
	char path[32];
};

static struct pgokit_error *scratch_create(struct scratch_file *file, struct str contents)
{
	if ((file->fd = memfd_create("pgokit", 0)) < 0)
		return error_system(errno, "cannot make a temporary file");
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
	return output_write(file->path,
	                    &(struct buffer){ .data = (char *)contents.data, .len = contents.len });
}

static void scratch_close(struct scratch_file *file)
{
	if (*file->path)
		close(file->fd);
}

static char *find_llc(void)
{
	char name[16], *path = NULL;

	for (int release = NEWEST_RELEASE; !path && release >= OLDEST_LLC; release--) {
		snprintf(name, sizeof(name), "llc-%d", release);
		path = child_find_program(name);
	}
	return path ? path : child_find_program("llc");
}

static struct pgokit_error *compile(const char *llc, const char *source, const char *object)
{
	AUTO_FREE char *found = llc ? NULL : find_llc();
	AUTO(child_free) struct child child = { 0 };
	const char *words[] = { llc ? llc : found,
		                "-filetype=obj",
		                "-relocation-model=pic",
		                "-basic-block-address-map",
		                "-pgo-analysis-map=func-entry-count,bb-freq,br-prob",
		                "-o",
		                object,
		                "--",
		                source,
		                NULL };
	struct pgokit_error *err;
	int status = 1;
	sigset_t mask;

	if (!words[0])
		return error_new(ERROR_UNSUPPORTED,
		                 "compiling IR needs llc from LLVM %d or later; name it with --llc",
		                 OLDEST_LLC);
	sigemptyset(&mask);
	signal(SIGCHLD, SIG_DFL);
	if ((err = child_prepare(&child, (char *const *)words, &mask)) ||
	    (err = child_release(&child, &status)))
		return err;
	child_has_ended(&child, true, &status);
	return status ? error_new(ERROR_INVALID,
	                          "%s failed with status %d; it needs valid IR, and must be from "
	                          "LLVM %d or later",
	                          words[0], status, OLDEST_LLC)
	              : NULL;
}

static struct pgokit_error *open_as(const char *path, const char *name, struct binary **out)
{
	struct pgokit_error *err = binary_open_object(path, out);

	if (err)
		return error_prefix(err, "%s: ", name);
	free((*out)->path);
	return ((*out)->path = strdup(name)) ? NULL : error_no_memory();
}

static struct pgokit_error *check_ir(struct str bytes, const char *path)
{
	struct pgokit_error *err;

	if (str_starts_with(bytes, "BC\xc0\xde") || str_starts_with(bytes, "\xde\xc0\x17\x0b"))
		return NULL;
	if (str_starts_with(bytes, "!<arch>") || str_starts_with(bytes, "!<thin>"))
		return error_new(ERROR_UNSUPPORTED, "%s: an archive; name one of its objects",
		                 path);
	if (!bytes.len)
		return error_new(ERROR_INVALID, "%s: the file is empty", path);
	err = lines_check_encoding(bytes, path);
	return error_prefix(err, "neither ELF nor LLVM IR: ");
}

struct pgokit_error *object_input_open(const char *path, const char *llc, bool *was_ir,
                                       struct binary **out)
{
	AUTO(scratch_close) struct scratch_file copy = { 0 }, object = { 0 };
	AUTO(input_free) struct input input = { 0 };
	struct pgokit_error *err;
	struct stat status;
	struct str bytes;

	if ((err = input_open(&input, path)))
		return err;
	bool is_file =
		strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
	*was_ir = !str_starts_with(buffer_contents(&input.head), ELFMAG);
	if (is_file && !*was_ir)
		return binary_open_object(path, out);
	if ((err = input_contents(&input, &bytes)) || (*was_ir && (err = check_ir(bytes, path))))
		return err;
	// llc cannot take a byte order mark.
	struct str text = lines_new(bytes, path).rest;
	if ((!is_file || text.len != bytes.len) && (err = scratch_create(&copy, text)))
		return err;
	if (!*was_ir)
		return open_as(copy.path, path, out);
	if ((err = scratch_create(&object, str_from(""))) ||
	    (err = compile(llc, *copy.path ? copy.path : path, object.path)))
		return error_prefix(err, "%s: ", path);
	return open_as(object.path, path, out);
}
