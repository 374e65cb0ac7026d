// Sample profiles: extbinary, binary, compact, gcov and text.
#include "sample/inspect/show.h"
#include "support/harness.h"

static const struct conversion lossless[] = {
	{ .output.format = OUTPUT_DEFAULT },
	{ .output.format = OUTPUT_TEXT },
	{ .output.format = OUTPUT_BINARY },
	{ .output.release = 12 },
	{ .output.release = 13 },
};

static const struct conversion lossy[] = {
	{ .samples.write = { .use_md5 = true, .split_layout = true } },
	{ .samples.layout = SAMPLE_LAYOUT_FLAT },
	{ .samples = { .layout = SAMPLE_LAYOUT_NESTED, .copy_into_base = true } },
	{ .samples.cold = { .threshold = 100, .merged_frames = 1, .trim = true } },
};

static void show(const struct profile_file *file)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	FOR_EACH(function, &file->samples.functions)
		sample_show_function(*function, &out);
	sample_show_json(&file->samples, &out);
	sample_show_hot_functions(&file->samples, 1, 0, &out);
	sample_show_symbols(&file->samples, &out);
	if (file->sample_origin.has_summary)
		sample_show_summary(&file->sample_origin.summary, &out);
	if (file->sample_origin.sections.len)
		sample_show_sections(&file->sample_origin, &out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };
	AUTO(buffer_free) struct buffer out = { 0 };
	const struct str bytes = { (const char *)data, size };

	if (!succeeded(open_profile(bytes, &loaded)) || loaded.file.format != PROFILE_SAMPLE)
		return NOT_MINE;
	try_lookups(bytes);
	if (!succeeded(profile_read(&loaded, &ignored_warnings)))
		return 0;
	show(&loaded.file);
	check_lossless(bytes, &lossless[size % ARRAY_LEN(lossless)]);
	check_lookups(bytes, size % 2 ? &lossless[0] : &lossy[0]);
	if (convert(bytes, &lossy[size % ARRAY_LEN(lossy)], &out))
		check_readable(&out);
	return 0;
}
