// Changing the names and locations in a profile. What becomes equal is added up.
#pragma once

#include "format/names/renames.h"
#include "sample/model.h"

// Flow-sensitive discriminators gain six bits in each of four passes, after eight in the base.
enum sample_fs_pass {
	SAMPLE_FS_PASS_LAST,
	SAMPLE_FS_PASS_BASE,
	SAMPLE_FS_PASS_1,
	SAMPLE_FS_PASS_2,
	SAMPLE_FS_PASS_3,
};

// Clears the bits of later passes, if the profile is flow-sensitive.
struct pgokit_error *sample_mask_discriminators(struct sample_profile *profile,
                                                enum sample_fs_pass pass);

// Renames functions, callers, targets and vtables.
struct pgokit_error *sample_rename(struct sample_profile *profile, const struct renames *renames);

// Keeps the top-level functions whose name, or whole context, matches the regular expression `keep`
// and not `drop`; either may be NULL. An MD5 name matches the expression that is exactly its name.
struct pgokit_error *sample_select(struct sample_profile *profile, const char *keep,
                                   const char *drop);
