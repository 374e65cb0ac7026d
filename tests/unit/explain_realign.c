// Small functions whose edits are written out. explain_realign_edits.c has the random ones.
#include "unit.h"

#include <ctype.h>

#include "explain/findings/realign.h"

// A function is drawn with a character for each line, from line 1 on. A space has no code, a dot
// has code without a call, a colon has a second discriminator too, and a star calls through a
// pointer. A letter calls the function of that name.
static struct code_sites sites_of(const char *drawing, uint32_t first_line)
{
	struct code_sites sites = { 0 };

	for (uint32_t i = 0; drawing[i]; i++) {
		char c = drawing[i];
		uint64_t callee = isalpha(c) ? (uint64_t)c
		                  : c == '*' ? CODE_ANY_CALLEE
		                             : CODE_NO_CALL;
		if (c != ' ')
			assert_true(VECTOR_PUSH(
				&sites, (struct code_site){ { first_line + i, 0 }, callee }));
		if (c == ':')
			assert_true(VECTOR_PUSH(
				&sites, (struct code_site){ { first_line + i, 1 }, callee }));
	}
	return sites;
}

// Draws each sampled line where it is put, and then "|" and those that are given up.
static void assert_realigned(const char *before, const char *after, const char *expected)
{
	AUTO_FREE struct code_sites sampled = sites_of(before, 1), code = sites_of(after, 1);
	AUTO(arena_free) struct arena arena = { 0 };
	char drawing[256] = { 0 }, *unsure = drawing + strlen(after);
	struct line_moves moves;

	assert_true(realign(&sampled, &code, &arena, &moves));
	memset(drawing, ' ', strlen(after));
	*unsure++ = '|';
	for (uint32_t i = 0; before[i]; i++) {
		uint32_t line = line_moves_find(&moves, i + 1);
		if (before[i] == ' ') {
			assert_int_equal(line, i + 1);
		} else if (line == REALIGN_UNSURE) {
			*unsure++ = before[i];
		} else {
			assert_in_range(line, 1, strlen(after));
			assert_int_equal(drawing[line - 1], ' ');
			drawing[line - 1] = before[i];
		}
	}
	assert_string_equal(drawing, expected);
}

static void an_unedited_function_is_left_alone(void **state)
{
	(void)state;
	assert_realigned("a. b:c", "a. b:c", "a. b:c|");
	assert_realigned("a    c", "a. b:c", "a    c|");
	assert_realigned("", "a.", "  |");
}

static void follows_an_insertion(void **state)
{
	(void)state;
	assert_realigned("a.b.c", "  a.b.c", "  a.b.c|");
	assert_realigned("a.bc.d", "a.bxy.c.d", "a.b   c.d|");
	assert_realigned("abcdef", "ab  cd   ef", "ab  cd   ef|");
}

static void follows_a_deletion(void **state)
{
	(void)state;
	assert_realigned("ab   c.d", "abc.d", "abc.d|");
	assert_realigned("abxycd.e", "abcd.e", "abcd.e|xy");
}

static void needs_no_calls_if_the_gaps_tell(void **state)
{
	(void)state;
	assert_realigned(".. .  .   .", "     .. .  .   .", "     .. .  .   .|");
}

static void needs_no_calls_if_the_discriminators_tell(void **state)
{
	(void)state;
	assert_realigned(":.:..:...:", ".:.:..:...:", " :.:..:...:|");
}

static void slight_misfits_move_nothing(void **state)
{
	(void)state;
	assert_realigned("a::.", "a.::.", "a::. |");
	assert_realigned(":.", ".:.", ":. |");
}

static void a_call_through_a_pointer_fits_any_callee(void **state)
{
	(void)state;
	assert_realigned("abc", "  a*c b", "  abc  |");
}

static void a_call_that_the_code_lacks_is_no_evidence(void **state)
{
	(void)state;
	assert_realigned("amb", "  a.b", "  amb|");
}

static void two_equal_places_are_declined(void **state)
{
	(void)state;
	assert_realigned("ab", "  ab ab", "       |ab");
	assert_realigned("ab.cd", "ab...cd", "ab   cd|.");
	assert_realigned("abcd", "ab  cd cd", "ab       |cd");
}

static void two_lines_never_share_a_place(void **state)
{
	(void)state;
	assert_realigned("abccde", "abcde", "ab de|cc");
}

static void a_deleted_call_does_not_go_to_a_distant_namesake(void **state)
{
	(void)state;
	assert_realigned("abcxdef", "abcdef   x", "abcdef    |x");
}

static void calls_suggest_a_distant_place(void **state)
{
	(void)state;
	AUTO_FREE struct code_sites sampled = sites_of("a.b", 1), code = sites_of("a.b", 5001);
	AUTO(arena_free) struct arena arena = { 0 };
	struct line_moves moves;

	assert_true(realign(&sampled, &code, &arena, &moves));
	assert_int_equal(moves.len, 3);
	for (uint32_t line = 1; line <= 3; line++)
		assert_int_equal(line_moves_find(&moves, line), line + 5000);
}

static uint32_t where(uint32_t line, uint32_t old_start, uint32_t new_start)
{
	AUTO_FREE struct code_sites sampled = sites_of("abcd", old_start);
	AUTO_FREE struct code_sites code = sites_of("abcd", new_start);
	AUTO(arena_free) struct arena arena = { 0 };
	struct line_moves moves;

	assert_true(realign(&sampled, &code, &arena, &moves));
	return line_moves_find(&moves, line);
}

static void the_first_line_and_negative_offsets_take_no_part(void **state)
{
	(void)state;
	const uint32_t limit = REALIGN_LINE_LIMIT;

	assert_int_equal(where(0, 0, 2), 0);
	assert_int_equal(where(1, 0, 2), 3);
	assert_int_equal(where(2, 2, 0), REALIGN_UNSURE);
	assert_int_equal(where(3, 2, 0), 1);
	assert_int_equal(where(limit, limit - 3, limit - 5), limit);
	assert_int_equal(where(limit - 1, limit - 3, limit - 5), limit - 3);
	assert_int_equal(where(limit - 2, limit - 5, limit - 3), REALIGN_UNSURE);
	assert_int_equal(where(limit - 3, limit - 5, limit - 3), limit - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_unedited_function_is_left_alone),
		cmocka_unit_test(follows_an_insertion),
		cmocka_unit_test(follows_a_deletion),
		cmocka_unit_test(needs_no_calls_if_the_gaps_tell),
		cmocka_unit_test(needs_no_calls_if_the_discriminators_tell),
		cmocka_unit_test(slight_misfits_move_nothing),
		cmocka_unit_test(a_call_through_a_pointer_fits_any_callee),
		cmocka_unit_test(a_call_that_the_code_lacks_is_no_evidence),
		cmocka_unit_test(two_equal_places_are_declined),
		cmocka_unit_test(two_lines_never_share_a_place),
		cmocka_unit_test(a_deleted_call_does_not_go_to_a_distant_namesake),
		cmocka_unit_test(calls_suggest_a_distant_place),
		cmocka_unit_test(the_first_line_and_negative_offsets_take_no_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
