#include "sample/transform/rewrite.h"

#include "format/names/name_filter.h"
#include "sample/add.h"
#include "sample/order.h"
#include "sample/symbols.h"

static bool rebuild_function(struct sample_profile *profile, struct sample_function *function,
                             uint32_t mask)
{
	FOR_EACH(line, &function->lines)
		line->location.discriminator &= mask;
	FOR_EACH(site, &function->vtables)
		site->location.discriminator &= mask;
	FOR_EACH(inlinee, &function->inlinees) {
		inlinee->location.discriminator &= mask;
		if (!rebuild_function(profile, inlinee->function, mask))
			return false;
	}
	return sample_normalize(profile, function);
}

// Masks the discriminators, then sorts the arrays and rebuilds the index. Items whose keys have
// become equal are summed.
static struct pgokit_error *rebuild(struct sample_profile *profile, uint32_t mask)
{
	AUTO_FREE struct sample_function_list old = sample_profile_take_functions(profile);

	FOR_EACH(function, &old)
		if (!rebuild_function(profile, *function, mask) ||
		    !sample_adopt(profile, *function))
			return error_no_memory();
	return NULL;
}

struct pgokit_error *sample_mask_discriminators(struct sample_profile *profile,
                                                enum sample_fs_pass pass)
{
	if (pass == SAMPLE_FS_PASS_LAST || !(profile->flags & SAMPLE_FS_DISCRIMINATORS))
		return NULL;
	return rebuild(profile, (UINT32_C(1) << (8 + 6 * (pass - SAMPLE_FS_PASS_BASE))) - 1);
}

struct renamer {
	struct sample_profile *profile;
	const struct renames *renames;
};

static bool rename_one(void *context, const struct name **name)
{
	const struct renamer *renamer = context;
	const struct name *new_name = renames_find(renamer->renames, (*name)->hash);

	if (new_name)
		*name = sample_name(renamer->profile, name_str(new_name));
	return *name != NULL;
}

struct pgokit_error *sample_rename(struct sample_profile *profile, const struct renames *renames)
{
	FOR_EACH(function, &profile->functions)
		if (!sample_visit_names(*function, rename_one,
		                        &(struct renamer){ profile, renames }))
			return error_no_memory();
	return rebuild(profile, UINT32_MAX);
}

struct pattern {
	struct name_filter filter;
	uint64_t hash;
	bool is_set;
};

struct selector {
	struct pattern keep, drop;
	struct buffer text;
};

static struct pgokit_error *compile(struct pattern *pattern, const char *text)
{
	pattern->is_set = text && *text;
	pattern->hash = pattern->is_set ? name_hash(str_from(text)) : 0;
	return name_filter_init(&pattern->filter, text, NULL);
}

static bool matches(const struct pattern *pattern, const struct sample_function *function,
                    const char *text)
{
	return name_filter_keeps(&pattern->filter, text) ||
	       (function->name->hash == pattern->hash && sample_name_is_hash(function->name));
}

static bool is_selected(void *context, const struct sample_function *function)
{
	struct selector *s = context;

	s->text.len = 0;
	sample_print_context(&s->text, function);
	buffer_char(&s->text, '\0');
	return !s->text.failed && matches(&s->keep, function, s->text.data) &&
	       !(s->drop.is_set && matches(&s->drop, function, s->text.data));
}

struct pgokit_error *sample_select(struct sample_profile *profile, const char *keep,
                                   const char *drop)
{
	struct selector s = { 0 };
	struct pgokit_error *err;

	if (!(err = compile(&s.keep, keep)) && !(err = compile(&s.drop, drop)) &&
	    (s.keep.is_set || s.drop.is_set)) {
		sample_profile_filter(profile, is_selected, &s);
		err = buffer_error(&s.text);
	}
	name_filter_free(&s.keep.filter);
	name_filter_free(&s.drop.filter);
	buffer_free(&s.text);
	return err;
}
