#include "ir/pipeline/clang_remarks.h"

#include <inttypes.h>

#include "base/memory.h"
#include "ir/passes.h"
#include "ir/values.h"

const char *const remark_option_names[REMARK_KIND_COUNT] = { "pass", "pass-missed",
	                                                     "pass-analysis" };

// LLVM's C interface gives only the text of a remark, so its pass and kind are told from its words.
// The first entry that matches counts. Clang hides those without a pass, as too many to be of use.
static const struct {
	const char *words, *pass;
	enum remark_kind kind;
} known_remarks[] = {
	{ " because its definition is unavailable", NULL, REMARK_MISSED },
	{ "' inlined into '", "inline", REMARK_PASSED },
	{ " inlined into ", "inline", REMARK_MISSED },
	{ "Promote indirect call to ", "pgo-icall-prom", REMARK_PASSED },
	{ "Cannot promote indirect call", "pgo-icall-prom", REMARK_MISSED },
	{ " versions", "pgo-memop-opt", REMARK_PASSED },
};

struct pgokit_error *clang_remarks_init(struct clang_remarks *remarks,
                                        const char *const patterns[REMARK_KIND_COUNT])
{
	for (enum remark_kind kind = 0; kind < REMARK_KIND_COUNT; kind++) {
		if (!patterns[kind])
			continue;
		if (regcomp(&remarks->passes[kind], patterns[kind], REG_EXTENDED | REG_NOSUB) != 0)
			return error_new(ERROR_USAGE, "-R%s=%s: not a valid regular expression",
			                 remark_option_names[kind], patterns[kind]);
		remarks->is_on[kind] = true;
	}
	return NULL;
}

bool clang_remarks_are_on(const struct clang_remarks *remarks)
{
	return remarks->is_on[REMARK_PASSED] || remarks->is_on[REMARK_MISSED] ||
	       remarks->is_on[REMARK_ANALYSIS];
}

bool clang_remarks_want(const struct clang_remarks *remarks, enum remark_kind kind,
                        const char *pass)
{
	return remarks->is_on[kind] && regexec(&remarks->passes[kind], pass, 0, NULL, 0) == 0;
}

void clang_remark_begin(struct clang_remarks *remarks, struct ir_place place)
{
	if (place.line) {
		AUTO_FREE char *path = ir_place_path(place);
		remarks->text.failed |= !path;
		buffer_text(&remarks->text, path ? path : "");
		buffer_printf(&remarks->text, ":%" PRIu32 ":%" PRIu32 ": ", place.line,
		              place.column ? place.column : 1);
	}
	buffer_text(&remarks->text, "remark: ");
}

void clang_remark_end(struct clang_remarks *remarks, enum remark_kind kind, const char *pass)
{
	buffer_printf(&remarks->text, " [-R%s=%s]\n", remark_option_names[kind], pass);
}

// Takes "FILE:LINE:COLUMN: " off the start of the text. The file's name may hold any of that too.
static struct ir_place take_place(const char **text)
{
	for (const char *end = *text; (end = strstr(end, ": ")); end++) {
		struct str rest = { *text, (size_t)(end - *text) }, line, column;
		uint64_t line_number, column_number;
		if (str_split_last(rest, ':', &rest, &column) &&
		    str_split_last(rest, ':', &rest, &line) && str_to_u64(line, 10, &line_number) &&
		    str_to_u64(column, 10, &column_number)) {
			*text = end + strlen(": ");
			return (struct ir_place){ .file = rest,
				                  .line = (uint32_t)line_number,
				                  .column = (uint32_t)column_number };
		}
	}
	return (struct ir_place){ .file = str_from("") };
}

static void collect(void *context, const char *text)
{
	struct clang_remarks *remarks = context;
	struct ir_place place = take_place(&text);
	size_t i = 0;

	while (i < ARRAY_LEN(known_remarks) && !strstr(text, known_remarks[i].words))
		i++;
	if (i == ARRAY_LEN(known_remarks) || !known_remarks[i].pass ||
	    !clang_remarks_want(remarks, known_remarks[i].kind, known_remarks[i].pass))
		return;
	LLVMMetadataRef neighbour = table_get(&remarks->subprograms_by_file, str_hash(place.file));
	place.directory = ir_subprogram_place(neighbour).directory;
	clang_remark_begin(remarks, place);
	buffer_text(&remarks->text, text);
	clang_remark_end(remarks, known_remarks[i].kind, known_remarks[i].pass);
}

static void note_files(struct clang_remarks *remarks, const struct ir_module *ir)
{
	for (LLVMValueRef function = NULL; (function = ir_next_definition(ir, function));) {
		LLVMMetadataRef subprogram = ir_subprogram(function);
		uint64_t key = subprogram ? str_hash(ir_subprogram_place(subprogram).file) : 0;
		if (subprogram && !table_get(&remarks->subprograms_by_file, key))
			remarks->text.failed |=
				!table_add(&remarks->subprograms_by_file, key, subprogram);
	}
}

void clang_remarks_listen(struct clang_remarks *remarks, struct ir_module *ir)
{
	bool is_on = remarks && clang_remarks_are_on(remarks);

	// Once any remark is turned on, the module's handler gets those of every kind and pass.
	if (is_on) {
		ir_set_option("-pass-remarks=.");
		note_files(remarks, ir);
	}
	ir->on_remark = is_on ? collect : NULL;
	ir->remark_context = remarks;
}

void clang_remarks_free(struct clang_remarks *remarks)
{
	for (enum remark_kind kind = 0; kind < REMARK_KIND_COUNT; kind++)
		if (remarks->is_on[kind])
			regfree(&remarks->passes[kind]);
	table_free(&remarks->subprograms_by_file);
	buffer_free(&remarks->text);
}
