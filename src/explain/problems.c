#include "explain/problems.h"

#include <inttypes.h>

#include "explain/build/named_profiles.h"
#include "explain/refusals.h"

// docs/explain.md states the rule for too little training. Each row says how many counts or samples
// are needed if fewer than one in `ratio` of the functions ran.
static const struct {
	size_t ratio;
	uint64_t counts, counts_for_each_function, samples, samples_for_each_function;
} least_training[] = {
	{ 0, 100, 0, 100, 0 },
	{ 2, 10000, 100, 1000, 1 },
	{ 10, 100000, 100, 20000, 1 },
};

const struct problem_names problem_names[PROBLEM_KIND_COUNT] = {
	[PROBLEM_NOT_USED] = { "profile-not-used", "the build does not use the profile" },
	[PROBLEM_OTHER_PROFILE] = { "other-profile", "the build uses another profile" },
	[PROBLEM_REFUSED] = { "profile-refused", "the compiler cannot use the profile" },
	[PROBLEM_NOTHING_APPLIES] = { "nothing-applies", "nothing in the profile applies" },
	[PROBLEM_LITTLE_TRAINING] = { "too-little-training", "too little training" },
};

struct unit_state {
	bool names_profile; // the one that was judged
	bool has_counts;    // some of its functions ran, and no other unit makes up for it
};

struct checker {
	struct findings *findings;
	struct unit_state *units;
	bool is_used; // some unit optimises with the profile
	struct table problems_by_text, listed_files, all_files;
};

static void checker_free(struct checker *checker)
{
	free(checker->units);
	table_free(&checker->problems_by_text);
	table_free(&checker->listed_files);
	table_free(&checker->all_files);
}

static bool uses_profile(const struct checker *checker, size_t unit)
{
	return checker->units[unit].names_profile &&
	       checker->findings->code->units.items[unit].use.state == USE_ACTIVE;
}

static bool compare_profiles(struct checker *checker, const struct text_list *paths)
{
	AUTO(table_free) struct table first_users = { 0 };
	const struct code *code = checker->findings->code;

	for (size_t i = 0; i < code->units.len; i++) {
		const struct code_unit *unit = &code->units.items[i];
		uint64_t key = str_hash(unit->use.profiles), file = str_hash(unit->path);
		size_t first;
		if (table_get_index(&first_users, key, &first))
			checker->units[i].names_profile = checker->units[first].names_profile;
		else if (table_add_index(&first_users, key, i))
			checker->units[i].names_profile = names_same_profiles(&unit->use, paths);
		else
			return false;
		checker->is_used |= uses_profile(checker, i);
		if (unit->use.state != USE_UNKNOWN && !table_include(&checker->all_files, file))
			return false;
	}
	return true;
}

// Returns more for a function that the subject is more likely to come from.
static size_t measure_fit(const struct subject *subject, const struct code_function *function)
{
	size_t fit = 0;

	if (subject->record_count)
		return subject_record_for(subject, function) != NULL;
	if (subject->checksum)
		return subject->checksum == function->hash;
	FOR_EACH(site, &subject->sampled)
		fit += code_sites_fit(code_sites_at(&function->sites, site->at), site->callee);
	return fit;
}

// Unrelated files may define main() or a static function under one name. A file that lacks the
// profile is excused only if the counts fit a file that has it better. Any program may share an
// inline function, so it is enough that some copy of that gets the profile.
static void find_counts(struct checker *checker)
{
	const struct findings *findings = checker->findings;

	FOR_EACH(subject, &findings->subjects) {
		bool is_served = false;
		size_t served_fit = 0;
		if (!subject->total || !subject_is_paired(subject))
			continue;
		for (const struct code_function *function = subject->function; function;
		     function = code_next_namesake(findings->code, function)) {
			if (!uses_profile(checker, function->unit))
				continue;
			is_served = true;
			served_fit = max_u64(served_fit, measure_fit(subject, function));
		}
		for (const struct code_function *function = subject->function; function;
		     function = code_next_namesake(findings->code, function)) {
			bool may_be_other = function->is_local || code_is_main(function);
			if (!is_served ||
			    (!function->is_shared &&
			     (!may_be_other || measure_fit(subject, function) >= served_fit)))
				checker->units[function->unit].has_counts = true;
		}
	}
}

static const char *using_option(const struct findings *findings, enum compiler compiler)
{
	if (compiler == COMPILER_PGOKIT_CC)
		return "a profile for 'pgokit cc'";
	if (compiler == COMPILER_RUSTC)
		return findings->profile.samples ? "-Zprofile-sample-use" : "-Cprofile-use";
	return findings->profile.samples ? "-fprofile-sample-use" : "-fprofile-use";
}

static const char *advise_using(const struct findings *findings, enum compiler compiler)
{
	if (compiler == COMPILER_PGOKIT_CC)
		return "name the profile with -p";
	if (compiler == COMPILER_RUSTC)
		return findings->profile.samples
		               ? "in RUSTFLAGS, give the profile's absolute path "
		                 "to " RUSTC_SAMPLE_USE
		               : "in RUSTFLAGS, give the profile's absolute path to -Cprofile-use";
	return findings->profile.samples
	               ? "add -fprofile-sample-use=PROFILE to the options of every file"
	               : "add -fprofile-use=PROFILE to the options of every file";
}

// The describe_ functions append what follows "is" or "are", and return the fix.

static const char *describe_disuse(const struct findings *findings, const struct profile_use *use,
                                   struct buffer *out)
{
	const char *option = using_option(findings, use->compiler);
	bool is_rust = use->compiler == COMPILER_RUSTC;

	switch (use->state) {
	case USE_CANCELLED:
		buffer_printf(out, "compiled with %.*s, which cancels the profile",
		              STR_ARGS(use->canceller));
		return "remove that option, or name the profile after it";
	case USE_INSTRUMENTED:
		buffer_text(out, "instrumented for training");
		return "check the optimised build instead of the instrumented one";
	case USE_TWICE:
		buffer_text(out,
		            "compiled through 'pgokit cc' with a profile for clang as well, which "
		            "fails");
		return "leave out the option that gives clang the profile";
	case USE_UNOPTIMISED:
		buffer_printf(out, "compiled at %s, where a profile has no effect",
		              is_rust ? "opt-level 0" : "-O0");
		return is_rust ? "build with Cargo's release profile"
		               : "compile with -O2 or another level, as a release build does";
	default:
		buffer_printf(out, "compiled without %s", option);
		return advise_using(findings, use->compiler);
	}
}

static const char *describe_other_profile(const struct profile_use *use, struct buffer *out)
{
	buffer_text(out, "compiled with ");
	describe_named_profiles(use, out);
	return "give the build the profile that was checked, or leave out -p to check the build's "
	       "own";
}

// Returns NULL if there is nothing wrong with the unit.
static const char *describe_unit(const struct checker *checker, size_t index,
                                 enum problem_kind *kind, struct buffer *out)
{
	const struct findings *findings = checker->findings;
	const struct code_unit *unit = &findings->code->units.items[index];

	// A project may have other programs, which need no profile or have their own.
	if (unit->use.state == USE_UNKNOWN || (!uses_profile(checker, index) && checker->is_used &&
	                                       !checker->units[index].has_counts))
		return NULL;
	*kind = PROBLEM_NOT_USED;
	if (unit->use.state != USE_ACTIVE)
		return describe_disuse(findings, &unit->use, out);
	*kind = PROBLEM_OTHER_PROFILE;
	if (!checker->units[index].names_profile)
		return describe_other_profile(&unit->use, out);
	*kind = PROBLEM_REFUSED;
	if (findings_unit_refusal(findings, unit))
		return describe_refusal(findings, unit, out);
	if (unit->use.compiler == COMPILER_PGOKIT_CC ||
	    (!unit->use.names_folder &&
	     (findings->profile.samples || findings->profile.indexed_version)))
		return NULL;
	buffer_text(out, unit->use.names_folder
	                         ? "compiled with a folder where a file is needed"
	                         : "compiled with a profile that is not an indexed file");
	return "give the compiler the output of 'pgokit merge'";
}

// Units that are described in the same words share a problem.
static bool check_unit(struct checker *checker, size_t unit)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct findings *findings = checker->findings;
	struct str path = findings->code->units.items[unit].path;
	struct problem problem = { 0 };
	size_t index = findings->problems.len;

	if (!(problem.fix = describe_unit(checker, unit, &problem.kind, &text)))
		return true;
	uint64_t key = str_hash(buffer_contents(&text)), file_key = mix_u64(key) ^ str_hash(path);
	if (!table_get_index(&checker->problems_by_text, key, &index) &&
	    (!findings_keep(findings, &text, &problem.detail) ||
	     !VECTOR_PUSH(&findings->problems, problem) ||
	     !table_add_index(&checker->problems_by_text, key, index)))
		return false;
	return table_has(&checker->listed_files, file_key) ||
	       (table_add(&checker->listed_files, file_key, checker) &&
	        VECTOR_PUSH(&findings->problems.items[index].files, path));
}

static bool name_files(struct checker *checker, struct problem *problem)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct str first = problem->files.items[0];

	if (problem->files.len == 1)
		buffer_printf(&text, "%.*s is ", STR_ARGS(first));
	else
		buffer_printf(&text, "%zu of %zu files, such as %.*s, are ", problem->files.len,
		              checker->all_files.len, STR_ARGS(first));
	buffer_str(&text, problem->detail);
	return findings_keep(checker->findings, &text, &problem->detail);
}

// A short run may enter most of a small program, and a long one may stay in a small part of a large
// program. A run that is both short and narrow has not done the program's work.
static bool has_little_training(const struct findings *findings)
{
	for (size_t i = 0; i < ARRAY_LEN(least_training); i++) {
		__auto_type least = least_training[i];
		uint64_t needed = findings->profile.samples
		                          ? max_u64(least.samples, least.samples_for_each_function *
		                                                           findings->functions)
		                          : max_u64(least.counts, least.counts_for_each_function *
		                                                          findings->functions);
		if (findings->total < needed &&
		    (!least.ratio || least.ratio * findings->functions_run < findings->functions))
			return true;
	}
	return false;
}

static bool add_profile_problem(struct findings *findings, enum problem_kind kind,
                                const struct buffer *detail, const char *fix)
{
	struct problem problem = { .kind = kind, .fix = fix };

	return findings_keep(findings, detail, &problem.detail) &&
	       VECTOR_PUSH(&findings->problems, problem);
}

static bool check_profile(struct findings *findings)
{
	AUTO(buffer_free) struct buffer detail = { 0 };
	bool is_refused = false;

	FOR_EACH(problem, &findings->problems)
		is_refused |= problem->kind == PROBLEM_REFUSED;
	if (findings->is_other_program || (findings->total && !findings->applied && !is_refused)) {
		buffer_text(&detail, findings->is_other_program ? "it comes from another program"
		                                                : "all of it is lost");
		if (!add_profile_problem(findings, PROBLEM_NOTHING_APPLIES, &detail,
		                         "see the losses"))
			return false;
	}
	if (findings->is_other_program || !has_little_training(findings))
		return true;
	detail.len = 0;
	buffer_printf(
		&detail, "%zu of the program's %zu functions ran, with %" PRIu64 " %s%s in all",
		findings->functions_run, findings->functions, findings->total,
		findings->profile.samples ? "sample" : "count", findings->total == 1 ? "" : "s");
	return add_profile_problem(findings, PROBLEM_LITTLE_TRAINING, &detail,
	                           "train the program on work like that of its users");
}

struct pgokit_error *findings_list_problems(struct findings *findings,
                                            const struct text_list *paths)
{
	size_t unit_count = findings->code->units.len;
	AUTO(checker_free) struct checker checker = {
		.findings = findings, .units = mem_array(unit_count, sizeof(struct unit_state))
	};

	if (!checker.units || !compare_profiles(&checker, paths))
		return error_no_memory();
	find_counts(&checker);
	for (size_t unit = 0; unit < unit_count; unit++)
		if (!check_unit(&checker, unit))
			return error_no_memory();
	FOR_EACH(problem, &findings->problems)
		if (!name_files(&checker, problem))
			return error_no_memory();
	return !paths->len || check_profile(findings) ? NULL : error_no_memory();
}
