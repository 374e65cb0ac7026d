#include "cli/common/options.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/io/response_file.h"
#include "cli/common/help.h"
#include "cli/common/messages.h"

static struct option *find_option(const struct command_syntax *syntax, struct str name)
{
	for (const struct option_group *group = syntax->groups; group->options; group++)
		for (struct option *option = group->options; option->name; option++)
			if (str_equal(name, str_from(option->name)) ||
			    (option->alias && str_equal(name, str_from(option->alias))))
				return option;
	return NULL;
}

static bool is_flag(const struct option *option)
{
	return option->flag || (option->choice && !option->choices);
}

bool option_takes_value(const struct command_syntax *syntax, struct str name)
{
	const struct option *option = find_option(syntax, name);

	return option && !is_flag(option);
}

static struct pgokit_error *bad_value(const struct option *option, const char *wanted,
                                      const char *value)
{
	return error_new(ERROR_USAGE, "--%s expects %s, found '%s'", option->name, wanted, value);
}

static bool means_true(const char *value)
{
	return !value || !*value || strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
}

static struct pgokit_error *set_flag(const struct option *option, const char *value)
{
	bool is_on = means_true(value);

	if (!is_on && strcasecmp(value, "false") != 0 && strcmp(value, "0") != 0)
		return bad_value(option, "true or false", value);
	if (option->flag)
		*option->flag = is_on;
	else if (is_on)
		*option->choice = option->constant;
	return NULL;
}

static struct pgokit_error *set_choice(const struct option *option, const char *value)
{
	AUTO(buffer_free) struct buffer names = { 0 };

	for (const struct option_choice *choice = option->choices; choice->name; choice++) {
		if (strcasecmp(choice->name, value) == 0) {
			*option->choice = choice->value;
			return NULL;
		}
		buffer_printf(&names, "%s%s",
		              choice == option->choices ? ""
		              : choice[1].name          ? ", "
		                                        : " or ",
		              choice->name);
	}
	buffer_char(&names, '\0');
	return names.failed ? error_no_memory() : bad_value(option, names.data, value);
}

static struct pgokit_error *set_number(const struct option *option, const char *value)
{
	uint64_t max = option->max ? option->max : UINT64_MAX;

	if (str_to_u64(str_from(value), 0, option->number) && *option->number >= option->min &&
	    *option->number <= max)
		return NULL;
	return error_new(ERROR_USAGE,
	                 "--%s expects a number from %" PRIu64 " to %" PRIu64 ", found '%s'",
	                 option->name, option->min, max, value);
}

static struct pgokit_error *set_real(const struct option *option, const char *value)
{
	char *end;

	*option->real = strtod(value, &end);
	return end != value && !*end && isfinite(*option->real)
	               ? NULL
	               : bad_value(option, "a number", value);
}

// Lists are allocated in the arena, so the static option tables need no freeing.
static struct pgokit_error *append(struct text_list *list, const char *text, struct arena *arena)
{
	if (list->len == list->capacity) {
		const char **items =
			(const char **)arena_array(arena, 2 * list->len + 8, sizeof(*items));
		if (!items)
			return error_no_memory();
		for (size_t i = 0; i < list->len; i++)
			items[i] = list->items[i];
		*list = (struct text_list){ items, list->len, 2 * list->len + 8 };
	}
	list->items[list->len++] = text;
	return NULL;
}

static struct pgokit_error *set_value(const struct option *option, const char *value,
                                      struct arena *arena)
{
	if (option->choice)
		return set_choice(option, value);
	if (option->number)
		return set_number(option, value);
	if (option->real)
		return set_real(option, value);
	if (option->list)
		return append(option->list, value, arena);
	*option->text = value;
	return NULL;
}

// A usage starts with the command, whose words are in lower case, as in "cov show [OPTION...]".
static int command_length(const char *usage)
{
	const size_t len = strspn(usage, "abcdefghijklmnopqrstuvwxyz ");

	return (int)str_trim_end((struct str){ usage, len }).len;
}

static struct pgokit_error *answer(const struct command_syntax *syntax, const char *word,
                                   struct str name, struct command_line *out)
{
	out->is_answered = true;
	if (str_equal(name, str_from("help")) || str_equal(name, str_from("h")) ||
	    str_equal(name, str_from("help-hidden")))
		return print_command_help(syntax);
	if (str_equal(name, str_from("version")))
		return print_version();
	return error_new(ERROR_USAGE, "unknown option '%s'; see 'pgokit %.*s --help'", word,
	                 command_length(syntax->usage), syntax->usage);
}

// The contents of an option's variable. Only the member for the option's kind is set.
struct setting {
	const char *text;
	uint64_t number;
	double real;
};

// Returns NULL for a list, which keeps all of its values.
static const void *variable_of(const struct option *option)
{
	const void *variables[] = { option->flag, (const void *)option->text, option->real,
		                    option->number, option->choice };

	for (size_t i = 0; i < ARRAY_LEN(variables); i++)
		if (variables[i])
			return variables[i];
	return NULL;
}

static struct setting setting_of(const struct option *option)
{
	return (struct setting){ .text = option->text && *option->text ? *option->text : "",
		                 .number = option->flag     ? *option->flag
		                           : option->choice ? (uint64_t)*option->choice
		                           : option->number ? *option->number
		                                            : 0,
		                 .real = option->real ? *option->real : 0 };
}

// Returns the option that last stored into the same variable, which may be `option` itself, or
// NULL.
static struct option *find_setter(const struct command_syntax *syntax, const struct option *option)
{
	for (const struct option_group *group = syntax->groups; group->options; group++)
		for (struct option *other = group->options; other->name; other++)
			if (other->holds_variable && variable_of(other) == variable_of(option))
				return other;
	return NULL;
}

// The last value wins, so that a script can override a default of its own. That must not be silent,
// because the user may have meant the values to add up.
static struct pgokit_error *store(const struct command_syntax *syntax, struct option *option,
                                  const char *value, struct arena *arena)
{
	struct option *earlier = find_setter(syntax, option);
	const struct setting before = setting_of(option);
	struct pgokit_error *err =
		is_flag(option) ? set_flag(option, value) : set_value(option, value, arena);
	const struct setting after = setting_of(option);

	if (err || option->list)
		return err;
	// A flag for a choice stores nothing if it is given as false.
	if (option->choice && is_flag(option) && !means_true(value)) {
		if (earlier == option)
			warning(&printed_warnings, "--%s=%s does not undo the earlier --%s",
			        option->name, value, option->name);
		return NULL;
	}
	if (earlier && (before.number != after.number || before.real != after.real ||
	                strcmp(before.text, after.text) != 0))
		warning(&printed_warnings, "--%s%s%s is overridden by the later --%s%s%s",
		        earlier->name, earlier->value ? "=" : "",
		        earlier->value ? earlier->value : "", option->name, value ? "=" : "",
		        value ? value : "");
	if (earlier)
		earlier->holds_variable = false;
	option->holds_variable = true;
	option->value = value;
	return NULL;
}

// Takes the option at `*next`, and its value.
static struct pgokit_error *parse_option(const struct command_syntax *syntax,
                                         const struct text_list *words, size_t *next,
                                         struct command_line *out)
{
	const char *word = words->items[(*next)++];
	struct str name, rest;
	const char *value = str_split(str_from(word + (word[1] == '-' ? 2 : 1)), '=', &name, &rest)
	                            ? rest.data
	                            : NULL;
	struct option *option = find_option(syntax, name);

	if (!option && name.len > 1 && name.data[1] >= '0' && name.data[1] <= '9') { // -j2
		option = find_option(syntax, (struct str){ name.data, 1 });
		option = option && option->number ? option : NULL;
		value = name.data + 1;
	}
	if (!option)
		return answer(syntax, word, name, out);
	if (!option->is_given)
		option->operands_before = out->operands.len;
	option->is_given = true;
	if (!value && !is_flag(option)) {
		if (*next == words->len)
			return error_new(ERROR_USAGE, "%s needs a value", word);
		value = words->items[(*next)++];
	}
	return store(syntax, option, value, &out->arena);
}

struct pgokit_error *options_parse(const struct command_syntax *syntax, int argc, char **argv,
                                   struct command_line *out)
{
	AUTO_FREE struct text_list words = { 0 };
	struct pgokit_error *err = NULL;
	bool has_options = true;

	for (int i = 0; i < argc; i++) {
		// If the operands are another program's command line, its @files are left for it to
		// expand.
		if (!syntax->stops_at_operand)
			err = response_file_expand(argv[i], &out->arena, &words);
		else if (!VECTOR_PUSH(&words, argv[i]))
			err = error_no_memory();
		if (err)
			return err;
	}
	for (size_t next = 0; next < words.len && !err && !out->is_answered;) {
		const char *word = words.items[next];
		if (has_options && strcmp(word, "--") == 0) {
			has_options = false;
			next++;
		} else if (has_options && word[0] == '-' && word[1]) {
			err = parse_option(syntax, &words, &next, out);
		} else {
			err = append(&out->operands, words.items[next++], &out->arena);
			has_options = has_options && !syntax->stops_at_operand;
		}
	}
	return err;
}

const struct option *option_named(const struct option *options, const char *name)
{
	while (options->name && strcmp(options->name, name) != 0)
		options++;
	return options;
}

bool option_is_given(const struct option *options, const char *name)
{
	return option_named(options, name)->is_given;
}

void option_warn_unused(const struct option *options, const char *name, const char *where)
{
	for (; options->name; options++)
		if (options->is_given && (!options->flag || *options->flag) &&
		    (!name || strcmp(options->name, name) == 0))
			warning(&printed_warnings, "--%s has no effect %s", options->name, where);
}

void options_warn_unused(const struct option *options, const char *where)
{
	option_warn_unused(options, NULL, where);
}

void command_line_free(struct command_line *line)
{
	arena_free(&line->arena);
}
