#include "launcher/early_options.h"

#include "base/memory.h"
#include "toolchain/clang_job.h"

#define NOTES_OPTION "-coverage-notes-file="
#define DATA_OPTION "-coverage-data-file="

bool job_read_gcov(const struct text_list *job, struct ir_gcov *out)
{
	*out = (struct ir_gcov){
		.writes_notes = job_find(job, NOTES_OPTION) != 0,
		.adds_counters = job_find(job, DATA_OPTION) != 0,
		.is_atomic = job_find(job, "-fprofile-update=atomic") != 0,
		.avoids_red_zone = job_find(job, "-disable-red-zone") != 0,
		.version = job_joined_value(job, "-coverage-version="),
		.included_files = job_joined_value(job, "-fprofile-filter-files="),
		.excluded_files = job_joined_value(job, "-fprofile-exclude-files="),
	};
	return job_uses_gcov(job) && job_level(job) != LEVEL_O0;
}

void job_drop_gcov(struct text_list *job)
{
	job_drop(job, NOTES_OPTION, 0);
	job_drop(job, DATA_OPTION, 0);
}

// The last of -RNAME, -RNAME=PATTERN, -Rno-NAME, -Reverything and -Rno-everything decides.
const char *job_remark_pattern(const struct text_list *job, enum remark_kind kind)
{
	const char *pattern = NULL;

	FOR_EACH(word, job) {
		if (!str_starts_with(str_from(*word), "-R"))
			continue;
		bool is_off = str_starts_with(str_from(*word), "-Rno-");
		struct str name, value;
		bool has_value = str_split(str_from(*word + strlen(is_off ? "-Rno-" : "-R")), '=',
		                           &name, &value);
		if (str_equal(name, str_from(remark_option_names[kind])) ||
		    str_equal(name, str_from("everything")))
			pattern = is_off ? NULL : has_value ? value.data : ".*";
	}
	return pattern;
}
