# Joins the C files that are its arguments, for scripts/amalgamate.

function exists(path,    line, status) {
	if (path in open_files)
		return 1
	status = (getline line <path)
	close(path)
	return status >= 0
}

function find_header(name, includer,    places, count, i, path) {
	sub(/\/[^\/]*$/, "", includer)
	count = split(includer " " folders, places, " ")
	for (i = 1; i <= count; i++) {
		path = places[i] "/" name
		while (sub(/[^\/.][^\/]*\/\.\.\//, "", path))
			continue
		if (exists(path))
			return path
	}
	return ""
}

# A header that went in under an #if may have been skipped, so its next #include copies it again.
function copy(path, conditional,    lines, count, line, i, depth, header) {
	while ((getline line <path) > 0)
		lines[++count] = line
	close(path)
	if (hide)
		find_names(path, lines, count)

	open_files[path]
	depth = path ~ /\.h$/ ? -1 : 0 # the include guard is no condition
	for (i = 1; i <= count; i++) {
		line = lines[i]
		depth += (line ~ /^#if/) - (line ~ /^#endif/)
		header = line ~ /^#include "/ ? find_header(substr(line, 11, index(substr(line, 11), "\"") - 1), path) : ""
		if (!header)
			print hide && line !~ /^#include/ ? with_prefixes(path, line) : line
		else if (!(header in copied) && !(header in open_files))
			copy(header, conditional || depth > 0)
	}
	delete open_files[path]
	if (!conditional)
		copied[path]

	# A source's macros are its own.
	for (i = 1; !hide && path !~ /\.h$/ && i <= count; i++)
		if (match(lines[i], /^#define [A-Za-z0-9_]+/))
			print "#undef " substr(lines[i], 9, RLENGTH - 8)
}

# Unoptimised, each inlined function keeps its own locals, and one call takes over 2 KB of stack.
function in_a_debug_build(pragmas) {
	print "#if defined(__GNUC__) && !defined(__clang__) && !defined(__OPTIMIZE__)"
	print pragmas
	print "#endif"
}

BEGIN {
	print "/* Sources of the tbuf runtime, joined by `make dist-runtime`. MIT licence. */"
	in_a_debug_build("#pragma GCC push_options\n#pragma GCC optimize(\"Os\", \"no-tree-loop-distribute-patterns\")")
	if (hide)
		begin_standard_macros()
	for (argument = 1; argument < ARGC; argument++) {
		if (!exists(ARGV[argument])) {
			print "cannot read " ARGV[argument] >"/dev/stderr"
			exit 1
		}
		printf "\n/* %s */\n\n", ARGV[argument]
		copy(ARGV[argument], 0)
	}
	if (hide)
		end_standard_macros()
	in_a_debug_build("#pragma GCC pop_options")
}
