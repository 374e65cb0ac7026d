// Spilling makes room on a disk that is too full for the new total, or even for the state.
//
// The files cannot be deleted before their counts are safe, and the counts cannot be written before
// the files are deleted. To break this cycle, the sum of the files is written to another disk, in a
// file named after their batch. That write is the commit point: once the sum exists, the files are
// deleted and never merged again. A symbolic link to the sum takes their place in the folder, and
// is an ordinary input from then on.
#pragma once

#include "base/buffer.h"
#include "consume/files.h"

// The bytes that deleting the files would free.
uint64_t spill_gain(const struct found_files *files);

// Whether the full disk is that of `folder`, and a total of `size` bytes would fit in
// `total_folder` once `gain` bytes are freed.
bool spill_would_help(const char *folder, const char *total_folder, uint64_t gain, uint64_t size);

// Replaces `files`, which must have been taken as `batch`, with a link to `sum`, the merge of
// exactly those files. If `*is_replaced` is set, the caller must not give the files back, even
// after an error.
struct pgokit_error *spill(const char *folder, const struct found_files *files, uint64_t batch,
                           const struct buffer *sum, const struct warnings *warnings,
                           bool *is_replaced);

// Finishes any interrupted spill. `files` must list the folder, and is kept up to date.
struct pgokit_error *spill_recover(const char *folder, struct found_files *files);
