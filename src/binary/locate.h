// Finding an unstripped file by its build ID.
#pragma once

#include "base/error.h"
#include "base/str.h"

struct binary_search {
	// Each is searched for .build-id/ab/cdef.debug. With none, /usr/lib/debug is searched.
	const char *const *directories;
	size_t directory_count;
	bool use_debuginfod; // ask the servers in DEBUGINFOD_URLS if no directory has the file
};

// Sets `*path` to the file's path, which the caller frees, or to NULL if it is not found.
struct pgokit_error *binary_locate(const struct binary_search *search, struct str build_id,
                                   char **path);
