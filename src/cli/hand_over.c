#include "cli/hand_over.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "base/buffer.h"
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
	AUTO(buffer_free) struct buffer path = { 0 };
	AUTO_FREE char *self = own_path();

	if (!self)
		return error_system(errno, "cannot tell where pgokit is, to find %s",
		                    companion->program);
	buffer_bytes(&path, self, (size_t)(strrchr(self, '/') - self) + 1);
	buffer_bytes(&path, companion->program, strlen(companion->program) + 1);
	AUTO_FREE char **words = mem_array((size_t)argc + 3, sizeof(*words));
	if (!words || path.failed)
		return error_no_memory();
	words[0] = path.data;
	words[1] = (char *)command;
	memcpy(words + 2, argv, (size_t)argc * sizeof(*words));

	execv(path.data, words);
	if (errno != ENOENT)
		return error_system(errno, "cannot run %s", path.data);
	return error_new(ERROR_UNSUPPORTED, "'pgokit %s' needs %s, which is built only with %s",
	                 command, path.data, companion->needs);
}
