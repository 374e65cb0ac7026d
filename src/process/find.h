// Finding the file of a program. Free each result; it is NULL if the file cannot be found.
#pragma once

#include <sys/types.h>

// The file that a shell would run for `name`. A name with a slash is returned as it is.
char *find_program(const char *name);

// The executable of a running process. Its own path is preferred, because messages and the search
// for a debug file use it. If the file has been moved or replaced, this is its link in /proc.
char *find_program_of_process(pid_t pid);

// Our own executable, with links resolved.
char *find_own_program(void);
