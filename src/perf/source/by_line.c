// Adds machine code counts to a line-based sample profile, using DWARF. The instructions of a line
// run together, so the line gets the maximum of their counts and not the sum. The exception is
// `is_per_instruction` counts, which are summed.
#include "perf/sorted.h"
#include "perf/source/source_profile.h"

struct discriminator {
	uint32_t base;
	uint32_t duplication_factor; // iterations per execution, after unrolling
};

// Takes the next component of a discriminator in LLVM's prefix encoding. If the low bit is set, the
// component is 0 and is one bit long. Otherwise it is 7 bits long with a 5-bit value or, if bit 6
// is set, 14 bits long with a 12-bit value.
static uint32_t take_component(uint32_t *bits)
{
	uint32_t value = *bits >> 1;

	if (*bits & 1) {
		*bits = value;
		return 0;
	}
	*bits >>= value & 0x20 ? 14 : 7;
	return (value & 0x1f) | (value & 0x20 ? value >> 1 & 0xfe0 : 0);
}

static struct discriminator decode(const struct sample_profile *profile, uint32_t bits)
{
	if (profile->flags & SAMPLE_FS_DISCRIMINATORS)
		return (struct discriminator){ bits, 1 };
	uint32_t base = take_component(&bits), duplication_factor = take_component(&bits);
	return (struct discriminator){ base, duplication_factor ? duplication_factor : 1 };
}

static struct sample_location locate(const struct sample_profile *profile,
                                     const struct source_frame *frame)
{
	return (struct sample_location){ (frame->line - frame->function_line) & SAMPLE_MAX_LINE,
		                         decode(profile, frame->discriminator).base };
}

// Returns the name that the compiler looks up: the symbol without the suffixes that ThinLTO and
// function splitting add.
static const struct name *plain_name(struct sample_profile *profile, const char *symbol)
{
	static const char *const suffixes[] = { "llvm", "part" };
	struct str name = str_from(symbol), before, after;

	for (size_t i = 0; i < ARRAY_LEN(suffixes); i++)
		if (str_split_last(name, '.', &before, &after) &&
		    str_split_last(before, '.', &before, &after) &&
		    str_equal(after, str_from(suffixes[i])))
			name = before;
	return sample_name(profile, name);
}

// Gives the inline stack at an address, innermost frame first. The stack is left empty if the
// outermost function has no name or no first line, as with plain line tables, because line offsets
// cannot be computed then.
static struct pgokit_error *look_up(const struct program *program, uint64_t address,
                                    struct inline_stack *stack)
{
	struct pgokit_error *err = symbolizer_lookup(program->symbolizer, address, stack);

	if (!err && stack->len > SAMPLE_MAX_DEPTH)
		return error_new(ERROR_UNSUPPORTED, "%s: inlining nests more than %d deep",
		                 program->binary->path, SAMPLE_MAX_DEPTH);
	if (!err && stack->len &&
	    (!stack->items[stack->len - 1].function_line ||
	     !*stack->items[stack->len - 1].function))
		stack->len = 0;
	return err;
}

// Adds `amount` to the total of every function in the stack, and returns the innermost function's
// profile. Returns NULL when memory runs out.
static struct sample_function *descend(struct sample_profile *profile, struct inline_stack stack,
                                       uint64_t amount)
{
	struct sample_function *function = NULL;

	for (size_t i = stack.len; i--;) {
		const struct name *name = plain_name(profile, stack.items[i].function);
		if (!name)
			return NULL;
		function = function ? sample_get_inlinee(profile, function,
		                                         locate(profile, &stack.items[i + 1]), name)
		                    : sample_get_function(profile, name, SAMPLE_NO_CALLERS);
		if (!function)
			return NULL;
		sample_add_count(profile, &function->total, amount, 1);
	}
	return function;
}

// An inlined call on line 0 is the result of merging several calls, and the compiler would never
// look it up. The stack is cut there, so that the samples go to the callee's top-level profile.
static struct inline_stack without_merged_calls(struct inline_stack stack)
{
	for (size_t i = 1; i < stack.len; i++)
		if (!stack.items[i].line && stack.items[i - 1].function_line &&
		    *stack.items[i - 1].function)
			stack.len = i;
	return stack;
}

static struct pgokit_error *add_target(const struct program *program, const struct pair_count *call,
                                       struct sample_profile *profile, struct sample_line *line)
{
	struct inline_stack stack;
	struct pgokit_error *err = look_up(program, call->to, &stack);

	if (err)
		return err;
	// The name from DWARF is preferred, because the symbol may be an alias.
	const struct name *name =
		plain_name(profile, stack.len ? stack.items[stack.len - 1].function
	                                      : program_function_at(program, call->to)->name);
	struct sample_target *target = name ? sample_get_target(profile, line, name) : NULL;
	if (!target)
		return error_no_memory();
	sample_add_count(profile, &target->count, call->count, 1);
	return NULL;
}

static struct pgokit_error *add_instruction(const struct profiled_binary *binary,
                                            const struct instruction *instruction,
                                            struct inline_stack stack,
                                            struct sample_profile *profile)
{
	const struct code_counts *counts = &binary->counts;
	const struct pair_counts *calls = &counts->calls;
	const struct foreign_calls *foreign = &binary->foreign_calls;
	struct pgokit_error *err = NULL;
	// LLVM's hotness thresholds expect function totals in which each byte of an instruction
	// counts.
	struct sample_function *function =
		descend(profile, stack, saturating_multiply(instruction->count, instruction->size));

	if (!function)
		return error_no_memory();
	if (!stack.items[0].line)
		return NULL; // Line 0 marks an instruction merged from several lines.
	struct sample_line *line =
		sample_get_line(profile, &function->lines, locate(profile, stack.items));
	if (!line)
		return error_no_memory();
	uint64_t count = saturating_multiply(
		instruction->count,
		decode(profile, stack.items[0].discriminator).duplication_factor);
	line->count = counts->is_per_instruction ? saturating_add(line->count, count)
	                                         : max_u64(line->count, count);
	for (size_t i = FIRST_FROM(calls, instruction->address);
	     !err && i < calls->len && calls->items[i].from == instruction->address; i++)
		err = add_target(binary->program, &calls->items[i], profile, line);
	for (size_t i = FIRST_FROM(foreign, instruction->address);
	     !err && i < foreign->len && foreign->items[i].call.from == instruction->address; i++)
		err = add_target(foreign->items[i].callee, &foreign->items[i].call, profile, line);
	return err;
}

// Returns false when memory runs out.
static bool mark_version(const struct program *program, struct inline_stack stack,
                         struct sample_profile *profile)
{
	const struct source_frame *frame = &stack.items[stack.len - 1];
	struct sample_function *function =
		descend(profile, (struct inline_stack){ frame, 1, stack.unit }, 0);

	if (function && !function->checksum)
		function->checksum = symbolizer_hash_definition(program->symbolizer, frame);
	return function != NULL;
}

struct pgokit_error *profile_add_by_line(const struct profiled_binary *binary,
                                         struct function_code *code, bool marks_versions,
                                         struct sample_profile *profile)
{
	const struct program *program = binary->program;
	const struct code_counts *counts = &binary->counts;
	struct pgokit_error *err;
	struct inline_stack stack;

	FOR_EACH(instruction, code) {
		// If no blocks are known, an instruction without samples is no evidence that its
		// line is cold.
		if (counts->is_per_instruction && !instruction->count)
			continue;
		if ((err = look_up(program, instruction->address, &stack)))
			return err;
		if (!stack.len)
			continue;
		if (instruction == code->items) {
			struct inline_stack outermost = { stack.items + stack.len - 1, 1,
				                          stack.unit };
			struct sample_function *function = descend(profile, outermost, 0);
			if (!function)
				return error_no_memory();
			// A split-off part of a function has its own symbol, but entering it is not
			// a call, so it adds no head samples.
			if (!strstr(code->symbol->name, ".cold") &&
			    !strstr(code->symbol->name, ".__part."))
				sample_add_count(profile, &function->head, code->entries, 1);
		}
		code->is_described = true;
		stack = without_merged_calls(stack);
		if (marks_versions && !mark_version(program, stack, profile))
			return error_no_memory();
		if ((err = add_instruction(binary, instruction, stack, profile)))
			return err;
	}
	return NULL;
}
