# Turns the scheduler's and the interrupts' events, as protoc or babeltrace2 prints them, into CSV.
# "number" is the state in which a switch leaves a thread, or an interrupt's number, 0 for its exit.

function put(event, time, cpu) {
	if (event == "sched_switch")
		print time, "switch", cpu, f["prev_state"], f["prev_pid"] f["prev_tid"], f["prev_comm"],
		      f["next_pid"] f["next_tid"], f["next_comm"]
	else if (event == "sched_waking")
		print time, "waking", cpu, "", f["tid"], f["comm"], "", ""
	else if (event ~ /^irq_handler_/)
		print time, "irq", cpu, event ~ /entry/ ? f["irq"] : 0, "", "", "", ""
	split("", f)
}

BEGIN {
	OFS = ","
	print "time,event,cpu,number,tid,name,next_tid,next_name"
}

{ gsub(/[",]/, "") }

# babeltrace2: a line for each event. A later "tid" is the event's own, and replaces the context's.
/^\[/ {
	for (i = 3; i < NF; i++)
		if ($i == "=")
			f[$(i - 1)] = $(i + 1)
	gsub(/^\[0*|\]/, "", $1)
	put(substr($2, 1, length($2) - 1), $1, f["cpu_id"])
	next
}

# protoc: a line for each field, and an event in each packet.
$1 ~ /^(sched|irq_handler)_/ { event = $1 }
$1 ~ /:$/ { f[substr($1, 1, length($1) - 1)] = $2 }
$0 == "}" && "waking_pid" in f {
	f["tid"] = f["waking_pid"]
	f["comm"] = f["intern_table"]
	f["timestamp"] = f["waking_timestamp"]
	event = "sched_waking"
}
$0 == "}" {
	if (event == "sched_waking" && !("tid" in f))
		f["tid"] = f["pid"]
	put(event, f["timestamp"], f["cpu"])
	event = ""
}
