// Making room when the total shares a full disk with the files.
//
// The files cannot be deleted before their counts are safe, and the counts cannot be written before
// the files are deleted. So their sum is spilled to another disk, and a link to it takes their
// place. Creating the link is the one step that replaces them. It is an ordinary input from then
// on.
#pragma once

#include "base/buffer.h"
#include "consume/files.h"

// Whether deleting the files would make room for a total of `size` bytes in `total_folder`.
bool spill_would_help(const char *folder, const char *total_folder, const struct found_files *files,
                      size_t size);

// `files` are taken as `batch`, and `sum` holds just them. If `*is_replaced`, they must keep their
// names, even after an error.
struct pgokit_error *spill(const char *folder, const struct found_files *files, uint64_t batch,
                           const struct buffer *sum, const struct warnings *warnings,
                           bool *is_replaced);

// Deletes, and drops from the list, the files that an interrupted spill has already replaced.
struct pgokit_error *spill_settle(struct found_files *files);
