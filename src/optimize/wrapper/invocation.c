#include "optimize/wrapper/invocation.h"

#include "base/io/path.h"
#include "base/memory.h"
#include "optimize/store/text.h"
#include "optimize/tree/files.h"

#define TAKE_A_WORD                                                                                \
	"-A -B -D -F -L -MF -MJ -MQ -MT -T -U -Xassembler -Xclang -Xlinker -Xpreprocessor -arch "  \
	"-aux-info -dumpbase -dumpbase-ext -dumpdir -e -imacros -imultilib -include -include-pch " \
	"-iprefix -isysroot -ivfsoverlay -iwithprefix -iwithprefixbefore -l -mllvm -rpath "        \
	"-specs -target -u -z --config --param --serialize-diagnostics --sysroot"
#define C_EXTENSIONS "c i m"
#define CXX_EXTENSIONS "C CPP c++ cc cp cpp cppm cxx ii ixx mm"
#define HEADER_EXTENSIONS "H h h++ hh hp hpp hxx tcc"

static const char *const include_options[] = { "-I", "-idirafter", "-iquote", "-isystem" };

// Where configure scripts, CMake and Meson try the compiler out.
static const char *const probe_marks[] = { "conftest.", "/CMakeTmp", "/CMakeScratch", "/CompilerId",
	                                   "/meson-private" };

// The length of the include option that starts the word, or 0.
static size_t include_option_len(const char *word)
{
	for (size_t i = 0; i < ARRAY_LEN(include_options); i++)
		if (text_after(word, include_options[i]))
			return strlen(include_options[i]);
	return 0;
}

static bool has_probe_mark(const char *path)
{
	for (size_t i = 0; i < ARRAY_LEN(probe_marks); i++)
		if (strstr(path, probe_marks[i]))
			return true;
	return false;
}

// `language` is the value of the last -x.
static enum word_role operand_role(const char *path, const char *language, bool *is_cxx)
{
	const char *extension = path_extension(path);

	if (strcmp(language, "none") != 0) {
		*is_cxx |= strstr(language, "++") != NULL;
		if (text_ends_with(language, "-header"))
			return ROLE_HEADER;
		return text_is_among(language, "c c++ c++-module objective-c objective-c++")
		               ? ROLE_SOURCE
		               : ROLE_INPUT;
	}
	if (text_is_among(extension, CXX_EXTENSIONS)) {
		*is_cxx = true;
		return ROLE_SOURCE;
	}
	if (text_is_among(extension, HEADER_EXTENSIONS))
		return ROLE_HEADER;
	return text_is_among(extension, C_EXTENSIONS) ? ROLE_SOURCE : ROLE_INPUT;
}

static void assign_roles(struct invocation *out)
{
	const struct text_list *words = out->words;
	const char *language = "none";

	for (size_t i = 1; i < words->len; i++) {
		const char *word = words->items[i];
		bool has_next = i + 1 < words->len;
		if (word[0] != '-' || !word[1]) {
			out->roles[i] = operand_role(word, language, &out->is_cxx);
		} else if (has_next && text_is_among(word, TAKE_A_WORD)) {
			i++;
		} else if (text_after(word, "-x")) {
			language = !word[2] && has_next ? words->items[++i] : word + 2;
		} else if (text_after(word, "-o")) {
			out->output = !word[2] && has_next ? words->items[++i] : word + 2;
			out->roles[i] = ROLE_OUTPUT;
		} else if (include_option_len(word)) {
			i += has_next && !word[include_option_len(word)];
			out->roles[i] = ROLE_INCLUDE;
		} else {
			out->has_level |= text_after(word, "-O") != NULL;
			out->links &= !text_is_among(word, "-c -S --precompile");
			out->is_probe |= text_is_among(word, "-E -M -MM -### -fsyntax-only");
		}
	}
}

struct pgokit_error *invocation_parse(struct scratch *scratch, const struct text_list *words,
                                      const char *folder, struct invocation *out)
{
	bool has_code = false;

	*out = (struct invocation){
		.words = words,
		.roles = arena_zeroed(&scratch->arena, words->len, sizeof(*out->roles)),
		.links = true,
		.is_probe = has_probe_mark(folder),
	};
	if (!out->roles)
		return error_no_memory();
	assign_roles(out);
	for (size_t i = 1; i < words->len; i++) {
		const char *word = words->items[i];
		enum word_role role = out->roles[i];
		out->source_count += role == ROLE_SOURCE;
		out->compiles |= role == ROLE_SOURCE || role == ROLE_HEADER;
		has_code |= role == ROLE_SOURCE || role == ROLE_INPUT;
		if (role == ROLE_SOURCE || role == ROLE_INPUT)
			out->is_probe |= text_is_among(word, "- /dev/null /dev/stdin") ||
			                 has_probe_mark(word);
	}
	out->links &= has_code;
	out->is_probe |= !out->compiles && !out->links;
	return NULL;
}

void invocation_respell(struct scratch *scratch, const struct invocation *invocation,
                        const char *from, const char *to, struct text_list *out)
{
	for (size_t i = 0; i < invocation->words->len; i++) {
		const char *word = invocation->words->items[i], *path = strchr(word, '/');
		enum word_role role = invocation->roles[i];
		bool is_whole = path == word || (path && word[0] == '-');
		const char *rest = is_whole && role != ROLE_OTHER && role != ROLE_INPUT
		                           ? path_below(from, path)
		                           : NULL;
		if (rest)
			word = scratch_printf(scratch, "%.*s%s%s%s", (int)(path - word), word, to,
			                      *rest && !text_ends_with(to, "/") ? "/" : "", rest);
		SCRATCH_ADD(scratch, out, word);
	}
}

const char *rustc_codegen_value(const struct text_list *words, const char *name)
{
	const char *value = NULL;

	for (size_t i = 1; i < words->len; i++) {
		const char *option = text_after(words->items[i], "-C");
		if (option && !*option && i + 1 < words->len)
			option = words->items[++i];
		const char *rest = option ? text_after(option, name) : NULL;
		if (rest && (!*rest || *rest == '='))
			value = rest + (*rest == '=');
	}
	return value;
}

bool rustc_optimises_crate(const struct text_list *words)
{
	const char *level = rustc_codegen_value(words, "opt-level");

	return list_find_prefix(words, "--json=") && level && strcmp(level, "0") != 0 &&
	       !list_find_prefix(words, "build_script_") && !list_has(words, "proc-macro");
}
