/* No hooks at all: one CPU, and the architecture's own clock. */
