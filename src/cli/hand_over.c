#include "cli/hand_over.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "base/io/path.h"
#include "base/memory.h"

// With links resolved, since pgokit may have been started through one.
static char *own_path(void)
{
#ifdef __APPLE__
	char path[PATH_MAX];
	uint32_t size = sizeof(path);

	return _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
#else
	return realpath("/proc/self/exe", NULL);
#endif
}

struct pgokit_error *hand_over(const struct companion *companion, const char *command, int argc,
                               char **argv)
{
	AUTO_FREE char *self = own_path();

	if (!self)
		return error_system(errno, "cannot tell where pgokit is, to find %s",
		                    companion->program);
	AUTO_FREE char *path = path_join(path_folder(self), companion->program);
	AUTO_FREE char **words = mem_array((size_t)argc + 3, sizeof(*words));
	if (!words || !path)
		return error_no_memory();
	words[0] = path;
	words[1] = (char *)command;
	memcpy(words + 2, argv, (size_t)argc * sizeof(*words));

	execv(path, words);
	if (errno != ENOENT)
		return error_system(errno, "cannot run %s", path);
	return error_new(ERROR_UNSUPPORTED, "'pgokit %s' needs %s, which is built only with %s",
	                 command, path, companion->needs);
}
