// Making room when a full disk has none for the total, or even for the state.
//
// The files cannot be deleted before their counts are safe, and the counts cannot be written before
// the files are deleted. So their sum is spilled to another disk, under the name of their batch.
// That is the one step that replaces them. A link to the sum then takes their place in the folder,
// and is an ordinary input from there on.
#pragma once

#include "base/buffer.h"
#include "consume/files.h"

// The bytes that deleting the files would free.
uint64_t spill_gain(const struct found_files *files);

// Whether the disk of `folder` is the full one, and a total of `size` bytes would fit in
// `total_folder` after that gain.
bool spill_would_help(const char *folder, const char *total_folder, uint64_t gain, uint64_t size);

// `files` are taken as `batch`, and `sum` holds just them. If `*is_replaced`, they must keep their
// names, even after an error.
struct pgokit_error *spill(const char *folder, const struct found_files *files, uint64_t batch,
                           const struct buffer *sum, const struct warnings *warnings,
                           bool *is_replaced);

// Finishes any spill that was interrupted. `files` lists the folder, before and after.
struct pgokit_error *spill_recover(const char *folder, struct found_files *files);
