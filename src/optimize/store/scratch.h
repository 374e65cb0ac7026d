// The paths and command lines of one run, which all last until its end.
//
// Running out of memory sets `failed`. From then on every new text is empty, so that no path can be
// made from a missing piece, and one check before the results are used is enough.
#pragma once

#include "base/buffer.h"
#include "base/words.h"

// All zeros is an empty one.
struct scratch {
	struct arena arena;
	bool failed;
};

const char *scratch_text(struct scratch *scratch, struct str text);
const char *scratch_printf(struct scratch *scratch, const char *format, ...) PRINTF_LIKE(2);

// The contents of the buffer, which is then freed.
const char *scratch_take(struct scratch *scratch, struct buffer *text);

// `text` with every `old` replaced.
const char *scratch_replace(struct scratch *scratch, const char *text, const char *old,
                            const char *replacement);

// The file's contents, or NULL if it cannot be read.
const char *scratch_read_file(struct scratch *scratch, const char *path);

// A relative path joined to `folder`, and an absolute one as it is.
const char *scratch_resolve(struct scratch *scratch, const char *folder, const char *path);

// The path without links, or NULL with errno set.
const char *scratch_real_path(struct scratch *scratch, const char *path);

// These grow a list in the scratch memory, so the list is not freed and takes no VECTOR_PUSH. A
// NULL follows its last item, which lets it serve as the environment of a process.
void scratch_append(struct scratch *scratch, struct text_list *list, const char *const *words,
                    size_t len);
void scratch_extend(struct scratch *scratch, struct text_list *list, const struct text_list *more);
void scratch_add_new(struct scratch *scratch, struct text_list *list, const char *word);

#define SCRATCH_ADD(scratch, list, ...)                                                            \
	scratch_append(scratch, list, (const char *[]){ __VA_ARGS__ },                             \
	               sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(const char *))

// Appends the words of `text`, as a shell would split them. NULL has none.
void scratch_split(struct scratch *scratch, struct text_list *list, const char *text);

struct pgokit_error *scratch_error(const struct scratch *scratch);

void scratch_free(struct scratch *scratch);
