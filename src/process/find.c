#include "process/find.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/io/path.h"
#include "base/memory.h"

char *find_program(const char *name)
{
	const char *variable = getenv("PATH");
	struct str folders = str_from(variable ? variable : "/bin:/usr/bin"), folder;

	if (strchr(name, '/'))
		return strdup(name);
	for (bool has_more = true; has_more;) {
		has_more = str_split(folders, ':', &folder, &folders);
		AUTO_FREE char *path = path_join(folder.len ? folder : str_from("."), name);
		struct stat status;
		if (path && access(path, X_OK) == 0 && stat(path, &status) == 0 &&
		    S_ISREG(status.st_mode))
			return TAKE(path);
	}
	return NULL;
}

char *find_program_of_process(pid_t pid)
{
	char link[sizeof("/proc/-2147483648/exe")];

	snprintf(link, sizeof(link), "/proc/%d/exe", (int)pid);
	AUTO_FREE char *path = realpath(link, NULL);
	return output_is_same_file(path, link) ? TAKE(path) : strdup(link);
}

char *find_own_program(void)
{
	return realpath("/proc/self/exe", NULL);
}
