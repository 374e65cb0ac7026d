#include "profile/file.h"

#include <sys/stat.h>

#include "instr/indexed/indexed.h"
#include "instr/indexed/visit.h"
#include "instr/raw/visit.h"
#include "instr/target/provenance.h"
#include "instr/text.h"
#include "memprof/merge.h"
#include "memprof/yaml.h"
#include "sample/add.h"

struct pgokit_error *read_options_adjust_samples(const struct read_options *options,
                                                 const char *path, const struct warnings *warnings,
                                                 struct sample_profile *samples)
{
	if (options->has_fs_discriminators)
		samples->flags |= SAMPLE_FS_DISCRIMINATORS;
	if (options->fs_pass != SAMPLE_FS_PASS_LAST && !(samples->flags & SAMPLE_FS_DISCRIMINATORS))
		warning(warnings,
		        "%s: --fs-discriminator-pass has no effect, as the file is not marked "
		        "flow-sensitive; if it is, give --profile-isfs",
		        path);
	return sample_mask_discriminators(samples, options->fs_pass);
}

bool profile_is_regular_file(const char *path)
{
	struct stat status;

	return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

struct pgokit_error *read_context_open(struct read_context *context,
                                       const struct read_options *options, struct name_pool *names)
{
	struct pgokit_error *err;

	*context = (struct read_context){ .options = *options,
		                          .names = names,
		                          .spare = SPARE_THREADS_INIT,
		                          .layouts = RAW_CACHE_INIT(names) };
	context->layouts.spare = &context->spare;
	context->layouts.trusts_build_ids = options->trust_build_ids;
	if (options->correlation.kind != CORRELATION_NONE) {
		if ((err = correlation_new(&options->correlation, &context->correlation)))
			return err;
		context->layouts.correlator = correlation_hook(context->correlation);
	}
	return options->profiled_binary
	               ? memprof_program_open(options->profiled_binary, &context->program)
	               : NULL;
}

void read_context_close(struct read_context *context)
{
	raw_cache_free(&context->layouts);
	correlation_free(&context->correlation);
	memprof_program_close(&context->program);
}

struct profile_file profile_file_new(struct read_context *context)
{
	return (struct profile_file){ .context = context,
		                      .raw.cache = &context->layouts,
		                      .instr.names = context->names,
		                      .samples.names = context->names };
}

// `err` is the result of opening the input.
static struct pgokit_error *start_file(struct profile_file *file, struct pgokit_error *err)
{

	instr_profile_reset(&file->instr);
	memprof_free(&file->memprof);
	file->memprof_header = (struct memprof_indexed_header){ 0 };
	sample_profile_reset(&file->samples);
	sample_origin_free(&file->sample_origin);
	file->format = PROFILE_EMPTY;
	return err ? err : profile_detect(&file->input, file->context->options.kind, &file->format);
}

struct pgokit_error *profile_file_open(struct profile_file *file, const char *path)
{
	return start_file(file, input_open(&file->input, path));
}

struct pgokit_error *profile_file_open_bytes(struct profile_file *file, const char *path,
                                             struct str bytes)
{
	return start_file(file, input_open_bytes(&file->input, path, bytes));
}

static struct pgokit_error *read_raw(struct profile_file *file, enum raw_salvage salvage,
                                     const struct warnings *warnings)
{
	struct pgokit_error *err = raw_reader_read(&file->raw, &file->input, salvage, warnings);

	if (err || !(err = raw_reader_check_counts(&file->raw, file->leaves_counters)) ||
	    err->code != ERROR_INVALID || !file->shows_corrupt_counts)
		return err;
	warning(warnings, "%s", err->message);
	error_free(err);
	return NULL;
}

static struct pgokit_error *read_indexed(struct profile_file *file)
{
	const struct instr_origin *origin = &file->instr.origin;
	const char *path = file->input.path;
	struct pgokit_error *err;

	if (file->visitor.visit)
		err = indexed_read_and_visit(&file->input, &file->context->spare, file->visitor,
		                             &file->indexed, &file->instr);
	else if (file->leaves_records)
		err = indexed_read_without_records(&file->input, &file->indexed, &file->instr);
	else
		err = indexed_read(&file->input, &file->context->spare, &file->instr);
	if (err)
		return err;
	if (file->context->options.kind == PROFILE_KIND_MEMPROF &&
	    !(origin->flags & INSTR_MEMPROF) && origin->has_records)
		return error_new(ERROR_INVALID,
		                 "%s: this is %s without MemProf data, but --memory was given",
		                 path, profile_format_phrase(file->format));
	return indexed_read_memprof(&file->input, origin, &file->memprof_header, &file->memprof);
}

static struct pgokit_error *read_samples(struct profile_file *file, const struct warnings *warnings)
{
	const struct sample_origin *origin = &file->sample_origin;
	struct pgokit_error *err;

	if ((err = file->wants_only_sections
	                   ? sample_read_sections(&file->input, &file->samples,
	                                          &file->sample_origin)
	                   : sample_read_input(&file->input, file->sample_outlet, &file->samples,
	                                       &file->sample_origin)))
		return err;
	if (origin->unknown_sections)
		warning(warnings, "%s: sections of unknown type are left out: %zu",
		        file->input.path, origin->unknown_sections);
	return read_options_adjust_samples(&file->context->options, file->input.path, warnings,
	                                   &file->samples);
}

struct pgokit_error *profile_file_read(struct profile_file *file, enum raw_salvage salvage,
                                       const struct warnings *warnings)
{
	const char *path = file->input.path;
	struct pgokit_error *err;
	struct str bytes;

	if (file->format == PROFILE_INSTR_RAW)
		return read_raw(file, salvage, warnings);
	if (file->format == PROFILE_INSTR_INDEXED)
		return read_indexed(file);
	if (file->format == PROFILE_SAMPLE)
		return read_samples(file, warnings);
	if ((err = input_contents(&file->input, &bytes)))
		return err;
	switch (file->format) {
	case PROFILE_INSTR_TEXT:
		return instr_text_read(bytes, path, &file->instr);
	case PROFILE_MEMPROF_RAW:
		return memprof_program_read(file->context->program, bytes, path, &file->memprof);
	case PROFILE_MEMPROF_YAML:
		return memprof_yaml_read(bytes, path, &file->memprof);
	default:
		return NULL;
	}
}

void profile_file_free(struct profile_file *file)
{
	input_free(&file->input);
	raw_reader_free(&file->raw);
	instr_profile_free(&file->instr);
	memprof_free(&file->memprof);
	sample_profile_free(&file->samples);
	sample_origin_free(&file->sample_origin);
	*file = (struct profile_file){ 0 };
}

struct pgokit_error *profile_open(const char *path, const struct read_options *options,
                                  struct loaded_profile *out)
{
	out->names = (struct name_pool)NAME_POOL_INIT;
	struct pgokit_error *err = read_context_open(&out->context, options, &out->names);

	out->file = profile_file_new(&out->context);
	return err ? err : profile_file_open(&out->file, path);
}

struct pgokit_error *profile_read(struct loaded_profile *profile, const struct warnings *warnings)
{
	struct profile_file *file = &profile->file;
	struct pgokit_error *err = profile_file_read(file, RAW_SALVAGE_NOTHING, warnings);

	if (profile->context.correlation)
		correlation_report(profile->context.correlation, warnings);
	if (err)
		return err;
	if (file->format == PROFILE_INSTR_RAW) {
		err = file->visitor.visit ? raw_reader_to_outline(&file->raw, &file->instr)
		                          : raw_reader_to_profile(&file->raw, &file->instr);
		if (!err && file->instr.origin.lacks_values)
			instr_warn_of_missing_values(file->input.path, 1, warnings);
		return err;
	}
	if (file->format == PROFILE_SAMPLE)
		return sample_profile_settle(&file->samples, warnings);
	return memprof_finish(&file->memprof);
}

static struct pgokit_error *scan_records(const void *context, struct record_visitor visitor)
{
	const struct profile_file *file = context;

	if (file->format == PROFILE_INSTR_RAW)
		return raw_reader_visit(&file->raw, visitor);
	if (file->format == PROFILE_INSTR_INDEXED)
		return indexed_visit_again(&file->indexed, &file->context->spare, visitor);
	return instr_profile_visit(&file->instr, visitor);
}

struct pgokit_error *profile_read_and_visit(struct loaded_profile *profile, unsigned threads,
                                            struct record_visitor visitor,
                                            const struct warnings *warnings)
{
	struct profile_file *file = &profile->file;

	spare_threads_give(&profile->context.spare, pool_choose_threads(threads) - 1);
	file->visitor = visitor;
	struct pgokit_error *err = profile_read(profile, warnings);
	// An indexed file is visited as it is checked.
	return err || file->format == PROFILE_INSTR_INDEXED ? err : scan_records(file, visitor);
}

struct record_source profile_records(const struct loaded_profile *profile)
{
	return (struct record_source){ scan_records, &profile->file };
}

void profile_share_layouts(struct loaded_profile *profile, struct loaded_profile *other)
{
	profile->file.raw.cache = &other->context.layouts;
}

void profile_close(struct loaded_profile *profile)
{
	profile_file_free(&profile->file);
	read_context_close(&profile->context);
	name_pool_free(&profile->names);
}
