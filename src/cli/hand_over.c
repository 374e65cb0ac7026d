#include "cli/hand_over.h"

#include <errno.h>

#include "base/io/path.h"
#include "base/memory.h"
#include "process/find.h"
#include "process/process.h"

#ifdef PGOKIT_STATIC
#define IS_STATIC true
#else
#define IS_STATIC false
#endif

struct pgokit_error *hand_over(const struct companion *companion, const char *command, int argc,
                               char **argv)
{
	if (IS_STATIC)
		return error_new(
			ERROR_UNSUPPORTED,
			"'pgokit %s' needs %s, which a static pgokit cannot load; install the "
			"full package",
			command, companion->loads);
	AUTO_FREE char *self = find_own_program();

	if (!self)
		return error_system(errno, "cannot tell where pgokit is, to find %s",
		                    companion->program);
	AUTO_FREE char *path = path_join(path_folder(self), companion->program);
	AUTO_FREE struct text_list words = { 0 };
	if (!path || !TEXT_LIST_APPEND(&words, path, command) ||
	    !text_list_append(&words, (const char *const *)argv, (size_t)argc))
		return error_no_memory();

	struct pgokit_error *err = process_become(&words);
	if (err->errnum != ENOENT)
		return err;
	error_free(err);
	return error_new(ERROR_UNSUPPORTED, "'pgokit %s' needs %s, which is built only with %s",
	                 command, path, companion->needs);
}
