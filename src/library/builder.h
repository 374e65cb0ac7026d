// What stands behind the public builder and its drafts. A draft only lists what it was given. The
// lists are sorted and added up when the builder writes, so a draft stays valid after that.
#pragma once

#include <pgokit/pgokit.h>

#include "profile/merge.h"

struct draft_site {
	enum value_kind kind;
	struct value_site values;
};

struct draft_inlinee {
	struct sample_location location;
	const struct pgokit_draft *draft;
};

struct pgokit_draft {
	struct pgokit_builder *builder;
	const struct name *name;
	uint64_t hash;

	struct instr_record record; // without its name, hash and sites
	VECTOR(struct draft_site) sites;

	unsigned depth; // of inlining
	bool has_total;
	uint32_t attributes;
	uint64_t total, head;
	VECTOR(struct sample_line) lines;
	VECTOR(struct sample_line) vtables;
	VECTOR(struct draft_inlinee) inlinees;
	VECTOR(struct sample_frame) callers;
};

struct pgokit_builder {
	struct merged_profile base; // the names, and all that the profile has besides its records
	VECTOR(struct pgokit_draft *) drafts; // inlinees too
	bool takes_bitmaps;
	struct warnings warnings;
	struct arena arena; // holds the drafts, and the arrays that their lists point to
};

// Fills an empty profile, which then borrows from the builder.
struct pgokit_error *builder_assemble(struct pgokit_builder *builder, struct merged_profile *out);

void draft_free(struct pgokit_draft *draft);
