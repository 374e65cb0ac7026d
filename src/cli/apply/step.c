#include "cli/apply/step.h"

#include "cli/apply/plan.h"

static const char *const actions[] = { "-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc" };

static const char *const reasons_to_pass[] = {
	"-disable-llvm-passes",
	"-fcuda-is-device",
	"-fopenmp-is-target-device",
	"-fsycl-is-device",
};

// Without a level, clang does not optimise.
static const struct option_choice levels[] = {
	{ "-O0", IR_O0 }, { "-O", IR_O1 },  { "-Og", IR_O1 }, { "-O1", IR_O1 },    { "-O2", IR_O2 },
	{ "-O3", IR_O3 }, { "-Os", IR_OS }, { "-Oz", IR_OZ }, { "-Ofast", IR_O3 },
};

size_t step_action(const struct text_list *step)
{
	for (size_t i = 1; i < step->len; i++)
		for (size_t action = 0; action < ARRAY_LEN(actions); action++)
			if (strcmp(step->items[i], actions[action]) == 0)
				return i;
	return 0;
}

// A -cc1 step names it as "-x LANGUAGE FILE".
const char *step_input(const struct text_list *step)
{
	size_t index = step_find(step, "-x");

	return index && index + 2 < step->len ? step->items[index + 2] : NULL;
}

bool is_compilation(const struct text_list *step)
{
	if (!step_input(step) || strcmp(step->items[1], "-cc1") != 0 || !step_action(step))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(reasons_to_pass); i++)
		if (step_find(step, reasons_to_pass[i]))
			return false;
	// IR has been through a compilation already, unless the driver split this one itself.
	return strcmp(step_value(step, "-x"), "ir") != 0 ||
	       (step_find(step, "-save-temps=") && !step_find(step, "-fthinlto-index="));
}

enum ir_level step_level(const struct text_list *step)
{
	enum ir_level level = IR_O0;
	size_t latest = 0;

	for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
		size_t index = step_find(step, levels[i].name);
		if (index > latest) {
			latest = index;
			level = (enum ir_level)levels[i].value;
		}
	}
	return level;
}

bool step_append(struct text_list *list, const char *const *words, size_t len)
{
	if (!VECTOR_RESERVE(list, list->len + len))
		return false;
	memcpy(list->items + list->len, words, len * sizeof(*words));
	list->len += len;
	return true;
}

void step_drop(struct text_list *list, const char *option, size_t value_count)
{
	for (size_t index; (index = step_find(list, option)) && index + value_count < list->len;) {
		list->len -= 1 + value_count;
		memmove(list->items + index, list->items + index + 1 + value_count,
		        (list->len - index) * sizeof(*list->items));
	}
}
