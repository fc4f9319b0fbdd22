# shellcheck shell=bash
# Picks columns out of CSV by name.

# columns NAME...: those cells of each row of standard input, with spaces between, and "-" for an
# empty one. Fails if a column is missing. No cell may hold a line break.
columns() {
	awk -v wanted="$*" '
		function parse(line, cells,    count, cell) {
			for (line = line ","; match(line, /^("([^"]|"")*"|[^",]*),/); line = substr(line, RLENGTH + 1)) {
				cell = substr(line, 1, RLENGTH - 1)
				if (cell ~ /^"/)
					cell = substr(cell, 2, length(cell) - 2)
				gsub(/""/, "\"", cell)
				cells[++count] = cell
			}
			return count
		}
		NR == 1 {
			for (i = parse($0, cells); i; i--)
				place[cells[i]] = i
			count = split(wanted, names)
			for (i = 1; i <= count; i++)
				if (!(names[i] in place)) {
					print "no column " names[i] " in " $0 >"/dev/stderr"
					exit 1
				}
			next
		}
		{
			parse($0, cells)
			for (i = 1; i <= count; i++) {
				cell = cells[place[names[i]]]
				printf "%s%s", cell == "" ? "-" : cell, i < count ? " " : "\n"
			}
		}'
}
