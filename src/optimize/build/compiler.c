#include "optimize/build/compiler.h"

#include "base/io/path.h"
#include "optimize/job/step.h"
#include "optimize/wrapper/invocation.h"
#include "toolchain/compiler.h"

enum {
	OLDEST_GCC = 11, // the first with -fprofile-prefix-path
};

// One path by which the build runs a compiler.
struct sighting {
	const char *path;
	enum family family;
	unsigned release;
	const char *title;
	size_t files;
};

typedef VECTOR(struct sighting) sighting_list;

static void recognise_rustc(struct job *job, const char *folder, struct sighting *out)
{
	const char *answer = JOB_ASK(job, folder, out->path, "-vV");
	unsigned release = answer ? compiler_llvm_of_rustc(answer) : 0;

	if (!release || !text_after(answer, "rustc "))
		return;
	out->family = FAMILY_RUSTC;
	out->release = release;
	out->title = scratch_printf(
		job->scratch, "%.*s",
		(int)(strlen("rustc ") + strcspn(answer + strlen("rustc "), " \n")), answer);
}

static void recognise_c_compiler(struct job *job, struct sighting *out)
{
	const char *answer = JOB_ASK(job, NULL, out->path, "--version");

	if (answer && (out->release = compiler_release_in(str_from(answer)))) {
		out->family = FAMILY_CLANG;
		out->title = scratch_printf(job->scratch, "clang %u", out->release);
	} else if (answer && strstr(answer, "Free Software Foundation") &&
	           (answer = JOB_ASK(job, NULL, out->path, "-dumpversion"))) {
		out->family = FAMILY_GCC;
		out->release = (unsigned)strtoul(answer, NULL, 10);
		out->title = scratch_printf(job->scratch, "gcc %u", out->release);
	}
}

static bool add_sighting(struct builder *builder, const struct note *note, sighting_list *list)
{
	struct job *job = builder->job;
	const char *path = note->words.items[0];
	struct sighting added = { path, FAMILY_OTHER, 0, path_name(path), note->kind != NOTE_LINK };

	FOR_EACH(known, list)
		if (strcmp(known->path, path) == 0) {
			known->files += added.files;
			return true;
		}
	// rustup chooses the toolchain by the folder.
	if (note->kind == NOTE_CRATE)
		recognise_rustc(job, job_path(job, job->source, builder->project.below), &added);
	else
		recognise_c_compiler(job, &added);
	return VECTOR_PUSH(list, added);
}

static size_t count_files(const sighting_list *list, const char *title)
{
	size_t files = 0;

	FOR_EACH(sighting, list)
		files += strcmp(sighting->title, title) == 0 ? sighting->files : 0;
	return files;
}

static void choose(struct job *job, const sighting_list *list, struct compiler *out)
{
	const struct sighting *best = list->items;
	struct text_list others = { 0 };

	FOR_EACH(sighting, list) {
		size_t files = count_files(list, sighting->title);
		size_t best_files = count_files(list, best->title);
		if (files > best_files || (files == best_files && sighting->files > best->files))
			best = sighting;
	}
	*out = (struct compiler){ best->family, best->release, .title = best->title };
	SCRATCH_ADD(job->scratch, &out->paths, best->path);
	FOR_EACH(sighting, list) {
		if (strcmp(sighting->title, best->title) == 0)
			scratch_add_new(job->scratch, &out->paths, sighting->path);
		else if (sighting->files)
			scratch_add_new(job->scratch, &others, sighting->title);
	}
	FOR_EACH(title, &others)
		warning(&job->warnings,
		        "%s compiles %zu of the files, which get no profile; it is made for %s",
		        *title, count_files(list, *title), best->title);
}

static void observe(const struct note *note, struct compiler *compiler)
{
	const struct text_list *words = &note->words;
	const char *lto = rustc_codegen_value(words, "lto");

	if (compiler->family == FAMILY_RUSTC) {
		compiler->has_lto |= lto && !text_is_among(lto, "off no n false");
		return;
	}
	compiler->has_lto |= list_has(words, "-flto") || list_find_prefix(words, "-flto=");
	compiler->chooses_linker |=
		list_find_prefix(words, "-fuse-ld=") || list_find_prefix(words, "--ld-path=");
	compiler->has_fatal_warnings |= list_has(words, "-Werror");
	compiler->was_given_level |= note->was_given_level;
}

// The question about a chosen target has the higher number, and so comes last.
static void take_rustflags(struct job *job, const struct notes *notes, struct compiler *compiler)
{
	FOR_EACH(note, notes) {
		if (note->kind != NOTE_RUSTFLAGS)
			continue;
		compiler->rustflags = (struct text_list){ 0 };
		scratch_append(job->scratch, &compiler->rustflags, note->words.items + 1,
		               note->words.len - 1);
	}
}

static bool has_earlier_products(const struct builder *builder)
{
	FOR_EACH(entry, &builder->job->sources.entries)
		if (entry->kind == TREE_OBJECT || entry->kind == TREE_COMPILED)
			return true;
	return false;
}

static struct pgokit_error *report_no_compiler(struct builder *builder)
{
	const char *fix = "name the compiler in CC or CXX, or let the build find it on PATH; a "
			  "compiler that a build runs by its full path cannot be given flags";

	if (builder->project.system == SYSTEM_CARGO)
		fix = "choose a Cargo profile whose opt-level is not 0";
	else if (has_earlier_products(builder))
		fix = scratch_printf(
			builder->job->scratch,
			"clean the source tree if an earlier build left its programs there; or %s",
			fix);
	return step_failure(builder->job, "it was not seen to compile anything with optimisation",
	                    fix);
}

struct pgokit_error *compiler_identify(struct builder *builder, struct compiler *out)
{
	AUTO_FREE sighting_list sightings = { 0 };
	struct job *job = builder->job;
	const struct notes *notes = &builder->baseline.notes;

	FOR_EACH(note, notes)
		if (note->kind != NOTE_RUSTFLAGS && !add_sighting(builder, note, &sightings))
			return error_no_memory();
	if (!sightings.len || !notes_count_compiled(builder->baseline.place.folder))
		return report_no_compiler(builder);
	choose(job, &sightings, out);
	if (out->family == FAMILY_OTHER || (out->family == FAMILY_GCC && out->release < OLDEST_GCC))
		return error_new(
			ERROR_UNSUPPORTED,
			"the project is built with %s, but optimize needs clang, rustc, or gcc "
			"%d or later; choose one with CC and CXX",
			out->title, OLDEST_GCC);
	FOR_EACH(note, notes)
		if (note->kind != NOTE_RUSTFLAGS && list_has(&out->paths, note->words.items[0]))
			observe(note, out);
	take_rustflags(job, notes, out);
	return scratch_error(job->scratch);
}
