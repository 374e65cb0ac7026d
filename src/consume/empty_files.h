// Programs that keep running on a full disk leave empty raw files, until the folder has no room for
// another entry or the disk has no free inode. The consumer then cannot take any file.
#pragma once

#include "consume/live_writers.h"

// Deletes the empty *.profraw files that have no known writer, and returns whether it deleted any.
// This loses nothing, because a running program creates its file again when it exits.
bool delete_empty_raw_files(const char *folder, struct lease_support *leases,
                            const struct warnings *warnings);
