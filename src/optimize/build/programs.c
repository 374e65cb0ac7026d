#include "optimize/build/programs.h"

#include <ar.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <unistd.h>

#include "optimize/store/word_file.h"
#include "optimize/tree/files.h"

#define RECORD_FORMAT "pgokit programs 1"

// A program's type and a library's name are cheap signs, which spare opening every object file.
static bool is_wanted(const FTSENT *entry, bool wants_archives)
{
	const char *name = entry->fts_name;
	char start[SARMAG] = { 0 };

	if (!(entry->fts_statp->st_mode & S_IXUSR) && !strstr(name, ".so") &&
	    !text_ends_with(name, ".a"))
		return false;
	int fd = open(entry->fts_path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	bool is_read = read(fd, start, sizeof(start)) == sizeof(start);
	close(fd);
	return is_read && ((memcmp(start, ELFMAG, SELFMAG) == 0 && !text_ends_with(name, ".o")) ||
	                   (wants_archives && memcmp(start, ARMAG, SARMAG) == 0));
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct pgokit_error *find(struct job *job, const char *folder, bool wants_archives,
                                 struct text_list *out)
{
	FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR,
	                     compare_names);

	if (!walk)
		return error_system(errno, "%s", folder);
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F && is_wanted(entry, wants_archives))
			SCRATCH_ADD(job->scratch, out,
			            scratch_text(job->scratch, str_from(entry->fts_path)));
	fts_close(walk);
	return scratch_error(job->scratch);
}

struct pgokit_error *programs_find(struct job *job, const char *folder, struct text_list *out)
{
	return find(job, folder, false, out);
}

struct pgokit_error *programs_hash(struct job *job, const char *folder, uint64_t *out)
{
	struct text_list paths = { 0 };
	struct pgokit_error *err = find(job, folder, true, &paths);
	uint64_t hash = 0, contents;

	for (size_t i = 0; !err && i < paths.len; i++)
		if (!(err = file_hash(paths.items[i], &contents)))
			hash = hash_add_number(hash_add_text(hash, paths.items[i]), contents);
	*out = hash | 1;
	return err;
}

static const char *describe_state(struct job *job, const char *path)
{
	struct stat status = { 0 };

	stat(path, &status);
	return scratch_printf(job->scratch, "%jd %jd.%ld", (intmax_t)status.st_size,
	                      (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

struct pgokit_error *programs_record(struct job *job, const char *folder)
{
	struct text_list paths = { 0 }, states = { 0 };
	const char *record = job_path(job, folder, "programs");
	struct pgokit_error *err = find(job, folder, true, &paths);

	FOR_EACH(path, &paths)
		SCRATCH_ADD(job->scratch, &states, describe_state(job, *path));
	if (err || (err = scratch_error(job->scratch)))
		return err;
	return word_file_write(record, RECORD_FORMAT, (struct text_list *[]){ &paths, &states }, 2);
}

bool programs_are_as_recorded(struct job *job, const char *folder)
{
	struct text_list paths = { 0 }, states = { 0 };

	if (!word_file_read(job->scratch, job_path(job, folder, "programs"), RECORD_FORMAT,
	                    (struct text_list *[]){ &paths, &states }, 2) ||
	    paths.len != states.len)
		return false;
	for (size_t i = 0; i < paths.len; i++)
		if (strcmp(states.items[i], describe_state(job, paths.items[i])) != 0)
			return false;
	return true;
}
