# Turns the commands that `make --dry-run` prints into a JSON compilation database.

function quoted(text) {
	gsub(/[\\"]/, "\\\\&", text)
	gsub(/\t/, " ", text)
	return "\"" text "\""
}

BEGIN {
	"pwd" | getline directory
	printf "["
}

sub(/\\$/, "") {
	continued = continued $0
	next
}

{
	$0 = continued $0
	continued = ""
}

NF > 4 && $(NF - 3) == "-c" && $(NF - 2) ~ /\.c$/ && !seen[$(NF - 2)]++ {
	printf "%s\n  { \"directory\": %s, \"file\": %s, \"command\": %s }", entries++ ? "," : "",
		quoted(directory), quoted($(NF - 2)), quoted($0)
}

END {
	print "\n]"
}
