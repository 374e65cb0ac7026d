// A line's instructions run together, so it takes the highest of their counts.
#include "perf/sorted.h"
#include "perf/source/source_profile.h"

struct discriminator {
	uint32_t base;
	uint32_t copies; // how many iterations one execution stands for, after unrolling
};

// Takes the next component: one set bit for 0, or else 7 or 14 bits.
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
	uint32_t base = take_component(&bits), copies = take_component(&bits);
	return (struct discriminator){ base, copies ? copies : 1 };
}

static struct sample_location locate(const struct sample_profile *profile,
                                     const struct source_frame *frame)
{
	return (struct sample_location){ (frame->line - frame->function_line) & SAMPLE_MAX_LINE,
		                         decode(profile, frame->discriminator).base };
}

// Without the suffixes of ThinLTO and of splitting, as the compiler looks it up.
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

// The stack is empty unless it is of use. Plain line tables do not say where a function starts.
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

// Adds `amount` to the total of every function in the stack, and gives the innermost.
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

// The compiler would never look up a call on line 0, which stands for several that it merged. So
// its samples go to the callee's own record.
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
	// The symbol may be an alias.
	const struct name *name =
		plain_name(profile, stack.len ? stack.items[stack.len - 1].function
	                                      : program_function_at(program, call->to)->name);
	struct sample_target *target = name ? sample_get_target(profile, line, name) : NULL;
	if (!target)
		return error_no_memory();
	sample_add_count(profile, &target->count, call->count, 1);
	return NULL;
}

static struct pgokit_error *add_instruction(const struct program *program,
                                            const struct code_counts *counts,
                                            const struct instruction *instruction,
                                            struct inline_stack stack,
                                            struct sample_profile *profile)
{
	const struct pair_counts *calls = &counts->calls;
	struct pgokit_error *err = NULL;
	// LLVM's thresholds for hot functions expect totals that count bytes.
	struct sample_function *function =
		descend(profile, stack, saturating_multiply(instruction->count, instruction->size));

	if (!function)
		return error_no_memory();
	if (!stack.items[0].line)
		return NULL; // Merged from several lines.
	struct sample_line *line =
		sample_get_line(profile, &function->lines, locate(profile, stack.items));
	if (!line)
		return error_no_memory();
	uint64_t count = saturating_multiply(instruction->count,
	                                     decode(profile, stack.items[0].discriminator).copies);
	line->count = counts->is_per_instruction ? saturating_add(line->count, count)
	                                         : max_u64(line->count, count);
	for (size_t i = FIRST_FROM(calls, instruction->address);
	     !err && i < calls->len && calls->items[i].from == instruction->address; i++)
		err = add_target(program, &calls->items[i], profile, line);
	return err;
}

struct pgokit_error *profile_add_by_line(const struct program *program,
                                         const struct code_counts *counts,
                                         struct function_code *code, struct sample_profile *profile)
{
	struct pgokit_error *err;
	struct inline_stack stack;

	FOR_EACH(instruction, code) {
		// Without blocks, an instruction without samples is no evidence that its line is
		// cold.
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
			// A part that was split off has a symbol of its own, but is not called.
			if (!strstr(code->symbol->name, ".cold") &&
			    !strstr(code->symbol->name, ".__part."))
				sample_add_count(profile, &function->head, code->entries, 1);
		}
		code->is_described = true;
		if ((err = add_instruction(program, counts, instruction,
		                           without_merged_calls(stack), profile)))
			return err;
	}
	return NULL;
}
