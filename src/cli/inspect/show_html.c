#include "cli/inspect/show_html.h"

#include "base/io/output_stream.h"
#include "cli/common/messages.h"
#include "cli/common/read_options.h"
#include "cli/inspect/inspected_input.h"
#include "memprof/merge.h"
#include "report/html.h"

struct pgokit_error *show_html(const char *path, const struct read_options *options,
                               const char *output)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };
	AUTO(report_free) struct report report = { .title = str_from(path) };
	AUTO(output_stream_free) struct output_stream page = OUTPUT_STREAM(output);
	const struct profile_file *file = &loaded.file;
	struct report_profile parts = { 0 };
	struct pgokit_error *err;

	if ((err = inspected_input_open(path, output, options, &loaded)))
		return err;
	loaded.file.shows_corrupt_counts = true;
	if ((err = profile_read(&loaded, &printed_warnings)) ||
	    (err = memprof_number_stacks(&loaded.file.memprof)))
		return err;
	read_options_warn_unused(file->format == PROFILE_INSTR_RAW,
	                         file->format == PROFILE_MEMPROF_RAW);
	if (file->format == PROFILE_SAMPLE) {
		parts.samples = &file->samples;
	} else {
		options_warn_unused(sample_read_options, "except on sample profiles");
		parts.counters = &file->instr;
		parts.memory = &file->memprof;
	}
	if ((err = report_add_profile(&report, parts)) ||
	    (err = report_write_html(&report, &printed_warnings, &page.buffer)))
		return err;
	return output_stream_finish(&page);
}
