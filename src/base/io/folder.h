// Scope-bound cleanup of a directory stream.
#pragma once

#include <dirent.h>

#include "base/memory.h"

static inline void folder_close(DIR **folder)
{
	if (*folder)
		closedir(TAKE(*folder));
}
