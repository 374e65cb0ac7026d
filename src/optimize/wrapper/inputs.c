#include "optimize/wrapper/inputs.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/io/folder.h"
#include "base/io/path.h"
#include "base/memory.h"
#include "base/table.h"
#include "optimize/store/text.h"
#include "optimize/store/word_file.h"
#include "optimize/tree/files.h"
#include "optimize/wrapper/settings.h"
#include "process/process.h"

#define FORMAT "pgokit inputs 1"
#define SUFFIX ".inputs"

static bool is_dependency_option(const char *word)
{
	return text_after(word, "-M") || text_after(word, "-Wp,-M");
}

// The value of an option that is joined to it or follows it, or NULL for any other word.
static const char *value_at(const struct text_list *words, size_t index, const char *option)
{
	const char *rest = text_after(words->items[index], option);

	return rest && !*rest && index + 1 < words->len ? words->items[index + 1] : rest;
}

const char *inputs_prepare(struct scratch *scratch, const struct invocation *invocation,
                           const char *spare_file, struct text_list *options)
{
	const struct text_list *words = invocation->words;
	const char *own_file = NULL;
	bool has_own_options = false;

	// Each source would replace the list of the one before it.
	if (invocation->source_count != 1 || invocation->links)
		return NULL;
	for (size_t i = 1; i < words->len; i++) {
		if (invocation->roles[i] == ROLE_SOURCE &&
		    text_is_among(path_extension(words->items[i]), "i ii"))
			return NULL;
		has_own_options |= is_dependency_option(words->items[i]);
		if (value_at(words, i, "-MF"))
			own_file = value_at(words, i, "-MF");
	}
	if (has_own_options)
		return own_file;
	SCRATCH_ADD(scratch, options, "-MD", "-MF", spare_file);
	return spare_file;
}

static const char *ask_preprocessor(struct scratch *scratch, const struct invocation *invocation)
{
	const struct text_list *words = invocation->words;
	struct text_list command = { 0 };
	struct buffer rules = { 0 };
	const struct process_options options = { .output.capture = &rules,
		                                 .errors.path = "/dev/null" };
	int status;

	SCRATCH_ADD(scratch, &command, words->items[0], "-M", "-w");
	for (size_t i = 1; i < words->len; i++) {
		const char *word = words->items[i];
		if (text_is_among(word, "-o -MF -MJ -MQ -MT"))
			i++;
		else if (invocation->roles[i] != ROLE_OUTPUT && !is_dependency_option(word) &&
		         strcmp(word, "-c") != 0)
			SCRATCH_ADD(scratch, &command, word);
	}
	if (!scratch->failed)
		error_free(process_run(&command, &options, &status));
	return scratch_take(scratch, &rules);
}

// The targets are among the words too, but they end in a colon and so name no file.
static void split_rules(struct scratch *scratch, const char *rules, struct text_list *out)
{
	for (const char *at = rules; *at; at += *at != '\0') {
		struct buffer word = { 0 };
		for (; *at && *at != ' ' && *at != '\n'; at++) {
			at += (at[0] == '\\' && (at[1] == ' ' || at[1] == '#')) ||
			      (at[0] == '$' && at[1] == '$');
			buffer_char(&word, *at);
		}
		if (word.data)
			SCRATCH_ADD(scratch, out, scratch_take(scratch, &word));
	}
}

static void add_libraries(struct scratch *scratch, const struct text_list *words,
                          struct text_list *out)
{
	for (size_t i = 1; i < words->len; i++) {
		const char *folder = value_at(words, i, "-L");
		for (size_t j = 1; folder && j < words->len; j++) {
			const char *name = value_at(words, j, "-l");
			if (name)
				SCRATCH_ADD(scratch, out,
				            scratch_printf(scratch, "%s/lib%s.a", folder, name),
				            scratch_printf(scratch, "%s/lib%s.so", folder, name));
		}
	}
}

struct pgokit_error *inputs_save(struct scratch *scratch, const struct invocation *invocation,
                                 const char *header_list, const char *work,
                                 const char *build_folder, uint64_t identity)
{
	const struct text_list *words = invocation->words;
	const char *rules = header_list ? scratch_read_file(scratch, header_list) : NULL;
	const char *file = scratch_printf(scratch, "%s/" NOTES_FOLDER "/%016" PRIx64 SUFFIX,
	                                  build_folder, identity);
	struct text_list paths = { 0 }, outside = { 0 }, own_names = { 0 };

	if (invocation->compiles)
		split_rules(scratch, rules ? rules : ask_preprocessor(scratch, invocation), &paths);
	if (invocation->links)
		add_libraries(scratch, words, &paths);
	for (size_t i = 1; i < words->len; i++)
		if (invocation->roles[i] == ROLE_SOURCE || invocation->roles[i] == ROLE_INPUT)
			SCRATCH_ADD(scratch, &paths, words->items[i]);
	FOR_EACH(path, &paths) {
		// Most are system headers, whose links need not be followed.
		bool is_outside = **path == '/' && !path_below(work, *path);
		const char *real = is_outside ? *path : scratch_real_path(scratch, *path);
		if (real && !path_below(work, real))
			SCRATCH_ADD(scratch, &outside, real);
		else if (real)
			SCRATCH_ADD(scratch, &own_names, path_name(real));
	}
	return scratch->failed ? error_no_memory()
	                       : word_file_write(file, FORMAT,
	                                         (struct text_list *[]){ &outside, &own_names }, 2);
}

typedef bool input_visitor(const struct text_list *outside, const struct text_list *own_names,
                           void *context);

// Most commands name the same hundreds of headers, so one list is in memory at a time. The result
// is false if a list cannot be read, or as soon as the visitor's is.
static bool visit_saved(const char *build_folder, input_visitor *visit, void *context)
{
	AUTO_FREE char *path = path_join(str_from(build_folder), NOTES_FOLDER);
	AUTO(folder_close) DIR *folder = path ? opendir(path) : NULL;

	for (const char *name; folder && (name = folder_next_name(folder));) {
		AUTO(scratch_free) struct scratch scratch = { 0 };
		struct text_list outside = { 0 }, own_names = { 0 };
		if (text_ends_with(name, SUFFIX) &&
		    (!word_file_read(&scratch, scratch_printf(&scratch, "%s/%s", path, name),
		                     FORMAT, (struct text_list *[]){ &outside, &own_names }, 2) ||
		     !visit(&outside, &own_names, context)))
			return false;
	}
	return folder;
}

struct hashing {
	struct timespec limit;
	struct table seen;
	uint64_t sum;
};

static bool hash_outside(const struct text_list *outside, const struct text_list *own_names,
                         void *context)
{
	struct hashing *hashing = context;

	(void)own_names;
	FOR_EACH(path, outside) {
		uint64_t hash = hash_add_text(0, *path);
		struct stat status;
		if (table_has(&hashing->seen, hash))
			continue;
		if (!table_include(&hashing->seen, hash))
			return false;
		if (stat(*path, &status) != 0)
			continue;
		if (!time_is_before(status.st_ctim, hashing->limit))
			return false;
		hash = hash_add_number(hash, (uint64_t)status.st_size);
		hash = hash_add_number(hash, (uint64_t)status.st_mtim.tv_sec);
		hashing->sum += hash_add_number(hash, (uint64_t)status.st_mtim.tv_nsec);
	}
	return true;
}

uint64_t inputs_hash(const char *build_folder, struct timespec limit)
{
	struct hashing hashing = { .limit = limit };
	bool is_known = visit_saved(build_folder, hash_outside, &hashing);

	table_free(&hashing.seen);
	return is_known ? hashing.sum | 1 : 0;
}

static bool lacks_names(const struct text_list *outside, const struct text_list *own_names,
                        void *names)
{
	(void)outside;
	FOR_EACH(name, own_names)
		if (table_has(names, hash_add_text(0, *name)))
			return false;
	return true;
}

bool inputs_include_any(const char *build_folder, const struct text_list *names)
{
	AUTO(table_free) struct table wanted = { 0 };

	FOR_EACH(name, names)
		if (!table_include(&wanted, hash_add_text(0, *name)))
			return true;
	return !visit_saved(build_folder, lacks_names, &wanted);
}
