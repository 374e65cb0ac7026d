#include "ir/llvm/library.h"

#include <stdio.h>

#include "base/buffer.h"
#include "base/io/path.h"
#include "base/memory.h"
#include "base/words.h"
#include "process/find.h"

#define PATH_VARIABLE "PGOKIT_LLVM_PATH"

enum {
	// IR that does not name its release is written back by this one if it is installed. Scripts
	// rely on that, so it does not follow the newest release.
	USUAL_RELEASE = 22,
	NAME_SIZE = 32,
};

// The library's file names, split around the release. LLVM itself has used the first since 18 and
// the second before; the others are Debian's and SUSE's.
static const struct {
	const char *start, *end;
} spellings[] = {
	{ "libLLVM.so.", ".1" },
	{ "libLLVM-", ".so" },
	{ "libLLVM-", ".so.1" },
	{ "libLLVM.so.", "" },
};

// The folders to look in. The empty one stands for those of the system's loader.
struct places {
	struct text_list folders;
	struct arena arena;
	bool failed;
};

static void places_free(struct places *places)
{
	free((void *)places->folders.items);
	arena_free(&places->arena);
}

static void add_place(struct places *places, struct str folder)
{
	FOR_EACH(known, &places->folders)
		if (str_equal(str_from(*known), folder))
			return;
	const char *copy = arena_text(&places->arena, folder);
	places->failed |= !copy || !VECTOR_PUSH(&places->folders, copy);
}

static void add_beside(struct places *places, const char *program)
{
	static const char *const siblings[] = { "../lib", "../lib64" };
	AUTO_FREE char *link = find_program(program);
	AUTO_FREE char *file = link ? realpath(link, NULL) : NULL;

	for (size_t i = 0; file && i < ARRAY_LEN(siblings); i++) {
		AUTO_FREE char *path = path_join(path_folder(file), siblings[i]);
		AUTO_FREE char *folder = path ? realpath(path, NULL) : NULL;
		if (folder)
			add_place(places, str_from(folder));
	}
}

static void list_places(struct places *places, unsigned release, const char *compiler)
{
	const char *chosen = getenv(PATH_VARIABLE);
	char versioned[NAME_SIZE];

	if (chosen && *chosen) {
		for (struct str rest = str_from(chosen), folder; rest.len;) {
			str_split(rest, ':', &folder, &rest);
			if (folder.len)
				add_place(places, folder);
		}
		return;
	}
	snprintf(versioned, sizeof(versioned), "clang-%u", release);
	add_beside(places, compiler ? compiler : versioned);
	add_place(places, str_from(""));
	add_beside(places, versioned);
	add_beside(places, "clang");
}

static void spell_name(char name[NAME_SIZE], size_t spelling, unsigned release)
{
	snprintf(name, NAME_SIZE, "%s%u%s", spellings[spelling].start, release,
	         spellings[spelling].end);
}

// Appends to `faults` what is wrong with each file that exists but cannot be used.
static bool load_from(const char *folder, unsigned release, struct buffer *faults)
{
	char name[NAME_SIZE];

	for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
		spell_name(name, i, release);
		AUTO_FREE char *path = path_join(str_from(folder), name);
		// A library may look for others beside itself, so links are followed first.
		AUTO_FREE char *file = path && *folder ? realpath(path, NULL) : NULL;
		if (*folder && !file)
			continue;
		struct pgokit_error *err = llvm_bind(file ? file : name, release);
		if (!err)
			return true;
		// The loader's message starts with the bare name only if it found no such file.
		if (file || !str_starts_with(str_from(err->message), name))
			buffer_printf(faults, "\n  unusable: %s (%s)", file ? path : name,
			              err->message);
		error_free(err);
	}
	return false;
}

static void describe_search(const struct llvm_search *search, struct buffer *out)
{
	AUTO(places_free) struct places places = { 0 };
	unsigned best = search->releases[0], oldest = best;
	char name[NAME_SIZE];

	for (unsigned i = 0; i < search->len; i++)
		oldest = search->releases[i] < oldest ? search->releases[i] : oldest;
	if (search->len == 1)
		buffer_printf(out, "the library of LLVM %u is needed, and was not found", best);
	else
		buffer_printf(out,
		              "the library of an LLVM from %u to %d is needed, and none was found",
		              oldest, NEWEST_RELEASE);
	buffer_text(out, "\n  looked for:");
	for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
		spell_name(name, i, best);
		buffer_printf(out, "%s %s", i ? "," : "", name);
	}
	buffer_text(out, search->len > 1 ? ", and the same for the other releases" : "");
	list_places(&places, best, search->compiler);
	FOR_EACH(folder, &places.folders)
		buffer_printf(out, "\n  looked in: %s",
		              **folder ? *folder : "the system's library folders");
}

static struct pgokit_error *nothing_found(const struct llvm_search *search,
                                          const struct buffer *faults)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	describe_search(search, &text);
	buffer_str(&text, buffer_contents(faults));
	buffer_printf(&text,
	              "\n  install it (libllvm%u in Debian, Ubuntu and conda-forge), or name its "
	              "folder in " PATH_VARIABLE "%c",
	              search->releases[0], '\0');
	return text.failed ? error_no_memory() : error_new(ERROR_UNSUPPORTED, "%s", text.data);
}

struct pgokit_error *llvm_load_next(struct llvm_search *search)
{
	AUTO(buffer_free) struct buffer faults = { 0 };

	while (search->next < search->len) {
		AUTO(places_free) struct places places = { 0 };
		unsigned release = search->releases[search->next++];
		if (release == llvm_release())
			return NULL;
		list_places(&places, release, search->compiler);
		if (places.failed)
			return error_no_memory();
		FOR_EACH(folder, &places.folders)
			if (load_from(*folder, release, &faults))
				return NULL;
	}
	return nothing_found(search, &faults);
}

struct llvm_search llvm_search_exact(unsigned release, const char *compiler)
{
	return (struct llvm_search){ .releases = { release }, .len = 1, .compiler = compiler };
}

static void add_release(struct llvm_search *search, unsigned oldest, unsigned release)
{
	for (unsigned i = 0; i < search->len; i++)
		if (search->releases[i] == release)
			return;
	if (release >= oldest && release >= LLVM_OLDEST_READER && release <= NEWEST_RELEASE)
		search->releases[search->len++] = release;
}

struct llvm_search llvm_search_from(unsigned oldest, unsigned preferred, const char *compiler)
{
	struct llvm_search search = { .compiler = compiler };

	add_release(&search, oldest, preferred);
	add_release(&search, oldest, USUAL_RELEASE);
	for (unsigned release = NEWEST_RELEASE; release >= LLVM_OLDEST_READER; release--)
		add_release(&search, oldest, release);
	return search;
}

struct pgokit_error *llvm_check_known(const char *kind, unsigned release)
{
	if (release <= NEWEST_RELEASE)
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
	                 "%s %u is newer than this pgokit, which looks only for LLVM %d to %d; "
	                 "install a newer pgokit, or build with clang %d or older",
	                 kind, release, LLVM_OLDEST_READER, NEWEST_RELEASE, NEWEST_RELEASE);
}
