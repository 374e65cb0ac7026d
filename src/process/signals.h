// The signals that ask a program to stop: SIGHUP, SIGINT, SIGPIPE, SIGQUIT and SIGTERM.
//
// A command that has child processes or a temporary folder catches them, so that it can tidy up
// before it ends. A signal that the process was started to ignore, as under nohup, stays ignored.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// From now on such a signal is only remembered, and passed to the child that is being waited for.
// A child that starts after the signal ends by it at once.
void stop_signals_catch(void);

bool stop_signal_came(void);

// Ends this process by the signal that came, if any. Otherwise, the next one has its usual effect.
void stop_signals_release(void);

// Passes signals to `child` from now on, and also one that has already come. 0 stands for no child.
void stop_signals_forward_to(pid_t child);

// Makes a write beyond the file size limit fail instead of ending this process, so that a temporary
// file can be removed. The release puts back what the process was started with, for a child.
void file_size_signal_catch(void);
void file_size_signal_release(void);
