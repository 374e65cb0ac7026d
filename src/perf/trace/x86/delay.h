// How much longer than usual an instruction takes.
#pragma once

#include "perf/trace/x86/decoded.h"

// Returns about how many ordinary instructions could run in the extra time. It is 0 for all but a
// few kinds, whose cost is high on every current processor.
uint16_t instruction_delay(const ZydisDecodedInstruction *instruction);
