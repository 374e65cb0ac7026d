#include "format/names/name_filter.h"

#include <stddef.h>

static struct pgokit_error *compile(regex_t *regex, bool *compiled, const char *pattern)
{
	char reason[128];

	if (!pattern || !*pattern)
		return NULL;
	int status = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	*compiled = status == 0;
	if (*compiled)
		return NULL;
	regerror(status, regex, reason, sizeof(reason));
	return error_new(ERROR_USAGE, "'%s' is not a regular expression: %s", pattern, reason);
}

struct pgokit_error *name_filter_init(struct name_filter *filter, const char *keep,
                                      const char *drop)
{
	struct pgokit_error *err = compile(&filter->keep, &filter->has_keep, keep);

	return err ? err : compile(&filter->drop, &filter->has_drop, drop);
}

bool name_filter_keeps(const struct name_filter *filter, const char *name)
{
	return (!filter->has_keep || regexec(&filter->keep, name, 0, NULL, 0) == 0) &&
	       (!filter->has_drop || regexec(&filter->drop, name, 0, NULL, 0) != 0);
}

void name_filter_free(struct name_filter *filter)
{
	if (filter->has_keep)
		regfree(&filter->keep);
	if (filter->has_drop)
		regfree(&filter->drop);
}
