# Adds the command tbuf-dump to gdb. Load it with `source tbuf.gdb`; it needs no Python.
#
# The numbers are the layout of struct tb_header and its rings, in include/tbuf/format.h, and
# of struct tb_state. They stand here so that a program with symbols but no debugging information
# will do.

# Sets $tbuf_start from the argument, or else from tb_state, and $tbuf_found if a buffer is there.
define tbuf-find
  if $argc == 0
    set $tbuf_start = ((char **)&tb_state)[2]
  else
    set $tbuf_start = (char *)($arg0)
  end
  set $tbuf_header = (unsigned int *)$tbuf_start
  set $tbuf_found = $tbuf_start != 0 && $tbuf_header[0] == 0x46554254 && $tbuf_header[1] == 0x8e1a0a0d
end

# A trace holds addresses, so the file is for its owner alone. `dump` keeps an existing file's mode.
define tbuf-save
  shell f='$arg0'; case $f in "~/"*) f=$HOME${f#"~"} ;; esac; umask 077; : >>"$f" && test -f "$f" && chmod 600 "$f"
  set $tbuf_cpus = $tbuf_header[6]
  set $tbuf_slots = $tbuf_header[7]
  set $tbuf_ring_offset = $tbuf_header[12]
  set $tbuf_bytes = $tbuf_ring_offset + $tbuf_cpus * (128 + 64ULL * $tbuf_slots)
  dump binary memory $arg0 $tbuf_start $tbuf_start+$tbuf_bytes
  set $tbuf_saved = 1
end

# QEMU reads through the present page table, which may hide a kernel's memory from a user program.
# Its physical mode outlasts any error, so each step runs under `thread apply -s`, which drops
# errors. Other servers ignore the packet, and a target that is not remote refuses it.
define tbuf-save-physical
  thread apply $tbuf_thread -s -q pipe maintenance packet Qqemu.PhyMemMode:1 | cat >/dev/null
  if $argc == 1
    thread apply $tbuf_thread -s -q tbuf-find
  else
    thread apply $tbuf_thread -s -q tbuf-find $arg1
  end
  if $tbuf_found
    thread apply $tbuf_thread -s -q tbuf-save $arg0
  end
  thread apply $tbuf_thread -s -q pipe maintenance packet Qqemu.PhyMemMode:0 | cat >/dev/null
  thread apply $tbuf_thread -s -q pipe maintenance flush dcache | cat >/dev/null
end

define tbuf-dump
  if $argc != 1 && $argc != 2
    help tbuf-dump
  else
    set $tbuf_thread = $_thread
    set $tbuf_found = 0
    set $tbuf_saved = 0
    set $tbuf_start = (char *)-1

    # A wrong expression or a missing symbol ends the command here, with gdb's own message.
    if $argc == 1
      set $tbuf_address = (char *)&tb_state
      thread apply $tbuf_thread -s -q tbuf-find
    else
      set $tbuf_address = (char *)($arg1)
      thread apply $tbuf_thread -s -q tbuf-find $tbuf_address
    end

    if $tbuf_found
      tbuf-save $arg0
    else
      if $argc == 1
        tbuf-save-physical $arg0
      else
        tbuf-save-physical $arg0 $tbuf_address
      end
    end

    if $tbuf_saved
      printf "tbuf-dump: saved %llu bytes from %p\n", $tbuf_bytes, $tbuf_start
    end
    if $tbuf_found && !$tbuf_saved
      printf "tbuf-dump: cannot read all of the buffer at %p, or cannot write the file\n", $tbuf_start
    end
    if !$tbuf_found && $tbuf_start == 0
      echo tbuf-dump: no buffer is in use. After a reset, give its address: tbuf-dump FILE &trace_region\n
      echo A kernel that is linked at other addresses than it is loaded at needs the physical one.\n
    end
    if !$tbuf_found && $tbuf_start == (char *)-1
      echo tbuf-dump: cannot read tb_state. Give the buffer's address: tbuf-dump FILE ADDRESS\n
    end
    if !$tbuf_found && $tbuf_start != 0 && $tbuf_start != (char *)-1
      printf "tbuf-dump: there is no buffer at %p\n", $tbuf_start
    end
  end
end

document tbuf-dump
Save the trace buffer of a halted target, for `tbuf info FILE`.
Usage: tbuf-dump FILE [ADDRESS]
Without ADDRESS it saves the buffer that the program is recording into.
Under QEMU, an address that the present page table hides is read as a physical one.
end
