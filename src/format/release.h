// The LLVM releases that pgokit writes for.
#pragma once

enum {
	OLDEST_TARGET_RELEASE = 11,
	NEWEST_RELEASE = 23,
};
