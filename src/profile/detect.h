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

// The kind of input that the user asked for. An indexed file can hold both counters and MemProf
// data, so PROFILE_KIND_INSTR accepts both.
enum profile_kind {
	PROFILE_KIND_ANY,
	PROFILE_KIND_INSTR,
	PROFILE_KIND_SAMPLE,
	PROFILE_KIND_MEMPROF,
};

// Detects the format of a file. If it is not a profile of the given kind, the error says what it is
// instead. Unrecognised text is assigned to the text format of `kind`, so that its reader can
// report the line at fault.
struct pgokit_error *profile_detect(struct input *file, enum profile_kind kind,
                                    enum profile_format *out);

// Fails unless `text`, which pgokit is about to write, would be detected as `format`. Text has no
// magic number, so an unusual first function name can make it look like another format.
struct pgokit_error *profile_check_written_text(struct str text, enum profile_format format);

// "a raw instrumentation profile", and so on.
const char *profile_format_phrase(enum profile_format format);
