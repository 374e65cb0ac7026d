#include "perf/machine/object_input.h"

#include <elf.h>
#include <sys/stat.h>

#include "base/io/input.h"
#include "base/io/lines.h"
#include "base/io/output.h"
#include "base/memory.h"
#include "toolchain/compiler.h"

enum {
	OLDEST_LLC = 19 // Older releases write no block frequencies.
};

// llc and libelf both need a path, which standard input does not have.
static struct pgokit_error *save_in_memory(struct memory_file *file, struct str contents)
{
	struct pgokit_error *err = memory_file_create(file, true);

	return err ? err
	           : output_write(file->path, &(struct buffer){ .data = (char *)contents.data,
	                                                        .len = contents.len });
}

static struct pgokit_error *compile(const char *llc, const char *source, const char *object)
{
	AUTO_FREE char *found = llc ? NULL : compiler_find_tool("llc", OLDEST_LLC);
	const char *words[] = { llc ? llc : found,
		                "-filetype=obj",
		                "-relocation-model=pic",
		                "-basic-block-address-map",
		                "-pgo-analysis-map=func-entry-count,bb-freq,br-prob",
		                "-o",
		                object,
		                "--",
		                source };
	struct pgokit_error *err;
	int status;

	if (!words[0])
		return error_new(ERROR_UNSUPPORTED,
		                 "compiling IR needs llc from LLVM %d or later; name it with --llc",
		                 OLDEST_LLC);
	if ((err = process_run(&(struct text_list){ words, ARRAY_LEN(words), 0 }, NULL, &status)))
		return err;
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
	AUTO(memory_file_close) struct memory_file copy = { 0 }, object = { 0 };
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
	if ((!is_file || text.len != bytes.len) && (err = save_in_memory(&copy, text)))
		return err;
	if (!*was_ir)
		return open_as(copy.path, path, out);
	if ((err = memory_file_create(&object, true)) ||
	    (err = compile(llc, memory_file_is_open(&copy) ? copy.path : path, object.path)))
		return error_prefix(err, "%s: ", path);
	return open_as(object.path, path, out);
}
