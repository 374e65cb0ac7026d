#include "perf/data/discovery.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "binary/debug_file.h"
#include "binary/producer.h"

// Reading a file takes time from a recording, and memory, so only small ones are read whole.
enum {
	MAX_KEPT_FILE = 16 << 20,
	MAX_KEPT_BYTES = 256 << 20,
};

struct finding {
	struct binary *file, *debug_file;
	const char *refusal;
	bool is_final; // The right file was read, so another process would show nothing new.
};

static void finding_free(struct finding *finding)
{
	binary_close(&finding->file);
	binary_close(&finding->debug_file);
}

bool path_is_of_system(struct str path)
{
	static const char *const folders[] = { "/usr/",   "/lib/", "/lib32/",
		                               "/lib64/", "/bin/", "/sbin/" };

	if (str_starts_with(path, "/usr/local/") || str_starts_with(path, "/usr/src/"))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(folders); i++)
		if (str_starts_with(path, folders[i]))
			return true;
	return false;
}

// Returns whether `path` is the recorded file. The path comes from the recording, so nothing but a
// regular file is opened.
static bool open_candidate(const char *path, const struct mapped_file *file, struct finding *out)
{
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return false;
	struct pgokit_error *err = binary_open(path, &out->file);
	if (err) {
		out->refusal = err->errnum == EACCES ? "there is no permission to read it"
		               : errno_is_shortage(err->errnum)
		                       ? "descriptors or memory ran out; see ulimit -n"
		                       : "it cannot be read as an ELF file";
		error_free(err);
		return false;
	}
	if (!file->build_id.len || build_ids_match(file->build_id, out->file->build_id))
		return true;
	out->refusal = "it was rebuilt after it ran";
	binary_close(&out->file);
	return false;
}

// The process's own view of the path is tried too, since it may be in a container. Its program is
// still there to read after it has been deleted, but only a build ID shows that it is this file.
static bool open_mapped(const struct mapped_file *file, uint32_t pid, struct finding *out)
{
	struct str path = mapped_path_on_disk(file->path);
	char plain[PATH_MAX], inside[PATH_MAX + 32], program[32];

	snprintf(plain, sizeof(plain), "%.*s", STR_ARGS(path));
	snprintf(inside, sizeof(inside), "/proc/%u/root%s", pid, plain);
	snprintf(program, sizeof(program), "/proc/%u/exe", pid);
	out->refusal =
		"it was deleted, or is in a container that has gone; name a copy with --binary";
	if (file->build_id.len)
		return open_candidate(plain, file, out) ||
		       (pid &&
		        (open_candidate(inside, file, out) || open_candidate(program, file, out)));
	return path.len == file->path.len &&
	       ((pid && open_candidate(inside, file, out)) || open_candidate(plain, file, out));
}

static bool has_section(const struct binary *binary, const char *name)
{
	return binary && binary_find_section(binary, name).exists;
}

// A distribution's libraries are not the user's to rebuild, even if their debug files are
// installed. A service that was put among them is told apart by how it was built.
static const char *judge(const struct mapped_files *files, struct str path, struct finding *found)
{
	struct binary *file = found->file;

	FOR_EACH(given, &files->debug_paths)
		if (file->build_id.len && !found->debug_file)
			error_free(binary_open_debug_file(file, *given, &found->debug_file));
	if (found->debug_file)
		return NULL;
	bool has_lines = has_section(file, ".debug_info");
	bool has_probes = has_section(file, ".pseudo_probe");
	if (path_is_of_system(path) && !has_probes &&
	    (!has_lines || binary_find_producer(file) == PRODUCER_GCC))
		return "it belongs to the system";
	if (!has_lines)
		error_free(binary_open_debug_file(file, NULL, &found->debug_file));
	return has_lines || has_probes || found->debug_file
	               ? NULL
	               : "it has no debug information and no pseudo-probes";
}

static struct finding examine(const struct mapped_files *files, const struct mapped_file *file,
                              uint32_t pid)
{
	struct finding found = { .is_final = true };

	if (mapped_path_is_anonymous(file->path) && !file->build_id.len)
		found.refusal =
			"it is anonymous memory, with a JIT's code or code that was remapped "
			"to huge pages";
	else if (!str_starts_with(file->path, "/"))
		found.refusal = "it is not a file";
	else if ((found.is_final = open_mapped(file, pid, &found)))
		found.refusal = judge(files, file->path, &found);
	return found;
}

const char *discovery_explain(const struct mapped_files *files, const struct mapped_file *file)
{
	if (file->refusal)
		return file->refusal;
	AUTO(finding_free) struct finding found = examine(files, file, 0);
	return found.refusal;
}

// Half of the descriptors are left for sampling, which needs some for each thread.
static bool has_descriptors(const struct mapped_files *files)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || files->open_count < limit.rlim_cur / 2)
		return true;
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) == 0 && files->open_count < limit.rlim_cur / 2;
}

// Returns the index of the binary with this build ID, or else their number.
static size_t find_build(const struct mapped_files *files, struct str id)
{
	size_t i = id.len ? 0 : files->binaries.len;

	while (i < files->binaries.len && !str_equal(files->binaries.items[i].binary->build_id, id))
		i++;
	return i;
}

static void hold(struct mapped_files *files, struct binary *file)
{
	if (!file)
		return;
	files->open_count++;
	if (files->is_live)
		files->bytes_kept += binary_keep_in_memory(
			file, min_u64(MAX_KEPT_FILE, MAX_KEPT_BYTES - files->bytes_kept));
}

static struct pgokit_error *add_binary(struct mapped_files *files, struct str path,
                                       struct finding *found)
{
	struct recorded_binary binary = { .binary = found->file,
		                          .is_found = true,
		                          .file = found->file,
		                          .debug_file = found->debug_file };
	// Messages name the file as its process did, since a path through /proc soon means nothing.
	char *name = strndup(path.data, path.len);

	if (!name || !VECTOR_PUSH(&files->binaries, binary)) {
		free(name);
		return error_no_memory();
	}
	free(binary.file->path);
	binary.file->path = name;
	hold(files, TAKE(found->file));
	hold(files, TAKE(found->debug_file));
	return NULL;
}

struct pgokit_error *discovery_try(struct mapped_files *files, size_t index, uint32_t pid)
{
	struct mapped_file *file = &files->items[index];
	struct pgokit_error *err;

	if (file->match != FILE_OTHER || file->is_judged)
		return NULL;
	AUTO(finding_free) struct finding found = examine(files, file, files->is_live ? pid : 0);
	file->is_judged = found.is_final;
	if ((file->refusal = found.refusal))
		return NULL;
	file->binary = find_build(files, found.file->build_id);
	if (file->binary == files->binaries.len) {
		if (!has_descriptors(files)) {
			file->refusal = "too many files are open; see ulimit -n";
			files->crowded_out++;
			return NULL;
		}
		if ((err = add_binary(files, mapped_path_on_disk(file->path), &found)))
			return err;
	}
	file->match = file->build_id.len ? FILE_SAME_BUILD : FILE_SAME_NAME;
	return NULL;
}
