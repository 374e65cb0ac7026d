// Child processes, and a temporary directory for them.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "cli/common/options.h"

// From now on, a signal to stop is passed to the running child and remembered, and no new child
// starts. So the launcher can tidy up, and then call process_finish().
void process_catch_signals(void);

bool process_was_interrupted(void);

// Stops here if a signal came, and otherwise lets the next one have its usual effect.
void process_release_signals(void);

// `*status` is as a shell gives it: the exit code, or 128 plus the signal that ended the child.
struct pgokit_error *process_run(const struct text_list *command, int *status);

// Runs it on the file `input`, and holds back its standard error, by way of a file in `folder`.
struct pgokit_error *process_feed(const struct text_list *command, const char *input,
                                  const char *folder, struct buffer *errors, int *status);

// Runs it without input, and with `folder` for temporary files. Keeps only its standard error.
struct pgokit_error *process_ask(const struct text_list *command, const char *folder,
                                 struct buffer *errors, int *status);

// Calls `run` in a child process, whose exit code it returns.
struct pgokit_error *process_fork(const char *name, int (*run)(void *context), void *context,
                                  int *status);

// The same in two halves, for several children at once. While waiting, a signal to stop is passed
// to `watched`, unless that is 0.
struct pgokit_error *process_start(const char *name, int (*run)(void *context), void *context,
                                   pid_t *child);
struct pgokit_error *process_wait_any(pid_t watched, pid_t *child, int *status);

// Becomes the command, and so returns only on failure.
struct pgokit_error *process_become(const struct text_list *command);

// Ends this process: by the signal that was caught, or else with `status`.
void process_finish(int status) __attribute__((noreturn));

// Free the path after removing the folder.
struct pgokit_error *temporary_folder_create(char **out);
void temporary_folder_remove(const char *path);
