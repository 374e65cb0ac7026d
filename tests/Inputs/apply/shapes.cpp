// Exceptions, virtual calls, copies of varying size, a computed goto, a coroutine and longjmp.
#include <coroutine>
#include <csetjmp>
#include <cstdio>
#include <cstring>

namespace {

struct Refusal {
	int size;
};

struct Guard {
	int &count;
	~Guard() { count++; }
};

struct Shape {
	virtual int area(int size) const = 0;
};

struct Square : Shape {
	int area(int size) const override { return size * size; }
};

struct Triangle : Shape {
	int area(int size) const override
	{
		if (size % 7 == 0)
			throw Refusal{ size };
		return size * size / 2;
	}
};

struct Line : Shape {
	int area(int size) const override
	{
		if (size % 5 == 0)
			throw size;
		return 0;
	}
};

struct Counter {
	struct promise_type {
		int value;
		Counter get_return_object() { return { Handle::from_promise(*this) }; }
		std::suspend_always initial_suspend() { return {}; }
		std::suspend_always final_suspend() noexcept { return {}; }
		std::suspend_always yield_value(int next) { value = next; return {}; }
		void return_void() {}
		void unhandled_exception() {}
	};
	using Handle = std::coroutine_handle<promise_type>;
	Handle handle;
};

std::jmp_buf escape;

} // namespace

__attribute__((noinline)) Counter odd_numbers(int limit)
{
	for (int n = 0; n < limit; n++)
		if (n % 2)
			co_yield n;
}

__attribute__((noinline)) int measure(const Shape &shape, int size, int &cleanups)
{
	Guard guard{ cleanups };
	try {
		return shape.area(size) + shape.area(size + 1);
	} catch (const Refusal &refusal) {
		if (refusal.size > 900)
			throw;
		return -1;
	}
}

__attribute__((noinline)) int copy_and_compare(char *to, const char *from, unsigned size)
{
	std::memcpy(to, from, size);
	return std::memcmp(to, from + 1, size);
}

__attribute__((noinline)) int interpret(const unsigned char *code)
{
	static void *const steps[] = { &&stop, &&add, &&twice };
	int total = 0;

	if (*code == 1)
		goto twice;
	goto *steps[*code++];
add:
	total += std::printf("%s", "") + 1;
	goto *steps[*code++];
twice:
	total *= 2;
	goto *steps[*code++];
stop:
	return total;
}

__attribute__((noinline)) void leave_if(int n)
{
	if (n % 3 == 0)
		std::longjmp(escape, 1);
}

__attribute__((noinline)) int count_until_escape(int n)
{
	for (int i = 1; i < n; i++)
		leave_if(i + n);
	return n;
}

int never_called(int n)
{
	return n > 3 ? std::puts("never") : n;
}

int main()
{
	const Square square;
	const Triangle triangle;
	const Line line;
	const Shape *shapes[] = { &square, &square, &square, &square, &square, &triangle, &triangle, &line };
	const unsigned char programs[][6] = { { 1, 1, 2, 1, 2, 0 }, { 2, 1, 1, 0 } };
	char text[64] = "the quick brown fox jumps over the lazy dog", copy[64];
	int cleanups = 0, total = 0;

	for (int i = 0; i < 4000; i++) {
		try {
			total += measure(*shapes[i % 8], i % 1000, cleanups);
		} catch (int) {
			total++;
		} catch (...) {
			total--;
		}
		total += copy_and_compare(copy, text, i % 10 ? 8 : i % 30 ? 3 : 5) > 0;
		total += interpret(programs[i % 3 == 0]);
	}
	for (volatile int i = 0; i < 50; i = i + 1)
		if (!setjmp(escape))
			count_until_escape(i);
	Counter odd = odd_numbers(100);
	for (odd.handle.resume(); !odd.handle.done(); odd.handle.resume())
		cleanups += odd.handle.promise().value;
	odd.handle.destroy();
	std::printf("%d %d\n", total, cleanups);
}
