// perf.data, in the layout of a file or of a pipe, compressed or not.
#include "perf/data/data_file.h"
#include "perf/data/left_out.h"
#include "support/harness.h"

static struct binary_segment code = { 0x1000, 0x1000, 0, 0x1000, true };

static void check(const struct recorded_counts *recorded)
{
	uint64_t hits = 0;

	FOR_EACH(hit, &recorded->hits) {
		must_hold(hit->from - code.address < code.file_size, "samples are in the program");
		hits += hit->count;
	}
	must_hold(hits == recorded->samples_inside, "each sample is counted once");
	must_hold(recorded->traces_inside <= recorded->traces, "each trace is counted once");
	FOR_EACH(run, &recorded->runs)
		must_hold(run->from <= run->to && run->to - code.address < code.file_size,
		          "code runs forwards, and within one binary");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct binary program = { .path = "app",
		                        .build_id = str_from("BUILD ID"),
		                        .is_program = true,
		                        .segments = { &code, 1 } };
	const struct binary library = { .path = "lib",
		                        .build_id = str_from(""),
		                        .segments = { &code, 1 } };
	AUTO(collector_free) struct collector collector = { 0 };

	if (!succeeded(mapped_files_want(&collector.files, &program)) ||
	    !succeeded(mapped_files_want(&collector.files, &library)) ||
	    !succeeded(perf_data_read(as_file((struct str){ (const char *)data, size }),
	                              &collector)) ||
	    !succeeded(collector_finish(&collector, &ignored_warnings)) ||
	    !succeeded(left_out_check(&collector.files, &ignored_warnings)))
		return 0;
	FOR_EACH(binary, &collector.files.binaries)
		check(&binary->recorded);
	return 0;
}
