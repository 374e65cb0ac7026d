// What the writers of pages share. A page is page/common/page.html with styles and scripts,
// which cmake/report.cmake turns into bytes, and with elements that hold its data as JSON.
#pragma once

#include "format/json.h"

// Scripts find the main data of their page by this.
#define PAGE_MAIN_DATA "report-data"

// These write what comes before the data, and what comes after it.
void page_write_start(const unsigned char *page, struct buffer *out);
void page_write_end(const unsigned char *page, struct buffer *out);

// These enclose one JSON value. `id` must need no escapes.
void page_begin_data(const char *id, struct buffer *out);
void page_end_data(struct buffer *out);

static inline struct json_writer page_json(struct buffer *out)
{
	return (struct json_writer){ .out = out, .is_compact = true, .is_for_html_script = true };
}

// A JavaScript number would round the largest counts, so those are quoted. See exact() in text.js.
void page_count(struct json_writer *json, uint64_t count);
