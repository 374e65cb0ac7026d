// What the processes of this machine do with files, as far as /proc shows it.
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"

struct hidden_process {
	pid_t pid;
	uid_t user;
};

// All zeros is an empty one.
struct process_scan {
	struct table mapped; // the files with a shared, writable mapping
	struct table open;   // the files that are open for writing, if those were asked for

	// What could not be seen.
	bool is_blind;            // /proc is missing, or is that of another PID namespace
	bool hides_other_users;   // /proc is mounted with hidepid
	bool is_in_pid_namespace; // the processes outside it are not listed
	VECTOR(struct hidden_process) hidden; // listed, but not ours to inspect
};

struct pgokit_error *process_scan_run(bool wants_open_files, struct process_scan *out);
void process_scan_free(struct process_scan *scan);

bool process_scan_has_open(const struct process_scan *scan, const struct stat *file);

// Whether the scan found the open file mapped for writing.
struct pgokit_error *process_scan_has_mapped(const struct process_scan *scan, int fd, bool *out);

enum page_users {
	PAGES_UNKNOWN,
	PAGES_UNUSED,
	PAGES_USED,
};

// Whether any other process, seen or not, has a page of the open file in its page tables. A mapping
// whose pages are all paged out is missed.
struct pgokit_error *file_page_users(int fd, size_t size, enum page_users *out);
