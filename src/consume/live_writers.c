// A program writes its raw file in one of two ways. Usually it opens the file at exit, locks it,
// writes it and closes it. In continuous mode (%c), it maps the file at start-up, closes it, and
// updates the counters in the mapping for as long as it runs. That need not change the mtime.
//
// The best evidence that a file is finished is a read lease (F_SETLEASE), which Linux grants only
// if no process has the file open or mapped for writing. But only the file's owner gets a lease, it
// misses mappings on overlayfs, and it does not cover other hosts. In those cases the processes in
// /proc are scanned instead. If the scan cannot see them all, any file that continuous mode could
// have written is marked with a "doubt", which says why it is left alone.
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

// Returns 0 or an errno value. Closing the file releases the lease.
static int try_lease(int fd)
{
	return fcntl(fd, F_SETLEASE, F_RDLCK) == 0 ? 0 : errno;
}

// Tests whether the file system refuses every lease, by asking for one on a new, empty file beside
// `path`, which can have no writer.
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

// The result of asking for a lease on one file.
struct lease_answer {
	enum file_system kind;
	bool is_final; // the processes need not be scanned for this file
};

// A file that has disappeared or cannot be read is treated like one with a writer, so that it is
// left alone. A shortage of descriptors or memory is an error instead.
static struct pgokit_error *mark_unreadable(struct found_files *files, struct found_file *file,
                                            int errnum)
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
		return mark_unreadable(files, file, errno);
	out->kind = file_system_of(fd);
	int refusal = try_lease(fd);
	// The profile runtime locks the file while it writes, and other hosts can see that lock.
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

// Appends the reason why the scan may have missed a program that has the file mapped, if any.
//
// Two facts narrow this down. A program owns the file that it creates, so only processes of the
// file's owner matter. An overlay belongs to a single container, unlike a volume, so processes of
// other containers do not matter there.
//
// The current user's own processes that forbid inspection are nearly always daemons such as init
// and ssh-agent. They never exit, so waiting for them would block the file forever. They are
// ignored if no other process has the file's pages mapped.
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
		return mark_unreadable(files, file, errnum);
	}
	// The error for a damaged file is ignored here, because the merge will report it.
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

// The leases must be tried before the scan. A program maps its file before it closes it, so in this
// order one of the two checks sees it.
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
