/* A library for loader.c, and an object file to stand for a kernel module. */
int plugin_run(int value);

static __attribute__((noinline)) int plugin_helper(int value)
{
	return value + 1;
}

int plugin_run(int value)
{
	return plugin_helper(plugin_helper(value));
}
