// A program to instrument. The counts of each function differ, so a mix-up shows.
static int pick(int x)
{
	return x > 3 && x < 9 ? x * x : 1;
}

int never_called(int x)
{
	return x ? 2 : 3;
}

int main(int argc, char **argv)
{
	volatile int sum = 0;

	(void)argv;
	for (int i = 0; i < 10 * argc; i++)
		sum += pick(i);
	return 0;
}
