#include "coverage/choose/patterns.h"

#include <ctype.h>

#include "base/buffer.h"

// A pattern on its way to the syntax of the C library.
struct translation {
	struct buffer text;
	const char *fault; // why LLVM refuses it, where the C library might not
	char plain_letter; // the first that follows a backslash
};

// Returns the length of the bracket expression at `text`, or of the rest if it does not end.
static size_t bracket_length(const char *text)
{
	const char *next = text + 1;

	next += *next == '^';
	for (next += *next == ']'; *next && *next != ']'; next++) {
		const char *end = *next == '[' && next[1] && strchr(":.=", next[1])
		                          ? strstr(next + 2, (char[]){ next[1], ']', '\0' })
		                          : NULL;
		next = end ? end + 1 : next;
	}
	return (size_t)(next - text) + (*next == ']');
}

static bool is_word_boundary(const char *text)
{
	return strncmp(text, "[[:<:]]", 7) == 0 || strncmp(text, "[[:>:]]", 7) == 0;
}

static void translate_escape(char escaped, struct translation *out)
{
	if (isalpha((unsigned char)escaped) && !out->plain_letter)
		out->plain_letter = escaped;
	if (!escaped || strchr(".[]()*+?{}|^$\\123456789", escaped))
		buffer_char(&out->text, '\\');
	buffer_bytes(&out->text, &escaped, escaped != '\0');
}

static void translate(const char *next, struct translation *out)
{
	char previous = '|'; // '|' or '(' where an alternative starts, and '*' after a repetition
	size_t depth = 0;

	for (size_t len; *next; next += len) {
		const bool is_bound = *next == '{' && isdigit((unsigned char)next[1]);
		const bool repeats = is_bound || strchr("*+?", *next);
		len = *next == '['    ? bracket_length(next)
		      : is_bound      ? strcspn(next, "}")
		      : *next == '\\' ? 1U + !!next[1]
		                      : 1;
		len += is_bound && next[len];
		if (repeats && strchr("|(*", previous))
			out->fault = "it repeats nothing, as (?:...) and *? do";
		if ((*next == '|' && strchr("|(", previous)) || (*next == ')' && previous == '|'))
			out->fault = "it has an empty alternative";
		if (*next == ')' && !depth)
			out->fault = "it closes a parenthesis that is not open";
		else
			depth = depth + (*next == '(') - (*next == ')');
		if (is_word_boundary(next))
			buffer_printf(&out->text, "\\%c", next[3]);
		else if (*next == '\\' || (*next == '{' && !is_bound))
			translate_escape(next[*next == '\\'], out);
		else
			buffer_bytes(&out->text, next, len);
		previous = (char)(repeats ? '*' : strchr("|(", *next) ? *next : '.');
	}
	if (previous == '|')
		out->fault = out->text.len ? "it has an empty alternative" : "it is empty";
	buffer_char(&out->text, '\0');
}

static void translation_free(struct translation *translation)
{
	buffer_free(&translation->text);
}

struct pgokit_error *patterns_add(struct patterns *patterns, const char *text, const char *option,
                                  const struct warnings *warnings)
{
	AUTO(translation_free) struct translation translation = { 0 };
	char reason[128];

	translate(text, &translation);
	if (translation.text.failed || !VECTOR_RESERVE(patterns, patterns->len + 1))
		return error_no_memory();
	regex_t *compiled = &patterns->items[patterns->len];
	const int failure = translation.fault ? 0
	                                      : regcomp(compiled, translation.text.data,
	                                                REG_EXTENDED | REG_NOSUB);
	if (failure == REG_ESPACE)
		return error_no_memory();
	if (failure)
		regerror(failure, compiled, reason, sizeof(reason));
	if (failure || translation.fault) {
		warning(warnings,
		        "%s: '%s' is not a POSIX extended regular expression, and matches nothing: "
		        "%s",
		        option, text, failure ? reason : translation.fault);
		return NULL;
	}
	if (translation.plain_letter)
		warning(warnings,
		        "%s: \\%c in '%s' is a plain letter; the classes are written like "
		        "[[:alnum:]]",
		        option, translation.plain_letter, text);
	patterns->len++;
	return NULL;
}

bool patterns_match(const struct patterns *patterns, const char *text)
{
	FOR_EACH(pattern, patterns)
		if (regexec(pattern, text, 0, NULL, 0) == 0)
			return true;
	return false;
}

void patterns_free(struct patterns *patterns)
{
	FOR_EACH(pattern, patterns)
		regfree(pattern);
	free(patterns->items);
}
