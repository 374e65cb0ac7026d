#include "profile/detect.h"

#include <inttypes.h>

#include "base/io/lines.h"
#include "base/io/output.h"
#include "instr/indexed/indexed.h"
#include "instr/raw/header.h"
#include "memprof/raw/raw.h"
#include "memprof/yaml.h"
#include "sample/file.h"

const char *profile_format_phrase(enum profile_format format)
{
	static const char *const phrases[] = {
		[PROFILE_EMPTY] = "an empty file",
		[PROFILE_INSTR_RAW] = "a raw instrumentation profile",
		[PROFILE_INSTR_INDEXED] = "an indexed instrumentation profile",
		[PROFILE_INSTR_TEXT] = "a text instrumentation profile",
		[PROFILE_SAMPLE] = "a sample profile",
		[PROFILE_MEMPROF_RAW] = "a raw MemProf profile",
		[PROFILE_MEMPROF_YAML] = "a MemProf profile in YAML",
	};

	return phrases[format];
}

static bool detect_magic(struct str head, enum profile_format *out)
{
	uint64_t magic = head.len >= 8 ? load_u64(head.data, false) : 0;
	enum sample_format format;

	if (raw_has_magic(head))
		*out = PROFILE_INSTR_RAW;
	else if (magic == INDEXED_MAGIC)
		*out = PROFILE_INSTR_INDEXED;
	else if (magic == MEMPROF_RAW_MAGIC)
		*out = PROFILE_MEMPROF_RAW;
	else if (sample_detect(head, &format) && format != SAMPLE_FORMAT_TEXT)
		*out = PROFILE_SAMPLE;
	else
		return false;
	return true;
}

// Whether a file of fewer than 8 bytes is the start of a profile's magic number.
static bool is_cut_magic(struct str head)
{
	static const char *const magics[] = { "\x81rforpl", "\x81Rforpl", "\xfflprofr",
		                              "\xfflprofR", "\xfflprofi", "\x81rforpm" };

	for (size_t i = 0; head.len < 8 && i < ARRAY_LEN(magics); i++)
		if (memcmp(magics[i], head.data, head.len) == 0)
			return true;
	return false;
}

// Recognises files that are commonly mistaken for profiles, and returns advice about them, or NULL.
static const char *foreign_format(struct str head)
{
	static const char *const known[][2] = {
		{ "\177ELF", "a program; give the profile that it wrote" },
		{ "PERFILE2", "a perf recording; make a sample profile from it first" },
		{ "\x1f\x8b", "compressed with gzip; unpack it first" },
		{ "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first" },
		{ "\xfd"
		  "7zXZ",
		  "compressed with xz; unpack it first" },
		{ "PK\3\4", "a zip archive; unpack it first" },
		{ "```", "in a Markdown code fence; remove the ``` lines" },
		{ "version https://git-lfs",
		  "a Git LFS pointer; fetch the file with git lfs pull" },
	};

	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (str_starts_with(head, known[i][0]))
			return known[i][1];
	return NULL;
}

static bool is_all_zeros(struct str bytes)
{
	return !bytes.data[0] && memcmp(bytes.data, bytes.data + 1, bytes.len - 1) == 0;
}

// A text instrumentation profile starts with a header line such as ":ir", or with a function name
// and then its hash.
static bool looks_like_counters(struct lines in, struct str first)
{
	struct str second;
	uint64_t hash;

	return str_trim(first).data[0] == ':' ||
	       (lines_next(&in, &second) && str_to_u64(str_trim(second), 0, &hash));
}

static struct pgokit_error *detect_text(struct str text, const char *path, enum profile_kind kind,
                                        enum profile_format *out)
{
	struct lines in = lines_new(text, path);
	enum sample_format format;
	struct str first;

	if (is_all_zeros(text))
		return error_new(
			ERROR_INVALID,
			"%s: header: expected a magic number, found %zu bytes that are all zero",
			path, text.len);
	if (memprof_yaml_detect(text)) {
		*out = PROFILE_MEMPROF_YAML;
		return NULL;
	}
	struct pgokit_error *err = lines_check_encoding(text, path);
	// ASCII in UTF-16 has a zero in every other byte.
	bool may_be_text = text.len < 4 || !memchr(text.data, '\0', text.len) ||
	                   !text.data[2] != !text.data[3];
	if (err && !may_be_text) {
		error_free(err);
		err = error_new(ERROR_INVALID, "%s: unrecognized profile format (bad magic)", path);
		if (output_is_unfinished(text))
			err = error_suffix(err, "; if pgokit was stopped while it wrote this file, "
			                        "run that command again");
	}
	if (err)
		return err;
	if (!lines_next(&in, &first))
		*out = PROFILE_EMPTY;
	else if (sample_detect(text, &format))
		*out = PROFILE_SAMPLE;
	else if (looks_like_counters(in, first) || kind == PROFILE_KIND_ANY ||
	         kind == PROFILE_KIND_INSTR)
		*out = PROFILE_INSTR_TEXT;
	else
		*out = kind == PROFILE_KIND_SAMPLE ? PROFILE_SAMPLE : PROFILE_MEMPROF_YAML;
	return NULL;
}

// Recognises a text sample profile from the head of the file, if that has two complete lines. This
// avoids reading a large file once to detect it and again to parse it.
static bool starts_like_samples(struct str head)
{
	enum sample_format format;
	struct str line;

	str_split_last(head, '\n', &head, &line);
	struct lines in = lines_new(head, "");
	return !memchr(head.data, '\0', head.len) && lines_next(&in, &line) &&
	       lines_next(&in, &line) && !memprof_yaml_detect(head) && sample_detect(head, &format);
}

static struct pgokit_error *check_kind(const char *path, enum profile_format format,
                                       enum profile_kind kind)
{
	static const char *const options[] = { [PROFILE_KIND_INSTR] = "--instr",
		                               [PROFILE_KIND_SAMPLE] = "--sample",
		                               [PROFILE_KIND_MEMPROF] = "--memory" };
	bool has_only_counters = format == PROFILE_INSTR_RAW || format == PROFILE_INSTR_TEXT;

	if (kind == PROFILE_KIND_ANY || format == PROFILE_EMPTY ||
	    ((kind == PROFILE_KIND_SAMPLE) == (format == PROFILE_SAMPLE) &&
	     !(kind == PROFILE_KIND_MEMPROF && has_only_counters)))
		return NULL;
	return error_new(ERROR_INVALID, "%s: this is %s, but %s was given", path,
	                 profile_format_phrase(format), options[kind]);
}

struct pgokit_error *profile_detect(struct input *file, enum profile_kind kind,
                                    enum profile_format *out)
{
	struct str bytes = buffer_contents(&file->head);
	struct pgokit_error *err;

	*out = PROFILE_EMPTY;
	if (!file->size)
		return NULL;
	if (!detect_magic(bytes, out)) {
		if (is_cut_magic(bytes))
			return error_truncated(file->path, "header", 0, 8, bytes.len);
		if (foreign_format(bytes))
			return error_new(ERROR_INVALID, "%s: not a profile: it is %s", file->path,
			                 foreign_format(bytes));
		if (starts_like_samples(bytes))
			*out = PROFILE_SAMPLE;
		else if ((err = input_contents(file, &bytes)) ||
		         (err = detect_text(bytes, file->path, kind, out)))
			return err;
	}
	return check_kind(file->path, *out, kind);
}

struct pgokit_error *profile_check_written_text(struct str text, enum profile_format format)
{
	enum profile_format found = PROFILE_EMPTY;
	struct lines in = lines_new(text, "");
	struct str first, second;

	if (!lines_next(&in, &first))
		return NULL;
	lines_next(&in, &second);
	text.len -= in.rest.len;
	if (!detect_magic(text, &found) && !foreign_format(text)) {
		error_free(detect_text(text, "", PROFILE_KIND_ANY, &found));
		if (found == format)
			return NULL;
	}
	return error_new(ERROR_UNSUPPORTED,
	                 "text that starts with '%.*s' would not be recognised; leave out --text",
	                 STR_ARGS(first));
}
