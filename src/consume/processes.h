// Scans /proc for the files that processes have open or mapped for writing.
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"

struct hidden_process {
	pid_t pid;
	uid_t user;
};

// All zeros is an empty scan.
struct process_scan {
	struct table mapped; // the files with a shared, writable mapping
	struct table open;   // the files that are open for writing, if those were asked for

	// These fields record what the scan could not see.
	bool is_blind;            // /proc is missing, or is that of another PID namespace
	bool hides_other_users;   // /proc is mounted with hidepid
	bool is_in_pid_namespace; // the processes outside it are not listed
	VECTOR(struct hidden_process) hidden; // listed in /proc, but may not be inspected
};

struct pgokit_error *process_scan_run(bool wants_open_files, struct process_scan *out);
void process_scan_free(struct process_scan *scan);

bool process_scan_has_open(const struct process_scan *scan, const struct stat *file);

// Whether the scan found a writable mapping of the file that `fd` refers to.
struct pgokit_error *process_scan_has_mapped(const struct process_scan *scan, int fd, bool *out);

enum page_users {
	PAGES_UNKNOWN,
	PAGES_UNUSED,
	PAGES_USED,
};

// Finds out whether any other process has a page of the file in its page tables, even a process
// that /proc does not show. A mapping whose pages are all paged out is missed.
struct pgokit_error *file_page_users(int fd, size_t size, enum page_users *out);
