// Changes the names and locations in a profile. Items whose keys become equal are summed.
#pragma once

#include "format/names/renames.h"
#include "sample/model.h"

// A flow-sensitive discriminator has eight base bits, and each of four passes adds six more bits.
enum sample_fs_pass {
	SAMPLE_FS_PASS_LAST,
	SAMPLE_FS_PASS_BASE,
	SAMPLE_FS_PASS_1,
	SAMPLE_FS_PASS_2,
	SAMPLE_FS_PASS_3,
};

// Clears the discriminator bits of the passes after `pass`, if the profile is flow-sensitive.
struct pgokit_error *sample_mask_discriminators(struct sample_profile *profile,
                                                enum sample_fs_pass pass);

// Renames functions, callers, targets and vtables.
struct pgokit_error *sample_rename(struct sample_profile *profile, const struct renames *renames);

// Keeps the top-level functions whose name, or whole context, matches the regular expression `keep`
// and does not match `drop`. Either may be NULL. A function that is known only by its MD5 also
// matches an expression whose text has that MD5.
struct pgokit_error *sample_select(struct sample_profile *profile, const char *keep,
                                   const char *drop);
