// The record of a batch on its way into the total.
#pragma once

#include <stdint.h>

#include "consume/files.h"

struct consume_state {
	uint64_t batch;
	uint64_t old_total, new_total; // hashes of its bytes
};

struct pgokit_error *consume_state_write(const char *path, const struct consume_state *state);

// `batch` is 0 if there is no such file.
struct pgokit_error *consume_state_read(const char *path, struct consume_state *out);

// On a full disk, the state is appended to the name of one of the batch's files. A rename needs
// neither a block nor an inode.
struct pgokit_error *consume_state_write_in_name(const struct found_files *files,
                                                 const struct consume_state *state);

// `batch` is 0 if the name holds no state.
struct pgokit_error *consume_state_read_name(const char *path, struct consume_state *out);
struct pgokit_error *consume_state_remove_from_name(const char *path);

// The lock file of a total names the batch that is on its way in, and that batch's folder. All
// zeros is no claim.
struct consume_claim {
	struct consume_state state; // in version 1, only the batch
	// Containers may each have another folder under one path. 0 in version 1.
	uint64_t folder_id;
	char *folder;
};

struct pgokit_error *consume_claim_write(int lock, const struct consume_state *state,
                                         const char *folder);
struct pgokit_error *consume_claim_read(const char *path, struct consume_claim *out);
void consume_claim_free(struct consume_claim *claim);

// Whether the claim's path is known to lead elsewhere than it did for the claim's writer.
bool consume_claim_is_out_of_reach(const struct consume_claim *claim);
