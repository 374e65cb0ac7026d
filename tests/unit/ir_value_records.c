#include "unit.h"

#include "ir/cfg.h"
#include "ir/profile/value_records.h"
#include "ir/values.h"

static const char source[] = "define void @caller(ptr %target) {\n"
			     "  call void %target()\n"
			     "  ret void\n"
			     "}\n";

static const struct site_value six_values[] = {
	{ 1000, 1 }, { 2000, 2 }, { 3000, 3 }, { 5000, 5 }, { 4000, 4 }, { 6000, 6 },
};

static LLVMValueRef load_call(struct ir_module *ir)
{
	AUTO(ir_cfg_free) struct ir_cfg cfg = { 0 };

	assert_ok(ir_module_parse(ir, str_from(source), "caller.ll", LLVM_OLDEST_WRITER, NULL));
	assert_ok(ir_cfg_build(&cfg, ir_next_definition(ir, NULL)));
	return ir_next_instruction(cfg.blocks.items[0].ref, NULL);
}

static void check_limits(size_t write_limit, size_t read_limit, size_t expected_len)
{
	AUTO(ir_module_free) struct ir_module ir = { 0 };
	LLVMValueRef call = load_call(&ir);
	struct site_value found[ARRAY_LEN(six_values)];
	uint64_t total;

	assert_ok(ir_set_value_records(&ir, call, VALUE_CALL_TARGET, six_values,
	                               ARRAY_LEN(six_values), write_limit));
	assert_ok(ir_module_verify(&ir));
	assert_int_equal(ir_value_records(&ir, call, VALUE_CALL_TARGET, read_limit, found, &total),
	                 expected_len);
	assert_int_equal(total, 21);
	for (size_t i = 0; i < expected_len; i++) {
		assert_int_equal(found[i].count, 6 - i);
		assert_int_equal(found[i].value, (6 - i) * 1000);
	}
}

static void the_smaller_limit_wins_and_the_total_stays(void **state)
{
	(void)state;
	check_limits(3, 5, 3);
	check_limits(3, 1, 1);
	check_limits(5, 5, 5);
	check_limits(5, 3, 3);
	check_limits(1, 5, 1);
	check_limits(100, 6, 6);
}

static void other_kinds_and_bare_calls_have_no_records(void **state)
{
	AUTO(ir_module_free) struct ir_module ir = { 0 };
	LLVMValueRef call = load_call(&ir);
	struct site_value found;
	uint64_t total;

	(void)state;
	assert_int_equal(ir_value_records(&ir, call, VALUE_CALL_TARGET, 1, &found, &total), 0);
	assert_ok(ir_set_value_records(&ir, call, VALUE_CALL_TARGET, six_values, 6, 0));
	assert_int_equal(ir_value_records(&ir, call, VALUE_CALL_TARGET, 1, &found, &total), 0);
	assert_ok(ir_set_value_records(&ir, call, VALUE_CALL_TARGET, six_values, 6, 3));
	assert_int_equal(ir_value_records(&ir, call, VALUE_MEMOP_SIZE, 1, &found, &total), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_smaller_limit_wins_and_the_total_stays),
		cmocka_unit_test(other_kinds_and_bare_calls_have_no_records),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
