// Finds the context that a debug location belongs to, and moves the contexts of calls that are not
// inlined to their callees. matcher.h defines the terms.
#pragma once

#include "apply/samples/matcher.h"

// Returns the key under which the profile has an instruction at this location: a line offset and
// discriminator, or a probe id.
struct sample_location sample_location_of(struct sample_matcher *matcher, LLVMMetadataRef location);

// Follows the inline stack of `location` down from `root`, the records of the function that
// contains the instruction. Returns the context that the instruction belongs to, or NULL if the
// profile has none or `root` is NULL. With `keep`, every context found on the way is marked
// SAMPLE_IN_PLACE.
struct sample_function *sample_context_of(struct sample_matcher *matcher,
                                          struct sample_function *root, LLVMMetadataRef location,
                                          bool keep);

// Clears SAMPLE_IN_PLACE on a context and on all the contexts nested in it.
void sample_unplace(struct sample_function *context);

// Settles a function: each of its contexts that is not marked SAMPLE_IN_PLACE is replaced by a call
// target record, and its counts are added to the callee's top-level records. Returns false when
// memory runs out.
bool sample_settle(struct sample_matcher *matcher, struct sample_unit *unit);
