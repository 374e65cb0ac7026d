#include "apply/samples/remarks.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "format/yaml_writer.h"
#include "ir/values.h"

static void write_field(struct buffer *yaml, const char *lead, const char *key, struct str value)
{
	yaml_write_key(yaml, lead, key);
	yaml_write_text(yaml, value);
	buffer_char(yaml, '\n');
}

static void write_place(struct buffer *yaml, const char *lead, struct ir_place place)
{
	if (!yaml || !place.file.len)
		return;
	yaml_write_key(yaml, lead, "DebugLoc");
	buffer_text(yaml, "{ File: ");
	// Inside YAML braces, a comma ends an unquoted value, so a file name with one needs quotes.
	size_t start = yaml->len;
	yaml_write_text(yaml, place.file);
	if (!yaml->failed && !strchr("'\"", yaml->data[start]) && str_contains(place.file, ",")) {
		yaml->len = start;
		buffer_char(yaml, '\'');
		buffer_str(yaml, place.file);
		buffer_char(yaml, '\'');
	}
	buffer_printf(yaml, ", Line: %" PRIu32 ", Column: %" PRIu32 " }\n", place.line,
	              place.column);
}

static void print_place(struct buffer *text, struct ir_place place)
{
	buffer_str(text, place.file.len ? place.file : str_from("<unknown>"));
	buffer_printf(text, ":%" PRIu32 ":%" PRIu32, place.line, place.column);
}

struct remark remark_begin(const struct remarks *remarks, enum remark_kind kind, const char *pass,
                           const char *name, LLVMValueRef function, LLVMMetadataRef location)
{
	static const char *const tags[] = { "Passed", "Missed", "Analysis" };
	struct ir_place place = ir_location_place(location);
	struct remark remark = {
		.text = kind == REMARK_ANALYSIS ? NULL : remarks->text,
		.yaml = remarks->yaml,
		// In LLVM, the code that matches samples to instructions is a pass of its own name.
		.clang_pass = kind == REMARK_ANALYSIS ? "sample-profile-impl" : pass,
		.sinks = remarks,
		.kind = kind,
		.place = place,
	};

	if (remarks->clang && clang_remarks_want(remarks->clang, kind, remark.clang_pass)) {
		remark.clang = &remarks->clang->text;
		clang_remark_begin(remarks->clang, place);
	}
	if (remark.text && remarks->take) {
		remark.text->len = 0;
	} else if (remark.text) {
		buffer_text(remark.text, "remark: ");
		print_place(remark.text, place);
		buffer_text(remark.text, ": ");
	}
	if (remark.yaml) {
		buffer_printf(remark.yaml, "--- !%s\n", tags[kind]);
		write_field(remark.yaml, "", "Pass", str_from(pass));
		write_field(remark.yaml, "", "Name", str_from(name));
		write_place(remark.yaml, "", place);
		write_field(remark.yaml, "", "Function", ir_name(function));
		buffer_text(remark.yaml, "Args:\n");
	}
	return remark;
}

void remark_value(struct remark remark, const char *key, struct str value)
{
	if (remark.text)
		buffer_str(remark.text, value);
	if (remark.clang)
		buffer_str(remark.clang, value);
	if (remark.yaml)
		write_field(remark.yaml, "  - ", key, value);
}

void remark_words(struct remark remark, const char *words)
{
	remark_value(remark, "String", str_from(words));
}

void remark_clang_words(struct remark remark, const char *words)
{
	if (remark.clang)
		buffer_text(remark.clang, words);
}

void remark_number(struct remark remark, const char *key, uint64_t value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRIu64, value);
	remark_value(remark, key, str_from(digits));
}

void remark_signed(struct remark remark, const char *key, int value)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%d", value);
	remark_value(remark, key, str_from(digits));
}

void remark_function(struct remark remark, const char *key, LLVMValueRef function)
{
	remark_value(remark, key, ir_name(function));
	write_place(remark.yaml, "    ", ir_subprogram_place(ir_subprogram(function)));
}

void remark_location(struct remark remark, const char *key, LLVMMetadataRef location)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct ir_place place = ir_location_place(location);

	print_place(&text, place);
	remark_value(remark, key, buffer_contents(&text));
	write_place(remark.yaml, "    ", place);
	if (remark.text)
		remark.text->failed |= text.failed;
	if (remark.yaml)
		remark.yaml->failed |= text.failed;
	if (remark.clang)
		remark.clang->failed |= text.failed;
}

void remark_end(struct remark remark)
{
	if (remark.text && remark.sinks->take)
		remark.sinks->take(remark.sinks->context, remark.kind, remark.place,
		                   buffer_contents(remark.text));
	else if (remark.text)
		buffer_char(remark.text, '\n');
	if (remark.yaml)
		buffer_text(remark.yaml, "...\n");
	if (remark.clang)
		clang_remark_end(remark.sinks->clang, remark.kind, remark.clang_pass);
}
