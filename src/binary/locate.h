// Finding an unstripped file by its build ID.
#pragma once

#include "base/error.h"
#include "base/str.h"

struct binary_search {
	const char *const
		*directories; // each holds .build-id/ab/cdef.debug; none means the system's
	size_t directory_count;
	bool use_debuginfod; // the servers of DEBUGINFOD_URLS, if no directory has the file
};

// Gives a path to be freed, or NULL if the file is nowhere.
struct pgokit_error *binary_locate(const struct binary_search *search, struct str build_id,
                                   char **path);
