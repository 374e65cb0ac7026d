#include "cli/cov/session.h"

#include "cli/common/heap.h"
#include "cli/common/messages.h"
#include "coverage/choose/wildcards.h"
#include "coverage/views/source.h"
#include "coverage/views/summary.h"
#include "coverage/views/thresholds.h"
#include "coverage/write/demangler.h"

// The first operand is a program, unless it follows --sources, and the others are sources. But
// where a shell has expanded `--instr-profile *.profraw`, all profiles but one are operands too.
static bool sort_operands(const struct text_list *operands, struct load_options *loading,
                          struct text_list *sources)
{
	const struct option *marker = option_named(cov_file_options, "sources");

	if (!text_list_append(sources, cov_given.sources.items, cov_given.sources.len))
		return false;
	FOR_EACH(operand, operands) {
		const bool is_profile =
			cov_given.profiles.len && (text_ends_with(*operand, ".profraw") ||
		                                   text_ends_with(*operand, ".profdata"));
		const bool is_source = loading->programs.len ||
		                       (marker->is_given && (size_t)(operand - operands->items) >=
		                                                    marker->operands_before);
		if (!VECTOR_PUSH(is_profile  ? &loading->profiles
		                 : is_source ? sources
		                             : &loading->programs,
		                 *operand))
			return false;
	}
	return text_list_append(&loading->programs, cov_given.objects.items, cov_given.objects.len);
}

static struct pgokit_error *add_rules(const char *option, const struct text_list *texts,
                                      bool may_strip, struct arena *arena, struct path_rules *out)
{
	struct pgokit_error *err = NULL;

	for (size_t i = 0; !err && i < texts->len; i++)
		err = path_rules_add(out, texts->items[i], may_strip, arena);
	return error_prefix(err, "%s: ", option);
}

static struct pgokit_error *describe_inputs(struct cov_session *session)
{
	struct load_options *loading = &session->loading;
	struct pgokit_error *err;

	if (!loading->profiles.len == !cov_given.has_empty_profile)
		return error_new(ERROR_USAGE, "give either --instr-profile or --empty-profile");
	if (!loading->programs.len && !cov_given.debug_folders.len && !cov_given.uses_debuginfod)
		return error_new(ERROR_USAGE, "no program given; name one first, or with --object");
	loading->paths.is_ignored = file_choice_ignores;
	loading->paths.context = &session->files;
	loading->architectures = cov_given.architectures;
	loading->search =
		(struct binary_search){ cov_given.debug_folders.items, cov_given.debug_folders.len,
		                        cov_given.uses_debuginfod };
	loading->needs_every_build_id = cov_given.checks_binary_ids;
	loading->names_all_functions = cov_given.dumps;
	loading->threads = (unsigned)min_u64(cov_given.threads, UINT16_MAX);
	loading->paths.compilation_folder = cov_given.compilation_folder;
	if ((err = add_rules("--path-equivalence", &cov_given.equivalences, false,
	                     &session->line.arena, &loading->paths.equivalences)))
		return err;
	return add_rules("--rewrite-path", &cov_given.rewrites, true, &session->line.arena,
	                 &loading->paths.rewrites);
}

static struct pgokit_error *describe_files(const struct text_list *sources, struct file_choice *out)
{
	struct pgokit_error *err;

	FOR_EACH(pattern, &cov_given.ignored_paths)
		if ((err = patterns_add(&out->ignored, *pattern, "--ignore-filename-regex",
		                        &printed_warnings)))
			return err;
	FOR_EACH(path, sources)
		if ((err = file_choice_add(out, *path, cov_given.equivalences.len,
		                           &printed_warnings)))
			return err;
	return NULL;
}

static struct pgokit_error *describe_functions(struct function_choice *out)
{
	const struct {
		const char *option;
		struct share_test test;
	} shares[] = {
		{ "line-coverage-lt", { METRIC_LINES, true, cov_given.lines_below } },
		{ "line-coverage-gt", { METRIC_LINES, false, cov_given.lines_above } },
		{ "region-coverage-lt", { METRIC_REGIONS, true, cov_given.regions_below } },
		{ "region-coverage-gt", { METRIC_REGIONS, false, cov_given.regions_above } },
	};
	struct pgokit_error *err;

	out->tests_names =
		cov_given.names.len || cov_given.name_lists.len || cov_given.name_patterns.len;
	for (size_t i = 0; i < ARRAY_LEN(shares); i++)
		if (option_is_given(cov_function_options, shares[i].option) &&
		    !VECTOR_PUSH(&out->share_tests, shares[i].test))
			return error_no_memory();
	FOR_EACH(pattern, &cov_given.name_patterns)
		if ((err = patterns_add(&out->name_patterns, *pattern, "--name-regex",
		                        &printed_warnings)))
			return err;
	FOR_EACH(path, &cov_given.name_lists)
		if ((err = function_choice_add_list(out, *path, &printed_warnings)))
			return err;
	return text_list_append(&out->name_parts, cov_given.names.items, cov_given.names.len)
	               ? NULL
	               : error_no_memory();
}

static void warn_if_nothing_is_rewritten(const struct coverage *coverage)
{
	if (!cov_given.rewrites.len || !coverage->files.len)
		return;
	FOR_EACH(file, &coverage->files)
		if (strcmp((*file)->path, (*file)->mapped_path) != 0)
			return;
	warning(&printed_warnings,
	        "--rewrite-path changes no path; the programs have paths like %s",
	        coverage->files.items[0]->path);
}

static struct pgokit_error *print_list(struct cov_session *session, const struct text_list *list)
{
	session->line.is_answered = true;
	FOR_EACH(item, list)
		buffer_printf(&session->output.buffer, "%s\n", *item);
	return output_stream_finish(&session->output);
}

struct pgokit_error *cov_session_load(struct cov_session *session)
{
	AUTO_FREE struct text_list sources = { 0 };
	struct coverage *coverage = &session->coverage;
	struct pgokit_error *err;

	if (!session->is_show) {
		options_warn_unused(cov_function_options, "outside 'cov show'");
		option_warn_unused(cov_extra_options, "whole-line-numbers", "outside 'cov show'");
	}
	if (!session->needs_demangling)
		option_warn_unused(cov_output_options, "Xdemangler", "on this output");
	FOR_EACH(pattern, &cov_given.profiles)
		if ((err = wildcards_expand(*pattern, &session->line.arena,
		                            &session->loading.profiles)))
			return err;
	if (!sort_operands(&session->line.operands, &session->loading, &sources))
		return error_no_memory();
	if ((err = describe_inputs(session)) || (err = describe_files(&sources, &session->files)) ||
	    (session->is_show && (err = describe_functions(&session->functions))))
		return err;
	if (cov_given.dumps_objects || cov_given.dumps_paths)
		return print_list(session, cov_given.dumps_objects ? &session->loading.programs
		                                                   : &session->files.named);

	session->was_given_sources = sources.len;
	heap_prepare_for_long_job(NULL);
	coverage->merges_instantiations = cov_given.merges_instantiations;
	if ((err = coverage_load(&session->loading, &printed_warnings, coverage)) ||
	    (err = choose_files(&session->files, !session->is_show, &printed_warnings, coverage,
	                        &session->has_named_files)) ||
	    (err = coverage_exclude(coverage, cov_given.exclusions, &printed_warnings)) ||
	    (err = choose_functions(&session->functions, coverage)) ||
	    (err = coverage_summarize(coverage)))
		return err;
	warn_if_nothing_is_rewritten(coverage);
	return session->needs_demangling && cov_given.demangler.len
	               ? demangle_functions(&cov_given.demangler, &printed_warnings, coverage)
	               : NULL;
}

// A threshold is about all the code of the files that were asked for, whatever the output shows.
static struct pgokit_error *check_gate(struct cov_session *session)
{
	struct coverage *coverage = &session->coverage;
	bool has_minimum = false;
	struct pgokit_error *err;

	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		has_minimum |= cov_given.minimums[metric] > 0;
	if (!has_minimum)
		return NULL;
	if (session->was_given_sources && !session->has_named_files)
		return error_new(
			ERROR_INVALID,
			"there is no coverage of the sources given, so no threshold can be met");
	if (function_choice_is_set(&session->functions)) {
		FOR_EACH(function, &coverage->functions)
			function->is_filtered_out = false;
		if ((err = coverage_summarize(coverage)))
			return err;
	}
	return check_thresholds(coverage, cov_given.minimums);
}

struct pgokit_error *cov_session_finish(struct cov_session *session, struct pgokit_error *err)
{
	if (err || (err = output_stream_finish(&session->output)) ||
	    (err = warn_of_newer_sources(&session->coverage, &printed_warnings)))
		return err;
	err = check_gate(session);
	return exit_if_gate_failed(err, err && err->code != ERROR_NO_MEMORY);
}

void cov_session_free(struct cov_session *session)
{
	output_stream_free(&session->output);
	coverage_free(&session->coverage);
	function_choice_free(&session->functions);
	file_choice_free(&session->files);
	free((void *)session->loading.programs.items);
	free((void *)session->loading.profiles.items);
	free(session->loading.paths.equivalences.items);
	free(session->loading.paths.rewrites.items);
	command_line_free(&session->line);
}
