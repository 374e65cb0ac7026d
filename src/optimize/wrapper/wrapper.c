#include "optimize/wrapper/wrapper.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/io/path.h"
#include "base/io/response_file.h"
#include "optimize/store/text.h"
#include "optimize/tree/files.h"
#include "optimize/tree/neighbours.h"
#include "optimize/wrapper/inputs.h"
#include "optimize/wrapper/invocation.h"
#include "optimize/wrapper/kept_sources.h"
#include "optimize/wrapper/notes.h"
#include "optimize/wrapper/settings.h"
#include "process/find.h"
#include "process/process.h"
#include "toolchain/rustc_note.h"

struct call {
	struct scratch scratch;
	const char *links, *build_folder, *here;
	struct wrapper_settings settings;
	const char *launcher;      // "" for none
	struct text_list given;    // the real compiler, and the arguments that we were given
	struct text_list expanded; // the same without response files
	struct text_list environment;
	const struct console *console;
	int *status;
};

static void call_free(struct call *call)
{
	free(call->expanded.items);
	scratch_free(&call->scratch);
}

static const char *real_folder_of(struct scratch *scratch, const char *path)
{
	return scratch_real_path(scratch,
	                         scratch_printf(scratch, "%.*s.", STR_ARGS(path_folder(path))));
}

static bool is_links_folder(struct call *call, const char *folder)
{
	const char *real =
		strstr(folder, LINKS_FOLDER) ? scratch_real_path(&call->scratch, folder) : NULL;

	return real && strcmp(real, call->links) == 0;
}

// A compiler cache or a script looks the compiler up on PATH, and must not find us again.
static void hide_links(struct call *call)
{
	struct buffer path = { 0 };
	const char *given = getenv("PATH");

	for (struct str rest = str_from(given ? given : ""), folder; rest.len;) {
		str_split(rest, ':', &folder, &rest);
		if (!is_links_folder(call, scratch_text(&call->scratch, folder)))
			buffer_printf(&path, "%s%.*s", path.len ? ":" : "", STR_ARGS(folder));
	}
	if (given && setenv("PATH", scratch_take(&call->scratch, &path), true) != 0)
		call->scratch.failed = true;
}

// A launcher's compiler may be one of our links, whose work is then done here.
static const char *resolve_operand(struct call *call, const char *word)
{
	const char *name = path_name(word);
	struct shim shim;

	if ((name == word ||
	     is_links_folder(call, scratch_text(&call->scratch, path_folder(word)))) &&
	    shims_find(&call->settings.shims, name, &shim) && *shim.compiler) {
		call->launcher = *call->launcher ? call->launcher : shim.launcher;
		return shim.compiler;
	}
	AUTO_FREE char *path = find_program(word);
	return path ? scratch_text(&call->scratch, str_from(path)) : word;
}

static struct pgokit_error *find_command(struct call *call, const char *name, size_t len,
                                         const char *const *arguments)
{
	struct shim shim;

	if (!shims_find(&call->settings.shims, name, &shim))
		return error_new(ERROR_USAGE, "%s is no compiler of this build", name);
	call->launcher = shim.launcher;
	// A build may put one launcher before another, such as ccache before ours.
	for (struct shim next;
	     !*shim.compiler && len &&
	     shims_find(&call->settings.shims, path_name(*arguments), &next) && !*next.compiler;
	     arguments++, len--)
		call->launcher = *call->launcher ? call->launcher : next.launcher;
	if (*shim.compiler) {
		SCRATCH_ADD(&call->scratch, &call->given, shim.compiler);
	} else if (len && arguments[0][0] != '-') {
		SCRATCH_ADD(&call->scratch, &call->given, resolve_operand(call, *arguments));
		arguments++;
		len--;
	} else if (*call->launcher) {
		// This is a question for the launcher itself, such as `ccache --version`.
		SCRATCH_ADD(&call->scratch, &call->given, call->launcher);
		call->launcher = "";
		call->settings.is_active = false;
	} else {
		return error_new(ERROR_USAGE, "%s needs a compiler", name);
	}
	scratch_append(&call->scratch, &call->given, arguments, len);
	return scratch_error(&call->scratch);
}

static struct pgokit_error *run(struct call *call, const struct text_list *words)
{
	struct text_list command = { 0 };

	if (*call->launcher)
		SCRATCH_ADD(&call->scratch, &command, call->launcher);
	scratch_extend(&call->scratch, &command, words);
	scratch_extend(&call->scratch, &call->environment, &call->settings.restored);
	const struct process_options options = { .environment = call->environment.items,
		                                 .console = call->console };
	return call->scratch.failed ? error_no_memory()
	                            : process_run(&command, &options, call->status);
}

// A command that fails is left out, because a makefile may have expected that.
static struct pgokit_error *run_and_note(struct call *call, const struct text_list *words,
                                         uint64_t identity, struct note *note)
{
	struct pgokit_error *err = run(call, words);

	note->folder = call->here;
	return err || *call->status
	               ? err
	               : note_write(&call->scratch, call->build_folder, identity, note);
}

static bool is_served(const struct call *call)
{
	return list_has(&call->settings.served, call->given.items[0]);
}

// Cargo asks rustc how it names its outputs, and puts the user's flags into that question. A
// question about a chosen target has the flags that the program gets.
static struct pgokit_error *answer_cargo(struct call *call)
{
	struct note note = { .kind = NOTE_RUSTFLAGS };
	const struct text_list *words = &call->given;
	bool is_among_flags = false;

	if (!list_has(words, "--print=file-names"))
		return run(call, words);
	SCRATCH_ADD(&call->scratch, &note.words, words->items[0]);
	FOR_EACH(word, words) {
		if (text_is_among(*word, "--target --crate-type"))
			break;
		if (is_among_flags)
			SCRATCH_ADD(&call->scratch, &note.words, *word);
		is_among_flags |= strcmp(*word, "--print=file-names") == 0;
	}
	return run_and_note(call, words, list_has(words, "--target"), &note);
}

static struct pgokit_error *wrap_rustc(struct call *call)
{
	const struct build_flags *flags = &call->settings.flags;
	struct note note = { .kind = NOTE_CRATE };
	struct text_list words = { 0 };

	if (!rustc_optimises_crate(&call->expanded))
		return answer_cargo(call);
	scratch_extend(&call->scratch, &words, &call->given);
	scratch_extend(&call->scratch, &note.words, &call->expanded);
	if (is_served(call)) {
		scratch_extend(&call->scratch, &words, &flags->compile);
		scratch_extend(&call->scratch, &words, &flags->diagnostics);
		scratch_extend(&call->scratch, &call->environment, &flags->environment);
	}
	if (is_served(call) && list_has(&flags->diagnostics, RUSTC_KEEP_IR)) {
		const char *folder =
			scratch_printf(&call->scratch, "%s/" NOTES_FOLDER "/", call->build_folder);
		struct pgokit_error *err = rustc_note_write(str_from(folder), &words);
		if (err)
			return err;
		call->launcher = ""; // A cache would keep no IR.
	}
	return run_and_note(call, &words, hash_add_list(0, &call->expanded), &note);
}

// Through "../lib" or an absolute path, a makefile can reach the user's own files from the copy.
static struct pgokit_error *refuse_writing_originals(struct call *call, const char *output)
{
	const struct wrapper_settings *settings = &call->settings;
	const char *folder = real_folder_of(&call->scratch, output);
	const char *temporary = path_of_temporary_files();

	if (!folder || path_below(settings->work, folder) || path_below("/dev", folder) ||
	    (path_below(temporary, folder) && !path_below(temporary, settings->source)) ||
	    !tree_holds_original(settings->source, settings->mirror, folder))
		return NULL;
	return error_new(ERROR_USAGE, WRITES_ORIGINALS " %s", folder);
}

// Appends the user's flags unless the build has passed them on by itself.
static void add_missing(struct call *call, const struct text_list *flags, struct text_list *out)
{
	FOR_EACH(flag, flags)
		if (!list_has(&call->expanded, *flag)) {
			scratch_extend(&call->scratch, out, flags);
			return;
		}
}

// The build's own options override the words in `before`, and those in `after` override them.
static void choose_flags(struct call *call, const struct invocation *invocation, struct note *note,
                         struct text_list *before, struct text_list *after)
{
	const struct wrapper_settings *settings = &call->settings;
	struct scratch *scratch = &call->scratch;

	if (invocation->compiles) {
		add_missing(call, invocation->is_cxx ? &settings->user_cxx : &settings->user_c,
		            before);
		note->was_given_level = !invocation->has_level && !list_find_prefix(before, "-O");
		if (note->was_given_level)
			SCRATCH_ADD(scratch, before, RELEASE_LEVEL);
		scratch_extend(scratch, before, &settings->prefix_maps);
	}
	if (invocation->links)
		add_missing(call, &settings->user_link, before);
	if (!is_served(call))
		return;
	// Line tables must not take the place of the full debug information that a build asks for.
	if (invocation->compiles)
		FOR_EACH(flag, &settings->flags.compile)
			SCRATCH_ADD(scratch, text_after(*flag, "-g") ? before : after, *flag);
	if (invocation->links)
		FOR_EACH(flag, &settings->flags.link)
			scratch_add_new(scratch, after, *flag);
	scratch_extend(scratch, after, &settings->flags.diagnostics);
}

static struct text_list surround(struct scratch *scratch, const struct text_list *words,
                                 const struct text_list *before, const struct text_list *after)
{
	struct text_list result = { 0 };
	size_t end = 1;

	while (end < words->len && strcmp(words->items[end], "--") != 0)
		end++;
	scratch_append(scratch, &result, words->items, 1);
	scratch_extend(scratch, &result, before);
	scratch_append(scratch, &result, words->items + 1, end - 1);
	scratch_extend(scratch, &result, after);
	scratch_append(scratch, &result, words->items + end, words->len - end);
	return result;
}

static uint64_t identify(const struct call *call, const struct invocation *invocation)
{
	uint64_t hash = hash_add_text(hash_add_text(0, call->here), invocation->output);

	for (size_t i = 0; i < invocation->words->len; i++)
		if (invocation->roles[i] == ROLE_SOURCE)
			hash = hash_add_text(hash, invocation->words->items[i]);
	return hash;
}

static struct pgokit_error *run_and_note_inputs(struct call *call, const struct text_list *words,
                                                uint64_t identity, struct note *note)
{
	struct scratch *scratch = &call->scratch;
	const char *spare_file = scratch_printf(scratch, "%s/" NOTES_FOLDER "/%016" PRIx64 ".d",
	                                        call->build_folder, identity);
	struct text_list options = { 0 };
	struct invocation invocation;
	struct pgokit_error *err = invocation_parse(scratch, &note->words, call->here, &invocation);

	if (err)
		return err;
	const char *header_list = inputs_prepare(scratch, &invocation, spare_file, &options);
	const struct text_list command =
		surround(scratch, words, &(struct text_list){ 0 }, &options);
	if (!(err = run_and_note(call, &command, identity, note)) && !*call->status)
		err = inputs_save(scratch, &invocation, header_list, call->settings.work,
		                  call->build_folder, identity);
	unlink(spare_file);
	return err;
}

static struct pgokit_error *wrap_compiler(struct call *call)
{
	struct scratch *scratch = &call->scratch;
	struct text_list words = { 0 }, before = { 0 }, after = { 0 };
	struct invocation invocation;
	struct pgokit_error *err =
		invocation_parse(scratch, &call->expanded, call->here, &invocation);

	if (err || invocation.is_probe)
		return err ? err : run(call, &call->given);
	if ((err = refuse_writing_originals(call, invocation.output ? invocation.output : "")))
		return err;
	// Compilers name static functions after the path of their source, so every build of a
	// project has to spell that path alike.
	bool is_respelled = *call->settings.alias && invocation.compiles;
	if (is_respelled)
		invocation_respell(scratch, &invocation, call->build_folder, call->settings.alias,
		                   &words);
	else
		scratch_extend(scratch, &words, &call->expanded);
	struct note note = { .kind = invocation.source_count ? NOTE_COMPILE : NOTE_LINK };
	choose_flags(call, &invocation, &note, &before, &after);
	if (scratch->failed)
		return error_no_memory();
	note.words = surround(scratch, &words, &before, &after);
	// Nothing after -w can turn the warnings on again that the check reads.
	FOR_EACH(word, &note.words)
		if (strcmp(*word, "-w") == 0 && is_served(call) &&
		    list_has(&call->settings.flags.diagnostics, MISSING_PROFILE_WARNING))
			*word = MISSING_PROFILE_WARNING;
	// A link command may be in a response file because it is too long for anything else.
	words = is_respelled ? note.words : surround(scratch, &call->given, &before, &after);
	if (scratch->failed)
		return error_no_memory();
	uint64_t identity = identify(call, &invocation);
	sources_keep(scratch, &invocation, call->build_folder, call->here);
	return call->settings.notes_inputs ? run_and_note_inputs(call, &words, identity, &note)
	                                   : run_and_note(call, &words, identity, &note);
}

struct pgokit_error *wrapper_run(const char *link, int argc, char **argv,
                                 const struct console *console, int *status)
{
	AUTO(call_free) struct call call = { .console = console, .status = status };
	struct scratch *scratch = &call.scratch;
	struct pgokit_error *err;

	if (!(call.links = real_folder_of(scratch, link)) ||
	    !(call.build_folder = real_folder_of(scratch, call.links)) ||
	    !(call.here = scratch_real_path(scratch, ".")))
		return error_system(errno, "cannot tell which build %s belongs to", link);
	hide_links(&call);
	if ((err = wrapper_settings_read(scratch, call.build_folder, &call.settings)) ||
	    (err = find_command(&call, path_name(link), (size_t)argc - 1,
	                        (const char *const *)argv + 1)))
		return err;
	if (!call.settings.is_active)
		return run(&call, &call.given);
	FOR_EACH(word, &call.given)
		if ((err = response_file_expand(*word, &scratch->arena, &call.expanded)))
			return err;
	return strcmp(path_name(link), RUSTC_LINK) == 0 ? wrap_rustc(&call) : wrap_compiler(&call);
}
