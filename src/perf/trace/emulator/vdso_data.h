// The kernel's clock data, which the code in the vDSO reads from the pages just below itself.
//
// process_vm_readv() cannot read those pages. But all processes with the same clocks share them, so
// our own serve instead.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// A zeroed struct has checked nothing yet.
struct vdso_data {
	// These have a bit for each page, counting down from our vDSO.
	uint32_t probed, readable;
	pid_t same_clocks; // the last thread that was found to have our clocks
};

// Copies the page with number `wanted`, which thread `pid` reads from code in the page with number
// `code_number` and contents `code`. Returns false unless that is the vDSO reading its data.
bool vdso_data_copy(struct vdso_data *data, pid_t pid, uint64_t code_number, const uint8_t *code,
                    uint64_t wanted, uint8_t *out);
