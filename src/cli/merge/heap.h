// Tuning of the C library's allocator, which a program may do and a library may not.
#pragma once

// Worth its small cost before a long job. Call it before starting threads.
void heap_prepare_for_merging(void);
