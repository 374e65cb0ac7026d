#include "profile/notes.h"

#include "base/buffer.h"
#include "base/numbers.h"

static void add(struct notes *notes, struct note note, const char *message)
{
	note.message = strdup(message);

	pthread_mutex_lock(&notes->lock);
	note.serial = notes->list.len;
	notes->failures += note.failed_path != NULL;
	if (!note.message || !VECTOR_PUSH(&notes->list, note)) {
		free(note.message);
		notes->out_of_memory = true;
	}
	pthread_mutex_unlock(&notes->lock);
}

void notes_add_warning(struct notes *notes, size_t position, const char *message)
{
	add(notes, (struct note){ .position = position }, message);
}

void notes_add_failure(struct notes *notes, size_t position, const char *path,
                       const struct pgokit_error *err)
{
	add(notes, (struct note){ .position = position, .failed_path = path, .code = err->code },
	    err->message);
}

static int compare_notes(const void *left, const void *right)
{
	const struct note *a = left, *b = right;

	return a->position != b->position ? COMPARE(a->position, b->position)
	                                  : COMPARE(a->serial, b->serial);
}

struct pgokit_error *notes_report(struct notes *notes, size_t input_count, enum failure_mode mode,
                                  const struct warnings *warnings)
{
	bool is_fatal =
		notes->failures &&
		(mode == FAIL_IF_ANY || (mode == FAIL_IF_ALL && notes->failures == input_count));
	AUTO(buffer_free) struct buffer list = { 0 };
	enum error_code code = ERROR_INVALID;

	if (notes->out_of_memory)
		return error_no_memory();
	mem_sort(notes->list.items, notes->list.len, sizeof(struct note), compare_notes);
	FOR_EACH(note, &notes->list) {
		if (note->failed_path && is_fatal) {
			code = list.len ? code : note->code;
			buffer_printf(&list, "%s\n", note->message);
			continue;
		}
		warning(warnings, "%s", note->message);
		if (note->failed_path)
			buffer_printf(&list, "\n  %s", note->failed_path);
	}
	buffer_char(&list, '\0');
	if (list.failed)
		return error_no_memory();
	if (is_fatal)
		return error_new(code, "%sno profile can be merged%s", list.data,
		                 notes->failures < input_count
		                         ? "; --failure-mode=all skips bad inputs"
		                         : "");
	if (notes->failures)
		warning(warnings, "skipped %zu of %zu inputs, which add no counts:%s",
		        notes->failures, input_count, list.data);
	return NULL;
}

void notes_free(struct notes *notes)
{
	FOR_EACH(note, &notes->list)
		free(note->message);
	free(notes->list.items);
}
