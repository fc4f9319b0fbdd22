# shellcheck shell=bash
# The stack that compiled code can take. A test sources this after shell.sh.

# stack_fits BYTES EXCEPT FILE...: see deepest_stack.awk. The packer alone takes more than the least.
stack_fits() {
	local deepest
	deepest=$(awk -v except="$2" -f "$ROOT/tests/support/deepest_stack.awk" "${@:3}")
	((deepest > 200 && deepest <= $1)) || fail "the deepest calls take $deepest bytes, and $1 are allowed"
}
