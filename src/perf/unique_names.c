#include "perf/unique_names.h"

#include <md5.h>

#include "base/numbers.h"
#include "binary/unit_names.h"

#define SUFFIX ".__uniq."

// The suffix is an MD5 digest, read as one big-endian number and written in decimal. Its lowest 64
// bits are enough to recognise it.
static uint64_t suffix_of_path(const char *path)
{
	uint8_t digest[MD5_DIGEST_LENGTH];
	MD5_CTX context;

	MD5Init(&context);
	MD5Update(&context, (const uint8_t *)path, strlen(path));
	MD5Final(digest, &context);
	return load_u64(digest + 8, true);
}

static bool add_suffix_of_name(struct table *suffixes, struct str name)
{
	const char *at = name.len ? memmem(name.data, name.len, SUFFIX, strlen(SUFFIX)) : NULL;
	uint64_t suffix = 0;

	if (!at)
		return true;
	for (at += strlen(SUFFIX); at < name.data + name.len && *at >= '0' && *at <= '9'; at++)
		suffix = suffix * 10 + (uint64_t)(*at - '0');
	return table_include(suffixes, suffix);
}

static struct pgokit_error *list_suffixes(const struct program *program, struct table *suffixes)
{
	FOR_EACH(function, &program->functions)
		if (!add_suffix_of_name(suffixes, str_from(function->name)))
			return error_no_memory();
	// A function that was inlined everywhere has probes, but no symbol.
	FOR_EACH(descriptor, &program->probes.descriptors)
		if (!add_suffix_of_name(suffixes, descriptor->name))
			return error_no_memory();
	return NULL;
}

struct pgokit_error *unique_names_check(const struct program *program,
                                        const struct warnings *warnings)
{
	struct binary *dwarf = program->debug_file ? program->debug_file : program->binary;
	AUTO(table_free) struct table suffixes = { 0 };
	struct pgokit_error *err = list_suffixes(program, &suffixes);
	struct text_list paths = { 0 };

	if (err || !suffixes.len)
		return err;
	// A profile by probe needs no debug information, so being unable to read it is no failure.
	error_free(binary_read_unit_names(dwarf, &paths));
	FOR_EACH(path, &paths) {
		if (**path != '/' || !table_has(&suffixes, suffix_of_path(*path)))
			continue;
		warning(warnings,
		        "%s: its static functions are named after absolute paths, such as %s, so a "
		        "build in another folder will lose their counts; add "
		        "-fmacro-prefix-map=SOURCE_FOLDER=. to both builds, or after a move, run "
		        "`pgokit explain --repair`",
		        program->binary->path, *path);
		break;
	}
	free((void *)paths.items);
	return NULL;
}
