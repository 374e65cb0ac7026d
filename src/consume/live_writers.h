// Finding out whether programs may still write to the files of a folder.
#pragma once

#include "consume/files.h"

// Caches whether the most recently tested file system refuses all leases. All zeros is unknown.
struct lease_support {
	bool is_known, is_always_refused;
	dev_t device;
};

// Sets `writers` and `doubt` for each file. All of them must be regular files.
struct pgokit_error *find_writers(struct found_files *files, struct lease_support *leases);
