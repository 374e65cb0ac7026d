// The state of one run of `optimize`, and the folder in which it works.
#pragma once

#include "base/clock.h"
#include "optimize/job/request.h"
#include "optimize/store/scratch.h"
#include "optimize/store/text.h"
#include "optimize/tree/files.h"
#include "optimize/tree/listing.h"

// These lie in the output folder.
#define RESULT_FOLDER "optimized"
#define RESULT_MARK ".pgokit-build" // in that folder
#define BASELINE_LINK "baseline"
#define PAGE_FILE "report.html"
#define JSON_FILE "report.json"
#define WORK_FOLDER "work"
#define LOGS_FOLDER "logs"

// All zeros is a closed one, and an open one must not be moved.
struct job {
	const struct optimize_request *request;
	struct scratch *scratch; // points to `memory`
	struct scratch memory;
	// These paths are absolute, and have no links. `home` is the user's working folder.
	const char *home, *source, *out, *work;
	const char *self, *pgokit; // our program, and the main one
	int lock;
	bool is_locked;
	double started;

	struct tree_listing sources;
	struct text_list linked_mirrors; // those that hold links to the source's neighbours

	VECTOR(struct step) steps; // The last one is under way.
	double step_started;
	const char *last_command; // for messages

	struct warnings warnings; // passes them on, and keeps them in `warned`
	struct text_list warned;
	struct text_list notes, unchecked; // sentences for the summary
};

// Finds the source folder, and writes nothing yet.
struct pgokit_error *job_start(struct job *job, const struct optimize_request *request);

// Creates and locks the output folder, and lists the source tree.
struct pgokit_error *job_open(struct job *job);

void job_close(struct job *job);

const char *job_path(struct job *job, const char *folder, const char *name);

// The path for a message: relative to the user's folder, if it lies in that.
const char *job_shown(const struct job *job, const char *path);

// Adds a sentence to the summary.
#define JOB_NOTE(job, ...)                                                                         \
	scratch_add_new((job)->scratch, &(job)->notes, scratch_printf((job)->scratch, __VA_ARGS__))

// The command, with each PROGRAMS_MARK replaced.
struct text_list job_command(struct job *job, const struct text_list *command,
                             const char *programs);
