/*
 * Loads the library argv[1], calls it, runs the command argv[2] if any, and leaves with no clean-
 * up.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	void *library = dlopen(argv[1], RTLD_NOW);
	int (*run)(int) = library ? (int (*)(int))dlsym(library, "plugin_run") : NULL;

	_exit(!run || run(0) != 2 || (argc > 2 && system(argv[2])));
}
