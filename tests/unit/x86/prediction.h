// Checks of a look-ahead's state that several tests share. `context` starts a failure's message.
#pragma once

#include "perf/trace/emulator/lookahead.h"
#include "stepped_child.h"

// Compares all registers but the flags with those of the child.
void compare_with_child(const struct machine_state *predicted, const struct child *child,
                        const char *context);

// Marks these registers as unknown, and overwrites them with random values.
void forget_registers(struct machine_state *state, uint64_t unknown, uint64_t *seed);

// Compares all that `partial` claims to know with `whole`.
void compare_known(const struct machine_state *partial, const struct machine_state *whole,
                   const char *context);
