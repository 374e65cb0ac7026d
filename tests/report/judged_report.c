// Usage: judged-report TEXT_FILE PAGE
//
// Writes a report that has every part that comes from a program's code. The contents of TEXT_FILE
// stand in each place that takes text.
#include <stdio.h>

#include "base/io/output.h"
#include "report/html.h"

#define CHECK(done) ((done) ? (void)0 : abort())

static void add_function(struct report *report, struct str name, struct report_place place,
                         uint64_t total, uint64_t applied)
{
	struct report_function *function = report_get_function(report, name);

	CHECK(function);
	*function = (struct report_function){ name, place, total, total, 1, applied, 0, false, 0 };
	report->total += total;
	report->judged += total;
	report->applied += applied;
}

static void add_heat(struct report_source *source, uint32_t line, uint64_t count)
{
	CHECK(VECTOR_PUSH(&source->heat, (struct report_heat){ line, count, 1 }));
}

static void add_remark(struct report_source *source, uint32_t line, enum report_remark_kind kind,
                       struct str text)
{
	CHECK(VECTOR_PUSH(&source->remarks, (struct report_remark){ line, kind, text }));
}

static void add_plain_parts(struct report *report)
{
	struct report_source *source = report_get_source(report, str_from("src/a.c"));
	struct report_source *missing = report_get_source(report, str_from("gone.c"));
	struct report_loss loss = { .function = str_from("stale"),
		                    .place = { str_from("src/a.c"), 6 },
		                    .count = 200,
		                    .cause = str_from("control flow changed"),
		                    .fix = str_from("Train again.") };

	CHECK(source && missing);
	source->text = str_from("int fresh(int n)\r\n{\r\n\treturn step(n);\r\n}\r\n\r\n"
	                        "int stale(void) { return 0; }\r\n");
	add_heat(source, 3, 5);
	add_heat(source, 3, 700);
	add_heat(source, 3, 6);
	add_heat(source, 1, 40);
	add_heat(source, 900, 2);
	add_remark(source, 3, REPORT_PASSED, str_from("step inlined"));
	add_remark(source, 3, REPORT_MISSED, str_from("not vectorised"));
	add_remark(source, 3, REPORT_PASSED, str_from("step inlined"));
	add_heat(missing, 12, 1);
	add_function(report, str_from("fresh"), (struct report_place){ source->path, 1 }, 700, 700);
	add_function(report, loss.function, loss.place, 200, 0);
	CHECK(VECTOR_PUSH(&report->losses, loss));
}

static void add_text_everywhere(struct report *report, struct str text)
{
	struct report_source *source = report_get_source(report, text);
	struct report_place place = { text, 1 };

	CHECK(source);
	source->text = text;
	add_heat(source, 1, 100);
	add_remark(source, 1, REPORT_NOTE, text);
	add_function(report, text, place, 100, 0);
	report->title = text;
	CHECK(VECTOR_PUSH(&report->losses,
	                  (struct report_loss){ text, place, 100, text, text, text }));
	CHECK(VECTOR_PUSH(&report->gaps, (struct report_gap){ text, 8, 2 }));
	CHECK(VECTOR_PUSH(&report->problems, (struct report_problem){ text, text, text }));
	CHECK(VECTOR_PUSH(&report->notes, text));
}

int main(int argc, char **argv)
{
	AUTO(report_free) struct report report = { .kind = REPORT_COUNTERS, .is_judged = true };
	AUTO(buffer_free) struct buffer page = { 0 };
	static char text[1 << 20];
	FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;

	CHECK(file);
	size_t len = fread(text, 1, sizeof(text), file);
	fclose(file);
	add_text_everywhere(&report, (struct str){ text, len });
	add_plain_parts(&report);
	CHECK(!report_write_html(&report, NULL, &page) && !output_write(argv[2], &page));
	return 0;
}
