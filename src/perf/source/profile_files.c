#include "perf/source/profile_files.h"

#include "base/io/output.h"
#include "perf/source/accesses.h"
#include "perf/source/source_profile.h"
#include "profile/merge_output.h"

static struct pgokit_error *write_samples(const struct profile_files *files,
                                          const struct profiled_binaries *binaries,
                                          const struct warnings *warnings)
{
	AUTO(name_pool_free) struct name_pool names = NAME_POOL_INIT;
	AUTO(sample_profile_free) struct sample_profile profile = { .names = &names };
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct sample_write_options options = { .format = files->as_text ? SAMPLE_FORMAT_TEXT
		                                                         : SAMPLE_FORMAT_EXTBINARY,
		                                .release = files->release };
	struct pgokit_error *err;

	if ((err = source_profile_build(binaries, warnings, &profile)) ||
	    (err = sample_write(&profile, &options, warnings, &bytes)))
		return err;
	return output_write(files->samples, &bytes);
}

static struct pgokit_error *write_accesses(const struct profile_files *files,
                                           const struct profiled_binaries *binaries,
                                           const struct warnings *warnings)
{
	AUTO(name_pool_free) struct name_pool names = NAME_POOL_INIT;
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct merged_profile merged = { .instr.names = &names };
	struct output_options output = { .format = files->as_text ? OUTPUT_TEXT : OUTPUT_DEFAULT,
		                         .release = files->release };
	struct pgokit_error *err =
		accesses_build(binaries, files->lists_cold_data, &merged.memprof);

	if (!err)
		err = merged_write_instr(&merged, &output, &(struct instr_output_options){ 0 },
		                         warnings, &bytes);
	memprof_free(&merged.memprof);
	return err ? err : output_write(files->data_accesses, &bytes);
}

struct pgokit_error *profile_files_write(const struct profile_files *files,
                                         const struct profiled_binaries *binaries,
                                         const struct warnings *warnings)
{
	struct pgokit_error *err = write_samples(files, binaries, warnings);

	return err || !files->data_accesses ? err : write_accesses(files, binaries, warnings);
}
