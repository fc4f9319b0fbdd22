/* The program that the pages profile. */
static volatile unsigned int total;

static __attribute__((noinline)) void add(unsigned int amount)
{
	total += amount;
}

int main(void)
{
	for (unsigned int i = 0; i < 100; i++)
		add(i);
	return 0;
}
