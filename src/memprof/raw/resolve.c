// Symbolising raw contexts, which turns stacks of addresses into allocations and call sites grouped
// by function.
#include "base/numbers.h"
#include "memprof/raw/raw.h"

// One symbolised address in the current process.
struct site {
	struct memprof_frames frames;
	// The functions of the frames from this index outwards already have a call site for this
	// address.
	size_t first_listed;
};

struct resolution {
	const struct memprof_raw *raw;
	const struct memprof_resolver *resolver;
	struct memprof_profile *profile;
	size_t process;
	VECTOR(struct site) sites;
	struct table sites_by_address;
	VECTOR(struct memprof_frame) frames; // of the current context
};

static void resolution_free(struct resolution *resolution)
{
	free(resolution->sites.items);
	table_free(&resolution->sites_by_address);
	free(resolution->frames.items);
}

static struct pgokit_error *find_site(struct resolution *resolution, uint64_t address,
                                      size_t *index)
{
	struct memprof_frames frames = { 0 };
	struct pgokit_error *err;

	if (table_get_index(&resolution->sites_by_address, address, index))
		return NULL;
	*index = resolution->sites.len;
	if ((err = resolution->resolver->resolve(
		     resolution->resolver->context,
		     &resolution->raw->processes.items[resolution->process], address, &frames)))
		return err;
	if (!VECTOR_PUSH(&resolution->sites, (struct site){ frames, frames.len }) ||
	    !table_add_index(&resolution->sites_by_address, address, *index))
		return error_no_memory();
	return NULL;
}

static bool list_calls(struct memprof_profile *profile, struct site *site, size_t first)
{
	if (first >= site->first_listed)
		return true;

	uint32_t stack = memprof_stacks_add(&profile->stacks, site->frames.items, site->frames.len);
	for (size_t i = first; i < site->first_listed; i++)
		if (!stack || !memprof_add_call(profile, site->frames.items[i].function, stack,
		                                (struct memprof_guids){ 0 }))
			return false;
	site->first_listed = first;
	return true;
}

static struct pgokit_error *collect_frames(struct resolution *resolution,
                                           const struct memprof_raw_context *context)
{
	struct pgokit_error *err;
	size_t index;

	if (context->process != resolution->process) {
		resolution->process = context->process;
		resolution->sites.len = 0;
		table_clear(&resolution->sites_by_address);
	}
	resolution->frames.len = 0;
	for (size_t at = 0; at < context->addresses.len; at += sizeof(uint64_t)) {
		if ((err = find_site(resolution, load_u64(context->addresses.data + at, false),
		                     &index)))
			return err;
		struct site *site = &resolution->sites.items[index];
		// The innermost frame of a context is the allocation site, so it is not a call
		// site.
		if (!list_calls(resolution->profile, site, resolution->frames.len ? 0 : 1))
			return error_no_memory();
		FOR_EACH(frame, &site->frames)
			if (!VECTOR_PUSH(&resolution->frames, *frame))
				return error_no_memory();
	}
	return NULL;
}

// The compiler may read the profile before or after inlining, so each function that the allocation
// was inlined into gets a copy.
static bool add_allocations(struct resolution *resolution, size_t context,
                            struct memprof_raw_origins *origins)
{
	struct memprof_profile *profile = resolution->profile;
	uint32_t stack = memprof_stacks_add(&profile->stacks, resolution->frames.items,
	                                    resolution->frames.len);

	FOR_EACH(frame, &resolution->frames) {
		if (!stack || !memprof_add_function(profile, frame->function) ||
		    !memprof_add_allocation(profile, frame->function, stack,
		                            &resolution->raw->contexts.items[context].info) ||
		    !VECTOR_PUSH(&origins->contexts, context))
			return false;
		if (!frame->is_inline)
			break;
	}
	origins->resolved_contexts++;
	return true;
}

struct pgokit_error *memprof_raw_resolve(const struct memprof_raw *raw,
                                         const struct memprof_resolver *resolver,
                                         struct memprof_raw_origins *origins,
                                         struct memprof_profile *out)
{
	AUTO(resolution_free) struct resolution resolution = { .raw = raw,
		                                               .resolver = resolver,
		                                               .profile = out };
	struct pgokit_error *err;

	out->overflowed = raw->overflowed;
	for (size_t context = 0; context < raw->contexts.len; context++) {
		if ((err = collect_frames(&resolution, &raw->contexts.items[context])))
			return err;
		if (resolution.frames.len && !add_allocations(&resolution, context, origins))
			return error_no_memory();
	}
	FOR_EACH(call, &out->calls)
		if (!memprof_add_function(out, call->function))
			return error_no_memory();
	return NULL;
}
