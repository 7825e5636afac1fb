# Usage: again.sh STATUS COMMAND...
# Runs a command that records, and replays it at several core counts. Every run must end with
# STATUS, and print the same lines, of those that match $LINES_TO_COMPARE.
want=$1
shift
run=$(mktemp -d)
trap 'rm -rf "$run"' EXIT
check() {
	name=$1
	shift
	"$@" >"$run/stdout" 2>"$run/stderr"
	status=$?
	grep -e "${LINES_TO_COMPARE:-.}" "$run/stdout" >"$run/$name"
	if [ $status != "$want" ] || ! [ -s "$run/$name" ] || ! diff "$run/recorded" "$run/$name"; then
		echo "$name: status $status, want $want" >&2
		cat "$run/stdout" "$run/stderr" >&2
		exit 1
	fi
}
check recorded env DDGEN_OUT="$run/run" "$@"
for cores in 1 2 8; do
	check "replayed on $cores" env GOMAXPROCS=$cores ddgen replay "$run/run" </dev/null
done
cat "$run/stdout"
cat "$run/stderr" >&2
