#include "perf/data/left_out.h"

#include <inttypes.h>

#include "perf/data/discovery.h"

// The percentages from which a file is listed. A user who named no file expects all of them.
#define NOTABLE_BESIDE_NAMED 5.0
#define NOTABLE_AMONG_ALL 1.0

enum {
	MAX_LISTED = 10
};

// Timer samples are the measure of time. Traces stand in for them if there are none.
static uint64_t size_of(const struct mapped_files *files, const struct mapped_file *file)
{
	return files->samples ? file->samples : file->traces;
}

static bool is_left_out(const struct mapped_files *files, const struct mapped_file *file)
{
	const struct recorded_binary *binary =
		mapped_files_binary(files, (size_t)(file - files->items));

	return !binary || binary->refusal;
}

// Returns the largest file that is left out and comes after `last`, which may be NULL. The order is
// by falling size, and then by index.
static const struct mapped_file *next_left_out(const struct mapped_files *files,
                                               const struct mapped_file *last)
{
	const struct mapped_file *best = NULL;

	FOR_EACH(file, files) {
		uint64_t size = size_of(files, file);
		bool is_after = !last || size < size_of(files, last) ||
		                (size == size_of(files, last) && file > last);
		if (is_after && size > (best ? size_of(files, best) : 0) &&
		    is_left_out(files, file))
			best = file;
	}
	return best;
}

static const char *reason_for(const struct mapped_files *files, const struct mapped_file *file)
{
	if (file->match == FILE_OTHER_BUILD)
		return "it is another build";
	if (file->match != FILE_OTHER)
		return files->binaries.items[file->binary].refusal;
	const char *reason = discovery_explain(files, file);
	return reason ? reason : "to profile several files, name each with --binary";
}

void left_out_describe(const struct mapped_files *files, struct buffer *out)
{
	double all = (double)(files->samples ? files->samples : files->traces);
	double notable = files->takes_all ? NOTABLE_AMONG_ALL : NOTABLE_BESIDE_NAMED;
	const struct mapped_file *file = NULL;
	const char *label = "Left out:";
	uint64_t rest = 0;
	size_t others = 0;

	FOR_EACH(each, files)
		if (size_of(files, each) && is_left_out(files, each)) {
			rest += size_of(files, each);
			others++;
		}
	for (int i = 0; i < MAX_LISTED && (file = next_left_out(files, file)); i++) {
		double share = 100 * (double)size_of(files, file) / all;
		if (share < notable)
			break;
		buffer_printf(out, "%-13s%.1f%% in %.*s: %s\n", label, share, STR_ARGS(file->path),
		              reason_for(files, file));
		label = "";
		rest -= size_of(files, file);
		others--;
	}
	if (rest && 100 * (double)rest / all >= NOTABLE_BESIDE_NAMED)
		buffer_printf(out, "%-13s%.1f%% in %zu files with smaller shares\n", label,
		              100 * (double)rest / all, others);
}

// Returns the busiest file that matches the binary in that way, or NULL if none has samples.
static const struct mapped_file *busiest(const struct mapped_files *files,
                                         const struct recorded_binary *binary, enum file_match kind)
{
	const struct mapped_file *best = NULL;

	FOR_EACH(file, files)
		if (file->match == kind && &files->binaries.items[file->binary] == binary &&
		    file->samples + file->traces > (best ? best->samples + best->traces : 0))
			best = file;
	return best;
}

static struct pgokit_error *mismatch(const struct binary *binary, const struct mapped_file *file)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%" PRIu64 " samples are from %.*s with the ID ",
	              file->samples + file->traces, STR_ARGS(file->path));
	buffer_hex(&text, file->build_id);
	buffer_printf(&text, ", but %s has %s", binary->path, binary->build_id.len ? "" : "none");
	buffer_hex(&text, binary->build_id);
	return text.failed ? error_no_memory()
	                   : error_new(ERROR_INVALID, "build ID mismatch: %.*s",
	                               STR_ARGS(buffer_contents(&text)));
}

static struct pgokit_error *nothing_named(const struct mapped_files *files)
{
	const struct mapped_file *other = next_left_out(files, NULL);
	const char *path = files->binaries.items->binary->path;
	const char *rest = files->binaries.len > 1 ? " or the other binaries" : "";

	FOR_EACH(binary, &files->binaries) {
		const struct mapped_file *stale = busiest(files, binary, FILE_OTHER_BUILD);
		if (stale)
			return mismatch(binary->binary, stale);
	}
	if (!other)
		return error_new(ERROR_INVALID, "no samples in %s%s; record for longer", path,
		                 rest);
	if (mapped_path_is_anonymous(other->path))
		return error_new(
			ERROR_INVALID,
			"no samples in %s%s; most are in anonymous memory (%.*s): that is a "
			"JIT's code, or code that was remapped, as for huge pages; record "
			"with the remapping turned off",
			path, rest, STR_ARGS(other->path));
	return error_new(ERROR_INVALID,
	                 "no samples in %s%s; most are in %.*s: name the file that ran with "
	                 "--binary, or record for longer",
	                 path, rest, STR_ARGS(other->path));
}

static struct pgokit_error *nothing_found(const struct mapped_files *files)
{
	AUTO(buffer_free) struct buffer list = { 0 };

	left_out_describe(files, &list);
	if (list.failed)
		return error_no_memory();
	return error_new(
		ERROR_INVALID,
		"no samples in any file that can be profiled; build with the flags of "
		"'pgokit record --print-cflags', name the file with --binary, or record for "
		"longer%s%.*s",
		list.len ? "\n" : "", STR_ARGS(str_trim_end(buffer_contents(&list))));
}

static void warn_about(const struct mapped_files *files, const struct recorded_binary *binary,
                       const struct warnings *warnings)
{
	const struct mapped_file *stale = busiest(files, binary, FILE_OTHER_BUILD);
	const struct mapped_file *trusted = busiest(files, binary, FILE_SAME_NAME);
	const char *path = binary->binary->path;

	if (stale) {
		struct pgokit_error *err = mismatch(binary->binary, stale);
		warning(warnings, "%s; they are left out", err->message);
		error_free(err);
	} else if (!binary->is_found && !recorded_binary_has_samples(binary)) {
		warning(warnings, "no samples in %s", path);
	}
	// A file that was opened while its process ran needs no build ID to vouch for it.
	if (trusted && !binary->refusal && !(binary->is_found && files->is_live))
		warning(warnings,
		        "no build ID was recorded for %.*s, so only its name shows that it is %s; "
		        "%s",
		        STR_ARGS(trusted->path), path,
		        binary->binary->build_id.len ? "perf record --buildid-mmap records one"
		                                     : "link with -Wl,--build-id");
}

struct pgokit_error *left_out_check(const struct mapped_files *files,
                                    const struct warnings *warnings)
{
	bool has_samples = false;

	FOR_EACH(file, files)
		if (file->covered)
			warning(warnings,
			        "%" PRIu64 " samples are left out, because they are in anonymous "
			        "memory where %.*s had been; either its code was remapped, as for "
			        "huge "
			        "pages, or it was unloaded, and the recording does not show which",
			        file->covered, STR_ARGS(file->path));
	if (files->crowded_out)
		warning(warnings,
		        "%zu files are left out, because too many are open; raise ulimit -n",
		        files->crowded_out);
	FOR_EACH(binary, &files->binaries)
		has_samples |= recorded_binary_has_samples(binary) && !binary->refusal;
	if (!has_samples)
		return files->takes_all ? nothing_found(files) : nothing_named(files);
	FOR_EACH(binary, &files->binaries)
		warn_about(files, binary, warnings);
	return NULL;
}
