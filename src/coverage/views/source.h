// The text of source files.
#pragma once

#include "coverage/model.h"

// All zeros is an empty one. It can read many files in turn, and reuses its memory.
struct source {
	bool is_read; // If not, the file is missing, and has no lines.
	struct str text;
	VECTOR(size_t) line_starts; // and where the text ends
	struct timespec modified;
	struct buffer bytes;
};

// Reads any file. Lines end as the compiler takes them to.
struct pgokit_error *source_read_path(struct source *source, const char *path);

// The first time for each file, this warns if it is missing or no longer fits its regions, and sets
// `file->is_newer`. Only one thread may read a file at a time.
struct pgokit_error *source_read(struct source *source, struct source_file *file,
                                 const struct warnings *warnings);

static inline bool source_is_newer(const struct source *source, const struct source_file *file)
{
	return file->built.tv_sec && time_is_before(file->built, source->modified);
}

static inline uint32_t source_line_count(const struct source *source)
{
	return source->is_read ? (uint32_t)source->line_starts.len - 1 : 0;
}

// The line comes without its ending. `number` counts from 1, and must be in range.
struct str source_line(const struct source *source, uint32_t number);

void source_free(struct source *source);

// The files that define macros, which the view of any other file may show. All zeros has none.
struct macro_sources {
	struct source *items; // by the index of the file
	size_t len;
};

// Reads those whose macros the chosen files use.
struct pgokit_error *macro_sources_read(struct macro_sources *sources,
                                        const struct coverage *coverage,
                                        const struct warnings *warnings);

void macro_sources_free(struct macro_sources *sources);

// Gives one warning for the files that were read and are newer than their programs.
struct pgokit_error *warn_of_newer_sources(const struct coverage *coverage,
                                           const struct warnings *warnings);
