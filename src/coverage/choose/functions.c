#include "coverage/choose/functions.h"

#include <fnmatch.h>

#include "base/io/lines.h"
#include "coverage/views/summary.h"

// Rewrites LLVM's {a,b} as @(a|b), which fnmatch() knows. NULL when memory runs out.
static const char *convert_glob(struct str glob, struct arena *arena)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	bool is_in_braces = false;

	for (size_t i = 0; i < glob.len; i++) {
		const char c = glob.data[i];
		if (c == '\\' && i + 1 < glob.len)
			buffer_bytes(&out, &glob.data[i++], 2);
		else if (c == '{' || (is_in_braces && (c == ',' || c == '}')))
			buffer_text(&out, c == '{' ? "@(" : c == ',' ? "|" : ")");
		else if (c == '(' || c == ')' || c == '|')
			buffer_printf(&out, "\\%c", c);
		else
			buffer_char(&out, c);
		is_in_braces = c == '{' || (is_in_braces && c != '}');
	}
	return out.failed ? NULL : arena_text(arena, buffer_contents(&out));
}

// Returns the bracket or brace that is left open, or 0. fnmatch() would take it for plain text.
static char find_unclosed(struct str glob)
{
	bool is_in_braces = false;

	for (size_t i = 0; i < glob.len; i++) {
		const char c = glob.data[i];
		if (c == '[') {
			// The first member of a set may be "]".
			const struct str rest = str_skip(glob, min_u64(i + 2, glob.len));
			const char *end = memchr(rest.data, ']', rest.len);
			if (!end)
				return '[';
			i = (size_t)(end - glob.data);
		}
		i += c == '\\';
		is_in_braces = c == '{' || (is_in_braces && c != '}');
	}
	return is_in_braces ? '{' : '\0';
}

// In a list of the first version, a pattern is a regular expression in which "*" stands for ".*".
static struct pgokit_error *add_old_pattern(struct function_choice *choice, struct str pattern,
                                            const char *path, const struct warnings *warnings)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_text(&text, "^(");
	for (size_t i = 0; i < pattern.len; i++)
		buffer_str(&text, pattern.data[i] == '*' ? str_from(".*")
		                                         : (struct str){ &pattern.data[i], 1 });
	buffer_bytes(&text, ")$", sizeof(")$"));
	return text.failed ? error_no_memory()
	                   : patterns_add(&choice->name_patterns, text.data, path, warnings);
}

struct list_reader {
	struct function_choice *choice;
	struct lines lines;
	const struct warnings *warnings;
	bool is_first_version, is_in_other_section;
};

static struct pgokit_error *read_entry(struct list_reader *reader, struct str line)
{
	struct function_choice *choice = reader->choice;
	struct str prefix, pattern, category;
	const char *glob;

	if (line.data[0] == '[' && line.data[line.len - 1] == ']') {
		if (!(glob = convert_glob((struct str){ line.data + 1, line.len - 2 },
		                          &choice->arena)))
			return error_no_memory();
		reader->is_in_other_section = fnmatch(glob, "llvmcov", FNM_EXTMATCH) != 0;
		return NULL;
	}
	if (!str_split(line, ':', &prefix, &pattern) || !pattern.len)
		return lines_error(&reader->lines, "expected allowlist_fun:NAME, or [SECTION]");
	if (reader->is_in_other_section)
		return NULL;
	if (!str_equal(prefix, str_from("allowlist_fun")) ||
	    str_split(pattern, '=', &pattern, &category)) {
		warning(reader->warnings,
		        "%s:%zu: this line chooses no function; expected allowlist_fun:NAME",
		        reader->lines.path, reader->lines.number);
		return NULL;
	}
	if (reader->is_first_version)
		return add_old_pattern(choice, pattern, reader->lines.path, reader->warnings);
	const char unclosed = find_unclosed(pattern);
	if (unclosed)
		return lines_error(&reader->lines, "'%c' is not closed", unclosed);
	glob = convert_glob(str_trim(pattern), &choice->arena);
	return glob && VECTOR_PUSH(&choice->name_globs, glob) ? NULL : error_no_memory();
}

struct pgokit_error *function_choice_add_list(struct function_choice *choice, const char *path,
                                              const struct warnings *warnings)
{
	AUTO(input_free) struct input file = { 0 };
	struct str text, line;
	struct pgokit_error *err = lines_read_file(&file, path, &text);

	if (err)
		return err;
	struct list_reader reader = { .choice = choice,
		                      .lines = lines_new(text, path),
		                      .warnings = warnings };
	reader.is_first_version = str_starts_with(reader.lines.rest, "#!special-case-list-v1");
	const size_t earlier = choice->name_globs.len + choice->name_patterns.len;
	while (!err && lines_next(&reader.lines, &line))
		err = read_entry(&reader, str_trim(line));
	if (!err && choice->name_globs.len + choice->name_patterns.len == earlier)
		warning(warnings, "%s: the list chooses no function", path);
	return err;
}

// The name is the tail of a pooled one, and so ends with a NUL.
static bool has_chosen_name(const struct function_choice *choice, struct str name)
{
	FOR_EACH(part, &choice->name_parts)
		if (strstr(name.data, *part))
			return true;
	FOR_EACH(glob, &choice->name_globs)
		if (fnmatch(*glob, name.data, FNM_EXTMATCH) == 0)
			return true;
	return patterns_match(&choice->name_patterns, name.data);
}

static bool has_chosen_share(const struct function_choice *choice, const struct tallies *tallies)
{
	FOR_EACH(test, &choice->share_tests) {
		const double percent = tally_percent(tallies->of[test->metric]);
		if (test->is_below ? percent < test->percent : percent > test->percent)
			return true;
	}
	return false;
}

struct pgokit_error *choose_functions(const struct function_choice *choice,
                                      struct coverage *coverage)
{
	AUTO(view_free) struct view scratch = { 0 };
	struct pgokit_error *err;
	struct tallies tallies;

	if (!function_choice_is_set(choice))
		return NULL;
	FOR_EACH(function, &coverage->functions) {
		function->is_filtered_out =
			choice->tests_names && !has_chosen_name(choice, function->name);
		if (function->is_filtered_out || !choice->share_tests.len)
			continue;
		if ((err = summarize_function(function, &scratch, &tallies)))
			return err;
		function->is_filtered_out = !has_chosen_share(choice, &tallies);
	}
	return NULL;
}

void function_choice_free(struct function_choice *choice)
{
	free((void *)choice->name_parts.items);
	free((void *)choice->name_globs.items);
	patterns_free(&choice->name_patterns);
	free(choice->share_tests.items);
	arena_free(&choice->arena);
}
