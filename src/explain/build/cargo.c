#include "explain/build/cargo.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/path.h"
#include "explain/build/rustc_wrapper.h"
#include "process/find.h"

enum {
	SHOWN_MESSAGES = 3000 // in bytes, from the end of what a failed build printed
};

static struct pgokit_error *find_manifest(const char *project, struct arena *arena,
                                          const char **out)
{
	AUTO_FREE char *path = realpath(project, NULL);
	struct stat status;

	if (!path || stat(path, &status) != 0)
		return error_system(errno, "%s", project);
	*out = S_ISDIR(status.st_mode) ? path_join_in(arena, str_from(path), "Cargo.toml")
	                               : arena_text(arena, str_from(path));
	if (!*out)
		return error_no_memory();
	return access(*out, R_OK) == 0 ? NULL : error_system(errno, "%s", *out);
}

static struct pgokit_error *link_wrapper(const char *link)
{
	AUTO_FREE char *self = find_own_program();

	return self && symlink(self, link) == 0 ? NULL : error_system(errno, "%s", link);
}

static bool chooses_profile(const struct text_list *arguments)
{
	FOR_EACH(word, arguments)
		if (str_starts_with(str_from(*word), "--profile") || strcmp(*word, "-r") == 0 ||
		    strcmp(*word, "--release") == 0)
			return true;
	return false;
}

static struct pgokit_error *build_failure(const char *manifest, struct str messages)
{
	struct str cut;

	if (messages.len > SHOWN_MESSAGES)
		str_split(str_skip(messages, messages.len - SHOWN_MESSAGES), '\n', &cut, &messages);
	return error_new(ERROR_INVALID, "%s: it does not build:\n%.*s", manifest,
	                 STR_ARGS(messages));
}

// The wrapper takes the place of any cache such as sccache, which would keep no IR.
static struct pgokit_error *run_cargo(const char *manifest, const char *folder,
                                      const struct text_list *arguments,
                                      const struct workspace *workspace)
{
	AUTO(buffer_free) struct buffer wrapper = { 0 };
	AUTO(buffer_free) struct buffer outputs = { 0 };
	AUTO(buffer_free) struct buffer messages = { 0 };
	AUTO_FREE struct text_list command = { 0 };
	struct pgokit_error *err;
	int status;

	buffer_printf(&wrapper, "RUSTC_WRAPPER=%s/" RUSTC_WRAPPER_NAME "%c", workspace->folder,
	              '\0');
	// Newer releases can keep their intermediate files apart from the target folder.
	buffer_printf(&outputs, "CARGO_BUILD_BUILD_DIR=%s/target%c", workspace->folder, '\0');
	if (wrapper.failed || outputs.failed ||
	    !TEXT_LIST_APPEND(&command, "cargo", "build", "--quiet", "--manifest-path", manifest,
	                      "--target-dir", strchr(outputs.data, '=') + 1) ||
	    (!chooses_profile(arguments) && !TEXT_LIST_APPEND(&command, "--release")) ||
	    !text_list_append(&command, arguments->items, arguments->len))
		return error_no_memory();
	const struct process_options options = {
		.folder = folder,
		.environment = (const char *[]){ wrapper.data, outputs.data, NULL },
		.input = "/dev/null",
		.output.capture = &messages,
		.errors.capture = &messages,
		.console = workspace->console,
	};
	if ((err = link_wrapper(strchr(wrapper.data, '=') + 1)) ||
	    (err = process_run(&command, &options, &status)))
		return err;
	return status == 0 ? NULL : build_failure(manifest, buffer_contents(&messages));
}

// rustup chooses the toolchain by the folder, so rustc is asked in the project's.
static struct pgokit_error *ask_rustc(const char *rustc, const char *folder, const char *question,
                                      struct buffer *answer)
{
	const struct text_list command = { (const char *[]){ rustc, question }, 2, 0 };
	int status;
	struct pgokit_error *err = process_run(
		&command, &(struct process_options){ .folder = folder, .output.capture = answer },
		&status);

	buffer_char(answer, '\0');
	if (err || (err = buffer_error(answer)))
		return err;
	return status == 0 ? NULL : error_new(ERROR_SYSTEM, "%s %s failed", rustc, question);
}

// A small linker script has a name like the library's, so the largest match is taken.
static bool find_library(const char *sysroot, struct cargo_build *out)
{
	AUTO_FREE char *pattern = path_join(str_from(sysroot), "lib/libLLVM*rust*");
	off_t largest = 0;
	struct stat status;
	glob_t found;

	if (!pattern || glob(pattern, 0, NULL, &found) != 0)
		return pattern;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (stat(found.gl_pathv[i], &status) != 0 || status.st_size <= largest)
			continue;
		largest = status.st_size;
		out->library = arena_text(&out->crates.arena, str_from(found.gl_pathv[i]));
	}
	globfree(&found);
	return out->library || !largest;
}

static struct pgokit_error *find_llvm(const char *rustc, const char *folder,
                                      struct cargo_build *out)
{
	AUTO(buffer_free) struct buffer version = { 0 };
	AUTO(buffer_free) struct buffer sysroot = { 0 };
	struct pgokit_error *err;

	if ((err = ask_rustc(rustc, folder, "-vV", &version)) ||
	    (err = ask_rustc(rustc, folder, "--print=sysroot", &sysroot)))
		return err;
	if (!(out->release = compiler_llvm_of_rustc(version.data)))
		return error_new(ERROR_UNSUPPORTED, "%s does not use LLVM", rustc);
	sysroot.data[strcspn(sysroot.data, "\n")] = '\0';
	return find_library(sysroot.data, out) ? NULL : error_no_memory();
}

struct pgokit_error *cargo_build_make(const char *project, const struct text_list *arguments,
                                      const struct workspace *workspace, struct cargo_build *out)
{
	const char *manifest = NULL;
	struct pgokit_error *err = find_manifest(project, &out->crates.arena, &manifest);

	if (err)
		return err;
	// Cargo finds its configuration from the working folder, not from the manifest.
	const char *folder = arena_text(&out->crates.arena, path_folder(manifest));
	if (!folder)
		return error_no_memory();
	if ((err = run_cargo(manifest, folder, arguments, workspace)) ||
	    (err = crates_read(workspace->folder, &out->crates)))
		return err;
	return out->crates.len ? find_llvm(out->crates.items[0].rustc, folder, out)
	                       : error_new(ERROR_USAGE, "%s: Cargo compiled nothing", manifest);
}

struct pgokit_error *cargo_build_read(const char *notes_folder, struct cargo_build *out)
{
	struct pgokit_error *err = crates_read(notes_folder, &out->crates);

	return err || !out->crates.len ? err : find_llvm(out->crates.items[0].rustc, ".", out);
}

void cargo_build_free(struct cargo_build *build)
{
	crates_free(&build->crates);
}
