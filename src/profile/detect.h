// Telling profiles apart by their content.
#pragma once

#include "base/io/input.h"

enum profile_format {
	PROFILE_EMPTY, // no bytes, or only blanks and comments
	PROFILE_INSTR_RAW,
	PROFILE_INSTR_INDEXED,
	PROFILE_INSTR_TEXT,
	PROFILE_SAMPLE, // in any of its formats
	PROFILE_MEMPROF_RAW,
	PROFILE_MEMPROF_YAML,
};

// What the user says that the inputs are. Counters and MemProf data share one container, so
// PROFILE_KIND_INSTR takes both.
enum profile_kind {
	PROFILE_KIND_ANY,
	PROFILE_KIND_INSTR,
	PROFILE_KIND_SAMPLE,
	PROFILE_KIND_MEMPROF,
};

// Fails for what is no profile of that kind, saying what it is. Text that nothing recognises goes
// to the reader of `kind`, which can name the line.
struct pgokit_error *profile_detect(struct input *file, enum profile_kind kind,
                                    enum profile_format *out);

// Text has no magic number, so the first name in it can make it pass for something else.
struct pgokit_error *profile_check_written_text(struct str text, enum profile_format format);

// "a raw instrumentation profile", and so on.
const char *profile_format_phrase(enum profile_format format);
