// Tuning of the C library's allocator, which a program may do and a library may not.
#pragma once

// Worth its small cost before a long job. Call it before starting threads.
// `first_input`, which may be NULL, tells the size of the job.
void heap_prepare_for_long_job(const char *first_input);
