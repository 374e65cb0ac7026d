// The on-disk records from which an interrupted commit is recovered. batch.c has the protocol.
#pragma once

#include <stdint.h>

#include "consume/files.h"

struct consume_state {
	uint64_t batch;
	uint64_t old_total, new_total; // hashes of the total before and after the commit
};

struct pgokit_error *consume_state_write(const char *path, const struct consume_state *state);

// `out->batch` is 0 if there is no such file.
struct pgokit_error *consume_state_read(const char *path, struct consume_state *out);

// On a full disk, the state is appended to the name of one of the batch's files. A rename needs
// neither a block nor an inode.
struct pgokit_error *consume_state_write_in_name(const struct found_files *files,
                                                 const struct consume_state *state);

// `out->batch` is 0 if the name holds no state.
struct pgokit_error *consume_state_read_name(const char *path, struct consume_state *out);
struct pgokit_error *consume_state_remove_from_name(const char *path);

// A claim is the content of the total's lock file. It names the batch that is being committed, and
// that batch's folder. All zeros is no claim.
struct consume_claim {
	struct consume_state state; // in version 1, only the batch
	// Identifies the folder, since one path can mean a different folder in each container. It
	// is 0 in version 1.
	uint64_t folder_id;
	char *folder;
};

struct pgokit_error *consume_claim_write(int lock, const struct consume_state *state,
                                         const char *folder);
struct pgokit_error *consume_claim_read(const char *path, struct consume_claim *out);
void consume_claim_free(struct consume_claim *claim);

// Whether the claim's path is known not to lead to the folder that the claim's writer consumed.
bool consume_claim_is_out_of_reach(const struct consume_claim *claim);
