# Adds the command tbuf-dump to gdb. Load it with `source tbuf.gdb`; it needs no Python.
#
# The numbers are the layout of struct tb_header and its rings, in include/tbuf/format.h, and
# of struct tb_state. They stand here so that a program with symbols but no debugging information
# will do.

define tbuf-dump
  if $argc == 1
    set $tbuf_start = ((char **)&tb_state)[2]
  end
  if $argc == 2
    set $tbuf_start = (char *)($arg1)
  end

  if $argc != 1 && $argc != 2
    help tbuf-dump
  else
    if $argc == 1 && $tbuf_start == 0
      echo tbuf-dump: no buffer is in use. After a reset, give its address: tbuf-dump FILE &trace_region\n
    else
      set $tbuf_header = (unsigned int *)$tbuf_start
      if $tbuf_header[0] != 0x46554254 || $tbuf_header[1] != 0x8e1a0a0d
        printf "tbuf-dump: there is no buffer at %p\n", $tbuf_start
      else
        set $tbuf_cpus = $tbuf_header[6]
        set $tbuf_slots = $tbuf_header[7]
        set $tbuf_ring_offset = $tbuf_header[12]
        set $tbuf_bytes = $tbuf_ring_offset + $tbuf_cpus * (128 + 64ULL * $tbuf_slots)
        dump binary memory $arg0 $tbuf_start $tbuf_start+$tbuf_bytes
        printf "tbuf-dump: saved %llu bytes from %p\n", $tbuf_bytes, $tbuf_start
      end
    end
  end
end

document tbuf-dump
Save the trace buffer of a halted target, for `tbuf info FILE`.
Usage: tbuf-dump FILE [ADDRESS]
Without ADDRESS it saves the buffer that the program is recording into.
end
