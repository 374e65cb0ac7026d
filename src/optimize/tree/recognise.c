#include "optimize/tree/recognise.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/path.h"
#include "base/numbers.h"

static bool holds(const char *folder, const char *name)
{
	char path[PATH_MAX];

	return snprintf(path, sizeof(path), "%s/%s", folder, name) < PATH_MAX &&
	       access(path, F_OK) == 0;
}

bool tree_is_build_folder(const char *path)
{
	// CMake can also build among the sources.
	return (holds(path, "CMakeCache.txt") && !holds(path, "CMakeLists.txt")) ||
	       holds(path, "meson-private/") || holds(path, "CACHEDIR.TAG") ||
	       holds(path, "work/CACHEDIR.TAG");
}

bool tree_is_repository(const char *path)
{
	const char *name = path_name(path);

	return !strcmp(name, ".git") || !strcmp(name, ".hg") || !strcmp(name, ".svn");
}

static bool has_extension(const char *path, const char *extension)
{
	const char *dot = strrchr(path, '.');

	return dot && strcmp(dot, extension) == 0;
}

bool tree_is_counter_file(const char *path)
{
	return has_extension(path, ".gcda");
}

enum tree_kind tree_kind_of_file(const char *path, struct str head)
{
	static const struct {
		const char *magic;
		enum tree_kind kind;
	} formats[] = {
		{ "!<arch>\n", TREE_OBJECT },        // an archive
		{ "!<thin>\n", TREE_OBJECT },        // a thin archive
		{ "BC\xc0\xde", TREE_OBJECT },       // bitcode
		{ "\xde\xc0\x17\x0b", TREE_OBJECT }, // wrapped bitcode
		{ "CPCH\x01", TREE_COMPILED },       // clang's precompiled header
		{ "gpch", TREE_COMPILED },           // gcc's precompiled header
	};

	if (str_starts_with(head, ELFMAG) && head.len >= EI_NIDENT + sizeof(Elf64_Half)) {
		uint16_t type = load_u16(head.data + EI_NIDENT, head.data[EI_DATA] == ELFDATA2MSB);
		return type == ET_REL ? TREE_OBJECT : TREE_COMPILED;
	}
	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		if (str_starts_with(head, formats[i].magic))
			return formats[i].kind;
	if ((has_extension(path, ".lo") || has_extension(path, ".la")) &&
	    str_contains(head, "libtool"))
		return TREE_COMPILED;
	return TREE_PLAIN;
}
