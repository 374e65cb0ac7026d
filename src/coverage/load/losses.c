#include "coverage/load/losses.h"

enum {
	NAMED_BY_DEFAULT = 10
};

// Each follows "3 functions have".
static const char *const phrases[LOSS_KIND_COUNT] = {
	[LOSS_MISMATCHED] = "mismatched data and no place in the output, as the profile is from "
			    "other code of the same name",
	[LOSS_NO_REGIONS] = "no regions in the coverage mapping, and no place in the output",
	[LOSS_VARIANT] = "other code in an earlier program, and these runs are left out; "
			 "--merge-instantiations keeps them",
	[LOSS_NEGATIVE_COUNT] = "negative counts, which show as 0; threads without "
				"-fprofile-update=atomic, longjmp() and exit() cause those",
	[LOSS_DECISIONS] =
		"incomplete MC/DC data, as the profile lacks a bitmap or the mapping a condition",
	[LOSS_RAN_ELSEWHERE] =
		"code only in a program that was not given, and no place in the output",
};

static bool gets_warning(enum loss_kind kind, bool names_all)
{
	return kind != LOSS_RAN_ELSEWHERE || names_all;
}

bool losses_need_warning(const struct losses *losses, bool names_all)
{
	FOR_EACH(loss, losses)
		if (gets_warning(loss->kind, names_all))
			return true;
	return false;
}

static struct pgokit_error *warn_of_kind(const struct losses *losses, enum loss_kind kind,
                                         bool names_all, const struct warnings *warnings)
{
	AUTO(buffer_free) struct buffer list = { 0 };
	size_t count = 0;

	FOR_EACH(loss, losses) {
		if (loss->kind != kind || (++count > NAMED_BY_DEFAULT && !names_all))
			continue;
		buffer_printf(&list, "\n  %.*s", STR_ARGS(loss->name));
		if (loss->file)
			buffer_printf(&list, " at %s:%u", loss->file->path, loss->line);
		buffer_printf(&list, " in %s", loss->object);
	}
	if (count > NAMED_BY_DEFAULT && !names_all)
		buffer_printf(&list, "\n  and %zu more, which --dump names",
		              count - NAMED_BY_DEFAULT);
	buffer_char(&list, '\0');
	if (count && !list.failed)
		warning(warnings, "%zu %s %s:%s", count,
		        count == 1 ? "function has" : "functions have", phrases[kind], list.data);
	return buffer_error(&list);
}

struct pgokit_error *warn_of_losses(const struct losses *losses, bool names_all,
                                    const struct warnings *warnings)
{
	struct pgokit_error *err = NULL;

	for (enum loss_kind kind = 0; !err && kind < LOSS_KIND_COUNT; kind++)
		if (gets_warning(kind, names_all))
			err = warn_of_kind(losses, kind, names_all, warnings);
	return err;
}
