#include "optimize/stages/explanation.h"

#include <jansson.h>

#include "optimize/store/text.h"

static const char *text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

struct explanation explanation_read(struct scratch *scratch, const char *answer)
{
	// Counts may need all 64 bits, which Jansson's integers lack.
	json_t *root = json_load_file(answer, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
	const json_t *percent = json_object_get(root, "percent");
	const json_t *repair = json_object_get(root, "repair");
	const json_t *problems = json_object_get(root, "problems");
	const json_t *changes = json_object_get(repair, "changes");
	struct explanation result = {
		.is_known = json_is_number(percent),
		.percent = json_number_value(percent),
		.repaired_percent = json_number_value(json_object_get(repair, "percent")),
	};

	for (size_t i = 0; i < json_array_size(changes); i++)
		result.has_repairs |=
			strcmp(text_at(json_array_get(changes, i), "action"), "declined") != 0;
	for (size_t i = 0; i < json_array_size(problems); i++) {
		const json_t *problem = json_array_get(problems, i);
		const char *kind = text_at(problem, "problem");
		result.is_useless |= !text_is_among(kind, "profile-not-used other-profile");
		SCRATCH_ADD(scratch, &result.problems,
		            scratch_printf(scratch, "%s: %s; fix: %s", kind,
		                           text_at(problem, "detail"), text_at(problem, "fix")));
	}
	json_decref(root);
	return result;
}
