#include "launcher/optimization_record.h"

#include <sys/stat.h>

#include "base/io/input.h"
#include "base/io/output.h"
#include "base/memory.h"
#include "toolchain/clang_job.h"

const char *optimization_record_path(const struct text_list *job)
{
	const char *format = job_value(job, "-opt-record-format");

	if (job_find(job, "-opt-record-passes") || (format && strcmp(format, "yaml") != 0))
		return NULL;
	return job_value(job, "-opt-record-file");
}

static struct pgokit_error *add_file(struct buffer *all, const char *path)
{
	AUTO(input_free) struct input file = { 0 };
	struct pgokit_error *err;
	struct str text;

	if ((err = input_read_file(&file, path, &text)))
		return err;
	buffer_str(all, text);
	return NULL;
}

struct pgokit_error *optimization_record_prepend(const char *record, const char *remarks)
{
	AUTO(buffer_free) struct buffer all = { 0 };
	struct pgokit_error *err;
	struct stat status;
	// If the record is a pipe or a device, clang's remarks cannot be read back, so ours are
	// written after them.
	bool is_file = stat(record, &status) == 0 && S_ISREG(status.st_mode);

	if ((err = add_file(&all, remarks)) || (is_file && (err = add_file(&all, record))))
		return err;
	return output_write(record, &all);
}
