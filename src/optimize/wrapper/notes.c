#include "optimize/wrapper/notes.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>

#include "base/io/path.h"
#include "optimize/store/text.h"
#include "optimize/store/word_file.h"
#include "optimize/wrapper/settings.h"

#define FORMAT "pgokit command 1"

static const char *const extensions[NOTE_KIND_COUNT] = {
	[NOTE_COMPILE] = "compile",
	[NOTE_LINK] = "link",
	[NOTE_CRATE] = "crate",
	[NOTE_RUSTFLAGS] = "rustflags",
};

// NOTE_KIND_COUNT if the file is no note.
static enum note_kind kind_of(const char *name)
{
	enum note_kind kind = 0;

	while (kind < NOTE_KIND_COUNT && strcmp(path_extension(name), extensions[kind]) != 0)
		kind++;
	return kind;
}

struct pgokit_error *note_write(struct scratch *scratch, const char *build_folder,
                                uint64_t identity, struct note *note)
{
	const char *path = scratch_printf(scratch, "%s/" NOTES_FOLDER "/%016" PRIx64 ".%s",
	                                  build_folder, identity, extensions[note->kind]);
	struct text_list singles = { 0 };

	SCRATCH_ADD(scratch, &singles, note->folder, note->was_given_level ? "level" : "");
	return scratch->failed
	               ? error_no_memory()
	               : word_file_write(path, FORMAT,
	                                 (struct text_list *[]){ &singles, &note->words }, 2);
}

static struct pgokit_error *read_note(struct scratch *scratch, const char *path, struct note *out)
{
	struct text_list singles = { 0 };

	*out = (struct note){ .kind = kind_of(path) };
	if (!word_file_read(scratch, path, FORMAT, (struct text_list *[]){ &singles, &out->words },
	                    2) ||
	    singles.len != 2 || !out->words.len)
		return error_new(ERROR_INVALID, "cannot read %s; remove the folder '%.*s..'", path,
		                 STR_ARGS(path_folder(path)));
	out->folder = singles.items[0];
	out->was_given_level = *singles.items[1];
	return NULL;
}

static int is_note(const struct dirent *entry)
{
	return kind_of(entry->d_name) != NOTE_KIND_COUNT;
}

struct pgokit_error *notes_read(struct scratch *scratch, const char *build_folder,
                                struct notes *out)
{
	const char *folder = scratch_printf(scratch, "%s/" NOTES_FOLDER, build_folder);
	struct dirent **entries;
	int count = scandir(folder, &entries, is_note, alphasort);

	if (count < 0)
		return error_system(errno, "%s", folder);
	*out = (struct notes){ arena_array(&scratch->arena, (size_t)count, sizeof(struct note)),
		               0 };
	struct pgokit_error *err = out->items ? NULL : error_no_memory();
	for (int i = 0; i < count; i++) {
		if (!err)
			err = read_note(
				scratch,
				scratch_printf(scratch, "%s/%s", folder, entries[i]->d_name),
				&out->items[out->len++]);
		free(entries[i]);
	}
	free(entries);
	return err;
}

size_t notes_count_compiled(const char *build_folder)
{
	AUTO_FREE char *path = path_join(str_from(build_folder), NOTES_FOLDER);
	DIR *folder = path ? opendir(path) : NULL;
	size_t count = 0;

	if (!folder)
		return 0;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		enum note_kind kind = kind_of(entry->d_name);
		count += kind == NOTE_COMPILE || kind == NOTE_CRATE;
	}
	closedir(folder);
	return count;
}
