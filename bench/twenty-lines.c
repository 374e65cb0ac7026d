// A source file of the browser workload, for timing one compilation with its profile.

int collatz_steps(unsigned number) // NOLINT(misc-use-internal-linkage): its name has no path
{
	int steps = 0;

	for (; number > 1; steps++)
		number = number % 2 ? 3 * number + 1 : number / 2;
	return steps;
}

int main(void)
{
	int long_walks = 0;

	for (unsigned number = 1; number < 10000; number++)
		if (collatz_steps(number) > 200)
			long_walks++;
	return long_walks == 0;
}
