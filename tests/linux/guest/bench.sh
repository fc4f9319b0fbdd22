# shellcheck shell=sh
# In the guest: the cost of a switch with no tracer, and with each in turn.
set -e
# shellcheck source=tests/linux/guest/helpers.sh
. /scripts/helpers.sh

echo "none $(linux)" >costs

insmod /modules/tbuf.ko
echo "module $(linux)" >>costs
rmmod tbuf

# The benchmark's priority keeps the reader from running, as ftrace has none either.
tbuf list linux: --follow >/tmp/followed &
until_true test -s /tmp/followed
echo "bpf $(linux)" >>costs
kill $!
wait $! || true

ftrace_start
echo "ftrace $(linux)" >>costs
