#include "report/page.h"

#include <inttypes.h>

#define DATA_MARK "REPORT_DATA"
#define LARGEST_EXACT_DOUBLE (UINT64_C(1) << 53)

void page_write_start(const unsigned char *page, struct buffer *out)
{
	const char *start = (const char *)page;

	buffer_bytes(out, start, (size_t)(strstr(start, DATA_MARK) - start));
}

void page_write_end(const unsigned char *page, struct buffer *out)
{
	buffer_text(out, strstr((const char *)page, DATA_MARK) + strlen(DATA_MARK));
}

void page_begin_data(const char *id, struct buffer *out)
{
	buffer_printf(out, "<script id=\"%s\" type=\"application/json\">", id);
}

void page_end_data(struct buffer *out)
{
	buffer_text(out, "</script>\n");
}

void page_count(struct json_writer *json, uint64_t count)
{
	if (count > LARGEST_EXACT_DOUBLE)
		buffer_printf(json_value(json, NULL), "\"%" PRIu64 "\"", count);
	else
		json_number(json, NULL, count);
}
