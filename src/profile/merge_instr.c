// Writing merged counters and MemProf data.
#include "instr/indexed/indexed.h"
#include "instr/merge/rewrite.h"
#include "instr/target/target.h"
#include "instr/text.h"
#include "memprof/merge.h"
#include "memprof/yaml.h"
#include "profile/merge_output.h"

// --write-prev-version means indexed version 11 in every LLVM release that has the option. That is
// the native version of LLVM 18.
enum {
	PREVIOUS_VERSION = 11,
	PREVIOUS_RELEASE = 18
};

static struct pgokit_error *write_text(const struct merged_profile *merged,
                                       const struct warnings *warnings, struct buffer *out)
{
	bool has_memprof = !memprof_is_empty(&merged->memprof);

	if (has_memprof && !merged->instr.records.len) {
		memprof_yaml_write(&merged->memprof, warnings, out);
		return buffer_error(out);
	}
	if (has_memprof)
		warning(warnings,
		        "text cannot hold MemProf data beside counters, so that is left out");
	struct pgokit_error *err = instr_text_write(&merged->instr, warnings, out);
	return err ? err : profile_check_written_text(buffer_contents(out), PROFILE_INSTR_TEXT);
}

static struct pgokit_error *write_indexed(struct merged_profile *merged, unsigned release,
                                          const struct instr_output_options *options,
                                          const struct warnings *warnings, struct buffer *out)
{
	struct instr_target target = { .release = release,
		                       .version =
		                               options->previous_version ? PREVIOUS_VERSION : 0 };
	const struct memprof_request request = { options->memprof_version,
		                                 options->previous_version ? PREVIOUS_RELEASE
		                                                           : release,
		                                 options->memprof_full_schema };
	struct indexed_options indexed = { .threads = merged->threads,
		                           .compress_names = !options->plain_names,
		                           .memprof = &merged->memprof };
	struct pgokit_error *err;

	if (release && options->previous_version && release < PREVIOUS_RELEASE)
		return error_new(ERROR_USAGE,
		                 "--write-prev-version means version %d, which LLVM %u cannot read",
		                 PREVIOUS_VERSION, release);
	if ((err = memprof_choose_layout(&merged->memprof, &request, warnings,
	                                 &indexed.memprof_layout)))
		return err;
	if (indexed.memprof_layout.version)
		target.memprof_release = memprof_first_reader(indexed.memprof_layout.version);
	indexed.version =
		instr_choose_version(&merged->instr, &merged->provenance, &target, warnings);
	if (indexed.memprof_layout.version && indexed.version < INDEXED_VTABLES)
		return error_new(ERROR_USAGE, "no indexed version suits both the MemProf data and "
		                              "these old front-end hashes; merge them apart");
	instr_fit_target(&merged->instr, &merged->provenance, &target, indexed.version, warnings);
	return indexed_write(&merged->instr, &indexed, warnings, out);
}

struct pgokit_error *merged_write_instr(struct merged_profile *merged,
                                        const struct output_options *output,
                                        const struct instr_output_options *options,
                                        const struct warnings *warnings, struct buffer *out)
{
	AUTO(name_filter_free) struct name_filter filter = { 0 };
	struct pgokit_error *err;

	if ((err = name_filter_init(&filter, output->keep, output->drop)))
		return err;
	if ((filter.has_keep || filter.has_drop) && !memprof_is_empty(&merged->memprof))
		warning(warnings, "--function and --no-function do not apply to MemProf data");
	instr_select(&merged->instr, &filter, options->sparse);
	if (!options->keep_vtable_names)
		merged->instr.vtable_names.len = 0;
	if (options->memprof_random_hotness)
		memprof_randomize_hotness(&merged->memprof, options->memprof_seed);
	if (output->format == OUTPUT_TEXT && options->memprof_version &&
	    !memprof_is_empty(&merged->memprof))
		warning(warnings, "--memprof-version has no effect on text");
	if (options->memprof_full_schema)
		merged->memprof.schema = MEMPROF_FULL_SCHEMA;
	if (output->format == OUTPUT_TEXT)
		return write_text(merged, warnings, out);
	return write_indexed(merged, output->release, options, warnings, out);
}
