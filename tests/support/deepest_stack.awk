# From the files of GCC's -fcallgraph-info=su, the bytes of stack that the deepest chain of calls takes.
# Chains through a function that matches `except` are left out.
BEGIN { FS = "\"" }
/^node/ && match($4, /[0-9]+ bytes/) { frame[$2] = substr($4, RSTART, RLENGTH) + 0 }
/^edge/ { callee[$2, ++calls[$2]] = $4 }

function depth(name, i, below, most) {
	if (name ~ except || open[name])
		return 0
	if (name in known)
		return known[name]
	open[name] = 1
	for (i = 1; i <= calls[name]; i++)
		if ((below = depth(callee[name, i])) > most)
			most = below
	open[name] = 0
	return known[name] = most + ((name in frame) ? frame[name] : 0)
}

END {
	for (name in frame)
		if (depth(name) > deepest)
			deepest = depth(name)
	print deepest + 0
}
