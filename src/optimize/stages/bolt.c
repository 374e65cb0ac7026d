#include "optimize/stages/bolt.h"

#include <errno.h>
#include <stdio.h>

#include "base/io/path.h"
#include "optimize/build/programs.h"
#include "optimize/job/step.h"
#include "optimize/stages/training.h"
#include "optimize/tree/files.h"
#include "process/find.h"
#include "toolchain/compiler.h"

#define TITLE "Rewriting with BOLT"
#define FIX "BOLT needs programs that are not stripped"

enum {
	// Release 19 writes an empty profile for a position-independent program, and does not say
	// so.
	OLDEST_BOLT = 20
};

const char *bolt_find(struct job *job, struct bolt *out)
{
	AUTO_FREE char *rewriter = compiler_find_tool("llvm-bolt", OLDEST_BOLT);
	AUTO_FREE char *perf = find_program("perf");

	if (!rewriter)
		return "llvm-bolt is not installed";
	out->rewriter = scratch_text(job->scratch, str_from(rewriter));
	out->aggregator = scratch_printf(
		job->scratch, "%.*s%s", STR_ARGS(path_folder(rewriter)),
		scratch_replace(job->scratch, path_name(rewriter), "llvm-bolt", "perf2bolt"));
	if (!path_exists(out->aggregator))
		return "perf2bolt is not installed";
	return perf ? NULL : "perf2bolt needs perf, which is not installed";
}

static const char *rewritten_path(struct job *job, const char *program)
{
	return scratch_printf(job->scratch, "%s.bolt", program);
}

// `*is_rewritten` is false if the program has no samples.
static struct pgokit_error *rewrite(struct job *job, const struct bolt *bolt, const char *recording,
                                    const char *program, bool *is_rewritten)
{
	const char *counts = scratch_printf(job->scratch, "%s.fdata", program);
	const struct step_options options = { 0 };
	struct text_list aggregate = { 0 }, lay_out = { 0 };
	struct pgokit_error *err;
	struct stat status;

	// The check of the build ID fails for a program that ran but has no samples.
	SCRATCH_ADD(job->scratch, &aggregate, bolt->aggregator, program, "-p", recording, "-o",
	            counts, "-ignore-build-id");
	SCRATCH_ADD(job->scratch, &lay_out, bolt->rewriter, program, "-o",
	            rewritten_path(job, program), "-data", counts, "-reorder-blocks=ext-tsp",
	            "-reorder-functions=cdsort", "-split-functions", "-split-all-cold",
	            "-update-debug-sections");
	if ((err = step_require(job, &aggregate, &options, FIX)))
		return err;
	*is_rewritten = stat(counts, &status) == 0 && status.st_size;
	return *is_rewritten ? step_require(job, &lay_out, &options, FIX) : NULL;
}

struct pgokit_error *bolt_rewrite(struct job *job, const struct bolt *bolt,
                                  const struct build *build)
{
	const char *mark = job_path(job, build->place.folder, "rewritten");
	const char *recording = job_path(job, job->work, "perf.data");
	struct text_list programs = { 0 }, rewritten = { 0 };
	struct pgokit_error *err;

	if (stamp_read(job->scratch, mark).key)
		return step_reuse(job, "bolt-rewrite", TITLE, STEP_BUILD);
	if ((err = training_record(job, build, "bolt-", recording, &programs)) ||
	    (err = step_begin(job, "bolt-rewrite", TITLE, STEP_BUILD)))
		return err;
	FOR_EACH(program, &programs) {
		bool is_rewritten;
		if ((err = rewrite(job, bolt, recording, *program, &is_rewritten)))
			return err;
		if (is_rewritten)
			SCRATCH_ADD(job->scratch, &rewritten, *program);
	}
	if (!rewritten.len)
		return step_failure(job, "it found no samples", "train for a second or more");
	// No program is replaced before all are ready, so a failed attempt can be repeated.
	FOR_EACH(program, &rewritten)
		if (rename(rewritten_path(job, *program), *program) != 0)
			return error_system(errno, "%s", *program);
	step_end(job);
	if ((err = folder_remove(recording)) || (err = programs_record(job, build->place.folder)))
		return err;
	return stamp_write(job->scratch, mark, (struct stamp){ .key = 1 });
}
