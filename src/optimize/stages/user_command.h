// The training and the benchmark: commands of the user's that run a build's programs.
#pragma once

#include "optimize/build/builder.h"

// How to mend a command that has failed on this build. `goal` is what to say if it did start.
const char *user_command_advise(struct job *job, const struct text_list *command,
                                const struct build *build, const char *goal);

// Whether the command starts with a program that this build should have made, but has not.
bool user_command_lacks_program(struct job *job, const struct text_list *command,
                                const struct build *build);
