// perf.data, in the layout of a file or of a pipe, compressed or not.
#include "perf/data/data_file.h"
#include "perf/data/left_out.h"
#include "support/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct binary_segment code = { 0x1000, 0x1000, 0, 0x1000, true };
	const struct binary program = { .path = "app",
		                        .build_id = str_from("BUILD ID"),
		                        .segments = { &code, 1 } };
	AUTO(collector_free) struct collector collector = { 0 };
	uint64_t hits = 0;

	if (!succeeded(mapped_files_want(&collector.files, &program)) ||
	    !succeeded(perf_data_read(as_file((struct str){ (const char *)data, size }),
	                              &collector)) ||
	    !succeeded(collector_finish(&collector, &ignored_warnings)) ||
	    !succeeded(left_out_check(&collector.files, &ignored_warnings)))
		return 0;
	const struct recorded_counts *recorded = &collector.files.binaries.items->recorded;
	FOR_EACH(hit, &recorded->hits) {
		must_hold(hit->from - code.address < code.file_size, "samples are in the program");
		hits += hit->count;
	}
	must_hold(hits == recorded->samples_inside, "each sample is counted once");
	FOR_EACH(run, &recorded->runs)
		must_hold(run->from <= run->to, "code runs forwards");
	return 0;
}
