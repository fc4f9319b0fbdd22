# Turns protoc's text into a row for each event, with tabs between: the time, the kind, and the rest.
# Fails on a field that the schema lacks, and on a track or a name that is used before it is given.

function refuse(why) {
	print "packet " packets ": " why >"/dev/stderr"
	failed = 1
}

function ftrace_event(    event) {
	event = f["event.timestamp"] OFS
	if ("sched_switch" in f)
		running[f["ftrace_events.cpu"]] = f["sched_switch.next_pid"]
	if ("sched_switch" in f)
		print event "switch", f["ftrace_events.cpu"], f["event.pid"],
		      f["sched_switch.prev_pid"], f["sched_switch.prev_comm"], f["sched_switch.prev_state"],
		      f["sched_switch.next_pid"], f["sched_switch.next_comm"], f["sched_switch.next_prio"]
	else if ("sched_waking" in f)
		print event "waking", f["ftrace_events.cpu"], f["event.pid"], f["sched_waking.pid"], 0
	else if ("sched_wakeup" in f)
		print event "wakeup", f["ftrace_events.cpu"], f["event.pid"], f["sched_wakeup.pid"]
	else if ("irq_handler_entry" in f)
		print event "begin", "irqs of CPU " f["ftrace_events.cpu"], f["irq_handler_entry.name"]
	else if ("irq_handler_exit" in f)
		print event "end", "irqs of CPU " f["ftrace_events.cpu"]
	else if ("softirq_entry" in f)
		print event "begin", "softirqs of CPU " f["ftrace_events.cpu"], f["softirq_entry.vec"]
	else if ("softirq_exit" in f)
		print event "end", "softirqs of CPU " f["ftrace_events.cpu"]
}

# The importer takes the waker from the CPU's last switch, and drops an event that lacks a column.
function compact_waking(    cpu) {
	cpu = f["ftrace_events.cpu"]
	if (!(cpu in running) || !("compact_sched.waking_target_cpu" in f) ||
	    !("compact_sched.waking_prio" in f) || f["compact_sched.waking_comm_index"] != "0" ||
	    !("compact_sched.intern_table" in f))
		refuse("a wake-up that would be dropped")
	print f["compact_sched.waking_timestamp"], "waking", cpu, running[cpu],
	      f["compact_sched.waking_pid"], f["compact_sched.waking_common_flags"]
}

function describe_track(    parent, name) {
	name = "thread" in f ? f["thread.thread_name"] ":" f["thread.tid"] : f["track_descriptor.name"]
	if ("thread" in f)
		print 0, "thread", f["thread.tid"], f["thread.pid"]
	if ("process" in f)
		print 0, "process", f["process.pid"], f["process.process_name"]
	parent = f["track_descriptor.parent_uuid"]
	if (parent != "" && !(parent in tracks))
		refuse("no such parent")
	tracks[f["track_descriptor.uuid"]] = (parent == "" ? "" : tracks[parent] "/") name
	counts[f["track_descriptor.uuid"]] = "counter" in f
}

function track_event(    kind, name, uuid) {
	kind = tolower(f["track_event.type"])
	sub(/.*_/, "", kind)
	uuid = f["track_event.track_uuid"]
	name = f["track_event.name"]
	if (kind == "counter")
		name = f["track_event.counter_value"] f["track_event.double_counter_value"]
	if (!(uuid in tracks) || counts[uuid] != (kind == "counter"))
		refuse("no such track")
	if ("track_event.name_iid" in f) {
		if (!cleared || f["packet.sequence_flags"] != 2 || !(f["track_event.name_iid"] in names))
			refuse("no such name")
		name = names[f["track_event.name_iid"]]
	}
	print f["packet.timestamp"], kind, tracks[uuid], name
}

function finish_packet() {
	packets++
	if (f["packet.trusted_packet_sequence_id"] + 0 == 0)
		refuse("no sequence id")
	cleared += f["packet.sequence_flags"] == 1
	if ("event" in f)
		ftrace_event()
	else if ("compact_sched" in f)
		compact_waking()
	else if ("ftrace_events.lost_events" in f)
		print 0, "lost", f["ftrace_events.cpu"]
	else if ("track_descriptor" in f)
		describe_track()
	else if ("event_names" in f)
		names[f["event_names.iid"]] = f["event_names.name"]
	else if ("track_event" in f)
		track_event()
	split("", f)
}

BEGIN { OFS = "\t" }
$1 ~ /^[0-9]/ { refuse("unknown field " $1) }
$1 == "}" { if (!--depth) finish_packet(); next }
$1 !~ /:$/ { path[++depth] = $1; f[$1] = 1; next }
{
	value = substr($0, index($0, ":") + 2)
	gsub(/^"|"$/, "", value)
	f[path[depth] "." substr($1, 1, length($1) - 1)] = value
}
END { exit failed || !packets }
