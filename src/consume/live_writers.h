// Finding out whether programs may still write to the files of a folder.
#pragma once

#include "consume/files.h"

// What was learnt about the file system that was asked last. All zeros is nothing.
struct lease_support {
	bool is_known, is_always_refused;
	dev_t device;
};

// Sets `writers` and `doubt` of each file, all of which must be regular.
struct pgokit_error *find_writers(struct found_files *files, struct lease_support *leases);
