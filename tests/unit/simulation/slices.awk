# Turns the spans and calls among the rows of tests/exports/packets.awk into CSV.

BEGIN {
	FS = "\t"
	OFS = ","
	print "thread,name,begin,end"
}

$3 !~ /\/(calls|s[0-9])$/ { next }
$2 == "begin" { open[$3, ++depth[$3]] = substr($3, 1, index($3, ":") - 1) OFS $4 OFS $1 }
$2 == "end" { print open[$3, depth[$3]--], $1 }
