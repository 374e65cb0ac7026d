#include "library/constants.h"

#include "library/opts.h"

// Both sets are the bits that files hold.
_Static_assert((int)PGOKIT_ATTRIBUTE_WAS_INLINED == SAMPLE_WAS_INLINED &&
                       (int)PGOKIT_ATTRIBUTE_SHOULD_INLINE == SAMPLE_SHOULD_INLINE &&
                       (int)PGOKIT_ATTRIBUTE_COPIED_INTO_BASE == SAMPLE_COPIED_INTO_BASE,
               "attributes are passed on unconverted");

enum {
	COUNTERS = PGOKIT_PROFILE_FRONT_END | PGOKIT_PROFILE_IR,
	ANY_COUNTS = COUNTERS | PGOKIT_PROFILE_SAMPLES,
};

static const struct {
	uint32_t flag;
	uint32_t needs; // one of these kinds of counts
	uint64_t own;
} traits[] = {
	{ PGOKIT_PROFILE_IR, PGOKIT_PROFILE_IR, INSTR_IR },
	{ PGOKIT_PROFILE_CONTEXT_SENSITIVE, PGOKIT_PROFILE_IR, INSTR_CONTEXT_SENSITIVE },
	{ PGOKIT_PROFILE_ENTRY_FIRST, COUNTERS, INSTR_ENTRY_FIRST },
	{ PGOKIT_PROFILE_LOOP_ENTRIES, COUNTERS, INSTR_LOOP_ENTRIES },
	{ PGOKIT_PROFILE_BYTE_COVERAGE, COUNTERS, INSTR_BYTE_COVERAGE },
	{ PGOKIT_PROFILE_ENTRY_ONLY, COUNTERS, INSTR_ENTRY_ONLY },
	{ PGOKIT_PROFILE_CALLING_CONTEXTS, PGOKIT_PROFILE_SAMPLES, SAMPLE_CONTEXTS },
	{ PGOKIT_PROFILE_PSEUDO_PROBES, PGOKIT_PROFILE_SAMPLES, SAMPLE_PROBES },
	{ PGOKIT_PROFILE_PREINLINED, PGOKIT_PROFILE_SAMPLES, SAMPLE_PREINLINED },
	{ PGOKIT_PROFILE_FS_DISCRIMINATORS, PGOKIT_PROFILE_SAMPLES, SAMPLE_FS_DISCRIMINATORS },
	{ PGOKIT_PROFILE_PARTIAL, PGOKIT_PROFILE_SAMPLES, SAMPLE_PARTIAL },
	{ PGOKIT_PROFILE_UNIQUE_SUFFIXES, PGOKIT_PROFILE_SAMPLES, SAMPLE_UNIQUE_SUFFIXES },
};

bool value_kind_from_public(enum pgokit_value_kind kind, enum value_kind *out)
{
	*out = kind == PGOKIT_VALUE_CALL_TARGET  ? VALUE_CALL_TARGET
	       : kind == PGOKIT_VALUE_MEMOP_SIZE ? VALUE_MEMOP_SIZE
	                                         : VALUE_VTABLE;
	return *out != VALUE_VTABLE || kind == PGOKIT_VALUE_VTABLE;
}

uint32_t flags_to_public(const struct merged_profile *profile)
{
	uint64_t own = profile->is_sample ? profile->samples.flags : profile->instr.origin.flags;
	uint32_t flags = memprof_is_empty(&profile->memprof) ? 0 : PGOKIT_PROFILE_MEMPROF;

	if (profile->is_sample)
		flags |= PGOKIT_PROFILE_SAMPLES;
	else if (own & INSTR_IR)
		flags |= PGOKIT_PROFILE_IR;
	else if (profile->instr.records.len || profile->provenance.with_records.inputs)
		flags |= PGOKIT_PROFILE_FRONT_END;
	for (size_t i = 0; i < ARRAY_LEN(traits); i++)
		if ((flags & traits[i].needs) && (own & traits[i].own))
			flags |= traits[i].flag;
	return flags;
}

struct pgokit_error *flags_from_public(uint32_t flags, struct merged_profile *out)
{
	uint32_t left = flags & ~(uint32_t)ANY_COUNTS;
	uint64_t own = 0;

	if (__builtin_popcount(flags & ANY_COUNTS) != 1 || (flags & PGOKIT_PROFILE_MEMPROF))
		return error_new(ERROR_USAGE,
		                 "a builder's flags must have exactly one of "
		                 "PGOKIT_PROFILE_FRONT_END, _IR and _SAMPLES, and not _MEMPROF");
	for (size_t i = 0; i < ARRAY_LEN(traits); i++) {
		if (!(flags & traits[i].flag))
			continue;
		if (!(flags & traits[i].needs))
			return error_new(ERROR_USAGE, "the flag %#x is for another kind of profile",
			                 traits[i].flag);
		own |= traits[i].own;
		left &= ~traits[i].flag;
	}
	out->is_sample = flags & PGOKIT_PROFILE_SAMPLES;
	if (out->is_sample)
		out->samples.flags = (uint32_t)own;
	else
		out->instr.origin.flags = own;
	return left ? unknown_option() : NULL;
}
