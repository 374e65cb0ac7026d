// Programs that go on running on a full disk leave empty raw files, until the folder has no room
// for another name, or the disk no inode. Then no file can be taken.
#pragma once

#include "consume/live_writers.h"

// Deletes the empty files named *.profraw that nobody is writing. A running program creates its
// file again when it exits. Returns whether there were any.
bool delete_empty_raw_files(const char *folder, struct lease_support *leases,
                            const struct warnings *warnings);
