#include "coverage/objects/find.h"

#include <elf.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/io/folder.h"
#include "base/table.h"
#include "coverage/objects/elf.h"

static struct pgokit_error *is_covered_program(struct input *file, const char *path, bool *out)
{
	AUTO(elf_free) struct elf_object object = { .input = file, .name = path };
	struct pgokit_error *err = input_open(file, path);

	if (err || !elf_has_magic(buffer_contents(&file->head)))
		return err;
	object.size = file->size;
	err = elf_open(&object);
	// A separate debug file has no names.
	*out = !err && object.type != ET_REL && object.has_file_lists && object.has_names;
	return err;
}

// A build folder is mostly such files, and their names save opening them.
static bool is_intermediate(const char *path)
{
	static const char *const suffixes[] = { ".o", ".d", ".a", ".rlib", ".rmeta", ".profraw" };

	for (size_t i = 0; i < ARRAY_LEN(suffixes); i++)
		if (text_ends_with(path, suffixes[i]))
			return true;
	return false;
}

// CMake and Meson try the compiler out with the project's flags, and leave those programs behind.
static bool is_compiler_probe(const char *path_in_folder)
{
	return fnmatch("*CMakeFiles/[0-9]*.[0-9]*/C*", path_in_folder, 0) == 0 ||
	       fnmatch("*meson-private/sanitycheck*", path_in_folder, 0) == 0;
}

struct pgokit_error *find_covered_programs(const char *folder, const struct warnings *warnings,
                                           struct arena *arena, struct text_list *out)
{
	AUTO_FREE struct text_list paths = { 0 };
	AUTO(input_free) struct input file = { 0 };
	AUTO(table_free) struct table seen = { 0 };
	struct pgokit_error *err = folder_list_files(folder, FOLDER_BY_NAME, arena, &paths);
	struct stat status;

	if (err)
		return err;
	FOR_EACH(path, &paths) {
		bool is_covered = false;
		if (is_intermediate(*path) || is_compiler_probe(*path + strlen(folder)))
			continue;
		if ((err = is_covered_program(&file, *path, &is_covered))) {
			if (error_is_shortage(err))
				return err;
			warning(warnings, "%s; the file is left out", err->message);
			error_free(err);
		}
		if (!is_covered || fstat(file.fd, &status) != 0)
			continue;
		// Cargo, and libraries with versions, give one file several names.
		const uint64_t identity = file_key(status.st_dev, status.st_ino);
		if (!table_has(&seen, identity) &&
		    (!table_include(&seen, identity) || !VECTOR_PUSH(out, *path)))
			return error_no_memory();
	}
	return seen.len ? NULL
	                : error_new(ERROR_INVALID,
	                            "%s: no coverage data found in any program in this directory",
	                            folder);
}
