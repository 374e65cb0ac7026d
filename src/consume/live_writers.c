// A program writes its raw file in one of two ways. Usually it opens the file at exit, locks it,
// writes it and closes it. In continuous mode it maps the file at start, closes it, and counts in
// the mapping for as long as it runs, which need not change the file's time.
//
// The best evidence is a read lease: Linux grants one only on a file that nobody has open or mapped
// for writing. But it is given only to the file's owner, it misses mappings on overlayfs, and it
// knows nothing of other hosts. There we look at the processes instead. If we cannot see them all,
// a file that continuous mode could have written stays in doubt.
#include "consume/live_writers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/io/path.h"
#include "consume/file_system.h"
#include "consume/locks.h"
#include "consume/processes.h"
#include "instr/raw/read.h"

#define CONTINUOUS_DOUBT "a program in continuous mode may still be writing it, since "
#define DOUBT_ADVICE "; --assume-finished takes it all the same"

// Returns 0 or an errno value. Closing the file gives the lease up.
static int try_lease(int fd)
{
	return fcntl(fd, F_SETLEASE, F_RDLCK) == 0 ? 0 : errno;
}

// Asks for a lease on a new, empty file beside `path`, which nobody else can be writing.
static bool is_lease_always_refused(const char *path)
{
	AUTO(buffer_free) struct buffer probe = { 0 };
	int fd;

	buffer_printf(&probe, "%.*s" OUTPUT_TEMPORARY_PREFIX "lease-%d%c",
	              (int)path_folder(path).len, path, getpid(), 0);
	if (probe.failed ||
	    (fd = open(probe.data, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
		return false;
	bool is_refused = try_lease(fd) == EAGAIN;
	close(fd);
	unlink(probe.data);
	return is_refused;
}

static bool refusal_means_writer(const struct found_file *file, enum file_system kind,
                                 struct lease_support *leases)
{
	if (kind == FILE_SYSTEM_DELEGATING)
		return false;
	if (!leases->is_known || leases->device != file->status.st_dev)
		*leases = (struct lease_support){ true,
			                          is_lease_always_refused(found_file_path(file)),
			                          file->status.st_dev };
	return !leases->is_always_refused;
}

// What the kernel says about one file.
struct lease_answer {
	enum file_system kind;
	bool is_final;
};

// A file that has disappeared, or that we may not read, is none to take.
static struct pgokit_error *give_up(struct found_files *files, struct found_file *file, int errnum)
{
	const char *reason = strerror(errnum);

	if (errno_is_shortage(errnum))
		return error_system(errnum, "Could not open file %s", found_file_path(file));
	file->writers = WRITERS_SOME;
	file->doubt = arena_copy(&files->arena, reason, strlen(reason) + 1, 1);
	return file->doubt ? NULL : error_no_memory();
}

static struct pgokit_error *ask_for_lease(struct found_files *files, struct found_file *file,
                                          struct lease_support *leases, struct lease_answer *out)
{
	*out = (struct lease_answer){ .is_final = true };
	file->writers = WRITERS_NONE;
	file->doubt = NULL;
	if (file->spilled_batch)
		return NULL;
	int fd = open(found_file_path(file), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return give_up(files, file, errno);
	out->kind = file_system_of(fd);
	int refusal = try_lease(fd);
	// The profile runtime holds a lock while it writes, and that reaches other hosts.
	if ((refusal == EAGAIN && refusal_means_writer(file, out->kind, leases)) ||
	    ((refusal || out->kind == FILE_SYSTEM_OTHER) && file_is_write_locked(fd))) {
		file->writers = WRITERS_SOME;
	} else if (refusal || out->kind == FILE_SYSTEM_OTHER) {
		file->writers = WRITERS_UNLIKELY;
		out->is_final = false;
	} else {
		out->is_final = out->kind != FILE_SYSTEM_OVERLAY;
	}
	close(fd);
	return NULL;
}

// Says why the scan may have missed a program that has the file mapped, or appends nothing.
//
// A program owns the file that it creates, and an overlay is one container's own, unlike its
// volumes. Those of our own user's processes that we may not inspect are nearly always the likes of
// init and ssh-agent, which never end. For them it is enough that nobody has the file's pages.
static void write_blind_spot(const struct process_scan *scan, const struct found_file *file,
                             enum file_system kind, enum page_users pages, struct buffer *out)
{
	const struct hidden_process *hidden = NULL;

	FOR_EACH(process, &scan->hidden)
		if (!hidden && process->user == file->status.st_uid &&
		    (process->user != geteuid() || pages == PAGES_UNKNOWN))
			hidden = process;
	if (file_system_is_shared(kind))
		buffer_text(out, "this file system grants no lease that covers other hosts");
	else if (scan->is_blind)
		buffer_text(out, "no lease rules that out and /proc is not available");
	else if (scan->is_in_pid_namespace && kind != FILE_SYSTEM_OVERLAY)
		buffer_text(out,
		            "no lease rules that out and other containers cannot be inspected");
	else if (scan->hides_other_users && file->status.st_uid != geteuid())
		buffer_text(out, "no lease rules that out and its owner's processes are hidden");
	else if (hidden)
		buffer_printf(out, "no lease rules that out and process %d cannot be inspected",
		              hidden->pid);
}

static struct pgokit_error *record_doubt(const struct process_scan *scan, struct found_files *files,
                                         struct found_file *file, enum file_system kind,
                                         enum page_users pages)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_text(&text, CONTINUOUS_DOUBT);
	write_blind_spot(scan, file, kind, pages, &text);
	if (text.len == strlen(CONTINUOUS_DOUBT))
		return buffer_error(&text);
	buffer_bytes(&text, DOUBT_ADVICE, sizeof(DOUBT_ADVICE));
	file->writers = WRITERS_POSSIBLE;
	file->doubt = text.failed ? NULL : arena_copy(&files->arena, text.data, text.len, 1);
	return file->doubt ? NULL : error_no_memory();
}

static struct pgokit_error *ask_processes(const struct process_scan *scan,
                                          struct found_files *files, struct found_file *file,
                                          enum file_system kind)
{
	AUTO(input_free) struct input input = { 0 };
	enum page_users pages = PAGES_UNKNOWN;
	bool is_mapped, may_be_continuous = true;
	struct pgokit_error *err;

	if ((err = input_open(&input, found_file_path(file)))) {
		int errnum = err->errnum ? err->errnum : EAGAIN;
		error_free(err);
		return give_up(files, file, errnum);
	}
	// The merge will say what is wrong with a damaged file.
	error_free(raw_may_be_continuous(&input, &may_be_continuous));
	if ((err = process_scan_has_mapped(scan, input.fd, &is_mapped)) ||
	    (!is_mapped && (err = file_page_users(input.fd, (size_t)input.size, &pages))))
		return err;
	if (is_mapped || pages == PAGES_USED || process_scan_has_open(scan, &file->status))
		file->writers = WRITERS_SOME;
	else if (may_be_continuous)
		return record_doubt(scan, files, file, kind, pages);
	return NULL;
}

// The leases come before the scan, since a program maps its file before it closes it.
struct pgokit_error *find_writers(struct found_files *files, struct lease_support *leases)
{
	AUTO_FREE struct lease_answer *answers = mem_array(files->len, sizeof(*answers));
	AUTO(process_scan_free) struct process_scan scan = { 0 };
	bool needs_scan = false, wants_open_files = false;
	struct pgokit_error *err;

	if (!answers)
		return error_no_memory();
	for (size_t i = 0; i < files->len; i++) {
		if ((err = ask_for_lease(files, &files->items[i], leases, &answers[i])))
			return err;
		needs_scan |= !answers[i].is_final;
		wants_open_files |= files->items[i].writers == WRITERS_UNLIKELY;
	}
	if (needs_scan && (err = process_scan_run(wants_open_files, &scan)))
		return err;
	for (size_t i = 0; i < files->len; i++)
		if (!answers[i].is_final &&
		    (err = ask_processes(&scan, files, &files->items[i], answers[i].kind)))
			return err;
	return NULL;
}
