# Keeps the runtime's own names out of a translation unit that it shares with a kernel.
#
# A macro, function, variable, type, tag or enumerator that FILE.c declares without tbuf's prefix
# becomes tb_FILE_NAME_ in that file. One of a private header does so in all that follows. Members
# keep their names, and so does what is declared extern or begins with an underscore.
# tests/boards/kernel_build_test.sh asks a compiler whether any name was missed.

# Splits a line into tokens[], with blanks, comments and literals as tokens too. Returns their count.
function tokenize(line, tokens,    count, size) {
	for (count = 0; line != ""; line = substr(line, size + 1)) {
		if (in_comment || line ~ /^\/\*/) {
			size = index(line, "*/")
			in_comment = !size
			size = size ? size + 1 : length(line)
			tokens[++count] = " " substr(line, 1, size) # the blank marks it, and is not printed
			continue
		}
		match(line, /^([A-Za-z0-9_]+|"([^"\\]|\\.)*"|'([^'\\]|\\.)*'|->|[ \t]+|.)/)
		size = RLENGTH
		tokens[++count] = (line ~ /^[ \t\\]/ ? " " : "") substr(line, 1, size)
	}
	return count
}

function is_tag_keyword(token) {
	return token ~ /^(struct|union|enum)$/
}

# `kind` is "tag", "object" for a function or a variable, or "word" for any other name.
function note_name(path, kind, name,    stem) {
	if (name !~ /^[A-Za-z]/ || name ~ /^(tb_|TB_)/)
		return
	stem = path
	gsub(/^.*\/|\.[ch]$/, "", stem)
	gsub(/[^A-Za-z0-9]/, "_", stem)
	new_name[path ~ /\.h$/ ? "" : path, kind, name] = \
		(name ~ /^[A-Z]/ ? toupper("tb_" stem) : "tb_" stem) "_" name "_"
}

# Whether the next token is part of an __attribute__((...)).
function in_attribute(token) {
	if (token == "__attribute__")
		return attribute_open = 1
	if (!attribute_open)
		return 0
	attribute_depth += (token == "(") - (token == ")")
	attribute_open = attribute_depth > 0
	return 1
}

# Notes a file's macros, and puts the tokens of its declarations in code[]. Returns their count.
function find_macros(path, lines, count, code,    i, j, tokens, size, total, continued, directive, name) {
	for (i = 1; i <= count; i++) {
		directive = continued || (!in_comment && lines[i] ~ /^#/)
		continued = directive && lines[i] ~ /\\$/
		if (directive && match(lines[i], /^#define [A-Za-z0-9_]+/)) {
			name = substr(lines[i], 9, RLENGTH - 8)
			note_name(path, name ~ /^[a-z]/ ? "object" : "word", name)
		}
		size = tokenize(lines[i], tokens)
		for (j = 1; !directive && j <= size; j++)
			if (tokens[j] !~ /^ / && !in_attribute(tokens[j]))
				code[++total] = tokens[j]
	}
	return total
}

# Whether code[i], outside all braces and initializers, is the name that a declaration declares.
function is_declarator(code, i, parentheses) {
	if (code[i] !~ /^[a-z]/ || is_tag_keyword(code[i - 1]))
		return 0
	if (parentheses)
		return parentheses == 1 && code[i - 2] code[i - 1] code[i + 1] == "(*)"
	return code[i + 1] ~ /^([([=;,]|TB_[A-Z_]*(PLACED_|STARTS_A_LINE))$/ && code[i + 2] != "*"
}

function find_names(path, lines, count,    code, total, i, token, braces, parentheses, in_enum, storage) {
	total = find_macros(path, lines, count, code)
	for (i = 1; i <= total; i++) {
		token = code[i]
		if (token == "{") {
			braces++
			in_enum = code[i - 1] == "enum" || code[i - 2] == "enum"
		} else if (token == "}") {
			braces--
			in_enum = 0
		} else if (token ~ /^[([]$/) {
			parentheses++
		} else if (token ~ /^[])]$/) {
			parentheses--
		} else if (is_tag_keyword(code[i - 1]) && code[i + 1] == "{") {
			note_name(path, "tag", token)
		} else if (in_enum && !parentheses && code[i - 1] ~ /^[{,]$/) {
			note_name(path, "word", token)
		} else if (braces) {
			continue
		} else if (token ~ /^(extern|typedef|=|;)$/) {
			storage = token
		} else if (token == "," && storage == "=" && !parentheses) {
			storage = ""
		} else if (storage != "extern" && storage != "=" && is_declarator(code, i, parentheses)) {
			note_name(path, storage == "typedef" ? "word" : "object", token)
		}
	}
}

function renamed(path, kind, name) {
	if ((path, kind, name) in new_name)
		return new_name[path, kind, name]
	return ("", kind, name) in new_name ? new_name["", kind, name] : name
}

# Whether the token after those in before[] is a member's name, if it is a member's at all.
function may_be_member() {
	return member_braces || (before[1] == "," && before[5] == "offsetof")
}

# Lines come in the order of the output, so the state carries from one to the next.
function with_prefixes(path, line,    tokens, count, i, j, token, text) {
	count = tokenize(line, tokens)
	for (i = 1; i <= count; i++) {
		token = tokens[i]
		if (token ~ /^ /) {
			text = text substr(token, 2)
			continue
		}

		if (is_tag_keyword(before[1]))
			text = text renamed(path, "tag", token)
		else if (before[1] == "." || before[1] == "->")
			text = text token
		else
			text = text renamed(path, "word", may_be_member() ? token : renamed(path, "object", token))

		if (token == "{" && (member_braces || before[1] before[2] ~ /^(struct|union)|(struct|union)$/))
			member_braces++
		else if (token == "}" && member_braces)
			member_braces--
		for (j = 5; j > 1; j--)
			before[j] = before[j - 1]
		before[1] = token
	}
	return text
}

# With TB_NO_STD_HEADERS the runtime has these macros only for its own length, after the kernel's
# headers that tbuf_config.h includes.
function begin_standard_macros(    i, name) {
	standard_count = split("NULL ((void *)0);offsetof __builtin_offsetof;true 1;false 0;" \
		"INT16_MIN (-0x8000);INT16_MAX 0x7fff;INT32_MIN (-0x7fffffff - 1);INT32_MAX 0x7fffffff;" \
		"INT64_MAX 0x7fffffffffffffffll;UINT8_MAX 0xff;UINT16_MAX 0xffff;UINT32_MAX 0xffffffffu;" \
		"UINT64_MAX 0xffffffffffffffffull;UINTPTR_MAX (~0ul);SIZE_MAX __SIZE_MAX__", standard, ";")

	print "\n#include <tbuf/baremetal.h>\n\n#ifdef TB_NO_STD_HEADERS"
	for (i = 1; i <= standard_count; i++) {
		name = substr(standard[i], 1, index(standard[i], " ") - 1)
		printf "#pragma push_macro(\"%s\")\n#undef %s\n#define %s\n", name, name, standard[i]
		standard[i] = name
	}
	print "#endif"
}

function end_standard_macros(    i) {
	print "\n#ifdef TB_NO_STD_HEADERS"
	for (i = 1; i <= standard_count; i++)
		printf "#pragma pop_macro(\"%s\")\n", standard[i]
	print "#endif"
}
