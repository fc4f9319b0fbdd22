# From the files of GCC's -fcallgraph-info=su, the bytes of stack that the deepest chain of calls takes.
# Chains through a function that matches `except` are left out.
BEGIN { FS = "\"" }
/^node/ && match($4, /[0-9]+ bytes/) { frame[$2] = substr($4, RSTART, RLENGTH) + 0 }
/^edge/ { callee[$2, ++calls[$2]] = $4 }

# A restart of the clock and a change of the mutes each log from within a write, but never within
# each other. So a chain may pass through the writer twice.
function depth(name, nested, i, below, most) {
	if (name ~ except || open[name, nested])
		return 0
	if ((name, nested) in known)
		return known[name, nested]
	open[name, nested] = 1
	for (i = 1; i <= calls[name]; i++) {
		nests = callee[name, i] ~ /slow_cycles|log_changes/
		if (!(nests && nested) && (below = depth(callee[name, i], nested || nests)) > most)
			most = below
	}
	open[name, nested] = 0
	return known[name, nested] = most + ((name in frame) ? frame[name] : 0)
}

END {
	for (name in frame)
		if (depth(name, 0) > deepest)
			deepest = depth(name, 0)
	print deepest + 0
}
