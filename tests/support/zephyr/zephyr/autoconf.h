/* Zephyr's build generates this file, with the sizes of the kernel's stacks. */
