#!/usr/bin/env bash
# An entry's fields as columns. tests/system/programs/fields.c writes the values.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/support/scene.sh
. "$ROOT/tests/support/scene.sh"
# shellcheck source=tests/support/screen.sh
. "$ROOT/tests/support/screen.sh"

write_trace() {
	TBUF_BUFFER=trace TBUF_ENTRIES=64 "$BUILD/tests/system/programs/fields" "$@"
}

# labels EXPRESSION [OPTION...]
labels() {
	csv list trace label --where "$@" | xargs
}

test_numbers_of_every_type_compare_by_value() {
	write_trace
	equal "pi most odd even" "$(labels 'value > 3')"
	equal "three minus least 007" "$(labels 'not value > 3')"
	equal "minus least 007" "$(labels 'value < -4.5')"
	equal "pi" "$(labels 'value == 3.14')"
	equal "three" "$(labels 'value == 3.0')"
	equal "most" "$(labels 'value == 0xffffffffffffffff')"
	equal "most" "$(labels 'value > 18446744073709551614 and value < 1.9e19')"
	equal "least" "$(labels 'value == -9223372036854775808')"
	equal "odd" "$(labels 'value == 9007199254740993')"
	equal "nan" "$(labels 'value == nan')"
	equal "007 least minus three pi even odd most nan" "$(labels 'value is known' --sort value)"
}

test_a_users_fields_are_columns_with_their_types() {
	write_trace
	equal "0x7000000,1500,-4,0.25" "$(csv list trace addr,length,offset,gain --where 'addr == 0x7000000')"
	equal "0x7000000" "$(csv list trace addr --where 'offset < gain')"
	equal '{"addr":"0x7000040","length":18446744073709551615,"gain":-1e+30,"value":null}' \
		"$(tbuf list trace --format json --columns addr,length,gain,value --where 'length > 1500')"
	equal '{"label":"007","value":"-inf"}' \
		"$(tbuf list trace --format json --columns label,value --where 'label == 007')"
	equal "event 3: 77" "$(csv list trace text --where 'arg0 == 77')"
	equal "block,0x2000000" "$(csv list trace type,object --where 'state == lock')"
}

test_a_fixed_column_keeps_its_name_and_the_field_takes_a_prefix() {
	write_trace
	equal "" "$(labels 'cpu == 9000')"
	equal "clash,9000,10,-11,12,13" \
		"$(csv list trace label,field.cpu,field.text,field.label,state,arg4 --where 'field.cpu > cpu')"
	equal "clash" "$(labels 'state > 3')"
}

test_a_name_that_the_trace_lacks_is_reported() {
	write_trace
	tbuf record trace -o recording.tb 2>summary
	for source in trace recording.tb; do
		refused '--where: no column "lenght"' list $source --where 'lenght > 3'
		refused '--columns: no column "field.x"' list $source --columns field.x
		equal "1500" "$(csv list $source length --where 'length < 2000')"
	done
	exits 2 tbuf list - --sort lenght <recording.tb
	contains "$(cat err)" 'no event of the trace has such a field'
	exits 0 tbuf list trace --where 'irq == 3'
	contains "$(cat err)" 'no entry that was read has the field "irq"'
	refused 'expected a number' list trace --where 'value > 3x'
}

test_hide_selects_by_field_and_marks_nothing_for_a_mistyped_one() {
	write_trace
	refused 'no column "lenght"' hide trace --where 'lenght is unknown'
	equal "1 entry hidden" "$(tbuf hide trace --where 'addr == 0x7000000')"
	equal "0x7000000" "$(csv list trace addr --all --where hidden)"
}

test_the_browser_filters_by_field() {
	write_trace
	open_terminal "tbuf view trace --where 'offset < 0'"
	see '^>.* packet addr=0x7000000'
	lacks 0x7000040
	press q
	ends_with 0
}

test_a_new_event_type_takes_one_row() {
	local new=$BUILD/tests/system/tbuf-with-new-rows
	write_trace new
	equal "unknown unknown unknown" "$(csv list trace type | xargs)"

	equal "$(lines type,text 'allocate,block=0x7000000 size=48' 'allocate,block=0x7000100 size=4096' \
		'free,0x7000000 (-22)')" "$("$new" list trace --format csv --columns type,text)"
	equal "size 4096 48" "$("$new" list trace --columns size --sort -size --where 'size > 0' | xargs)"
	equal "$("$new" list trace --format csv --columns cpu,number --where 'size == 48' | tail -1)" \
		"$("$new" list trace --format csv --columns partner_cpu,partner --where 'error < 0' | tail -1)"

	"$new" export trace --to ctf -o exported
	contains "$(cat exported/metadata)" 'name = "tbuf_free"'
	contains "$(cat exported/metadata)" 'string _text; hex64_t _block; int64_t _error;'
}

run_tests
