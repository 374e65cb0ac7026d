// Running as much of one compilation as tells what it would look for in a profile.
#pragma once

#include "explain/survey/survey.h"
#include "toolchain/compile_commands.h"
#include "toolchain/compiler.h"

// Changes this process's working folder to the command's, but writes only in the workspace.
struct pgokit_error *survey_command(struct survey *survey, const struct compile_command *command,
                                    const struct workspace *workspace,
                                    const struct warnings *warnings);
