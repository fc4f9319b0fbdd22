#!/usr/bin/env bash
# An output is never more readable than its source.
# shellcheck source=tests/support/shell.sh
. "$(dirname "$0")/../support/shell.sh"
# shellcheck source=tests/exports/inputs.sh
. "$ROOT/tests/exports/inputs.sh"

umask 022

# modes PATH: the different modes of it and of all in it.
modes() {
	find "$1" -printf '%m\n' | sort -u | xargs
}

test_every_output_of_a_private_source_is_private() {
	local command mode
	in_public_folder
	scene story
	for mode in 600 640 604; do
		chmod $mode story
		for command in list switches ready threads info timeline why check 'export --to perfetto'; do
			# shellcheck disable=SC2086 # it may be several words
			tbuf $command story -o "made $mode $command"
			equal "$command 600" "$command $(modes "made $mode $command")"
		done
		tbuf export story --to ctf -o folder$mode
		equal "600 700" "$(modes folder$mode)"
	done
}

test_the_output_of_a_public_file_follows_the_umask_but_for_a_recording() {
	in_public_folder
	scene story
	chmod 644 story
	tbuf list story -o rows
	tbuf list - -o redirected <story
	tbuf export story --to ctf -o folder
	tbuf record story -o recording
	(umask 027 && tbuf list story -o masked)
	equal "644, 644, 644 755, 600, 640" \
		"$(modes rows), $(modes redirected), $(modes folder), $(modes recording), $(modes masked)"
}

test_a_source_in_a_private_folder_is_private() {
	local mode
	in_public_folder
	mkdir -p outer/inner
	scene story
	install -m 644 story outer/inner/story
	ln -s outer/inner/story link
	for mode in 700 750 705 711; do
		chmod $mode outer
		tbuf list outer/inner/story -o "$mode-named"
		tbuf list link -o "$mode-linked"
		tbuf list - -o "$mode-redirected" <./link
	done
	equal 600 "$(stat -c %a 700-* 750-* 705-* | sort -u)"
	equal 644 "$(stat -c %a 711-* | sort -u)"
}

test_what_is_replaced_becomes_private_too() {
	in_public_folder
	scene story
	chmod 644 story
	tbuf list story -o rows
	tbuf export story --to ctf -o folder
	ln -s rows link
	chmod 600 story
	tbuf list story -o link
	tbuf export story --to ctf -o folder
	equal "600, 600 700" "$(modes rows), $(modes folder)"
}

test_a_private_elf_file_makes_the_output_private() {
	in_public_folder
	scene story
	chmod 644 story
	install -m 600 "$BUILD/tests/system/programs/scene" elf
	tbuf list story --elf elf -o rows
	equal 600 "$(modes rows)"
}

has_begun() {
	compgen -G 'file.part-*' && compgen -G 'folder.part-*/tbuf_cpu0'
}

test_a_pipe_gives_a_private_output_from_its_first_byte() {
	local file folder
	scene busy 20000
	tbuf record busy -o recording
	mkfifo -m 644 pipe1 pipe2
	tbuf export pipe1 --to perfetto -o file &
	file=$!
	tbuf export - --to ctf -o folder <pipe2 &
	folder=$!
	exec 3>pipe1 4>pipe2
	head -c -1000 recording | tee /dev/fd/3 >&4
	eventually has_begun
	equal "600, 600 700" "$(modes file.part-*), $(modes folder.part-*)"

	tail -c 1000 recording | tee /dev/fd/3 >&4
	exec 3>&- 4>&-
	wait $file
	wait $folder
	equal "600, 600 700" "$(modes file), $(modes folder)"
}

run_tests
