// The optimisation levels that clang and LLVM's pass pipelines share.
#pragma once

enum opt_level {
	LEVEL_O0,
	LEVEL_O1,
	LEVEL_O2,
	LEVEL_O3,
	LEVEL_OS,
	LEVEL_OZ,
};
