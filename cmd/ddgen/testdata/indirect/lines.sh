# Usage: lines.sh EVENTS
# Compares the comments of ways_test.go with a listing of its events. "recorded 8" asks for at least eight.
grep -n -E '// (recorded( [0-9]+)?|own)$' ways_test.go | sed 's|:.*// | |' | {
	status=0
	while read -r line verdict least; do
		count=$(grep -c -E "ways_test.go:$line([^0-9]|\$)" "$1")
		if [ "$verdict" = own ] && [ "$count" != 0 ] || [ "$verdict" = recorded ] && [ "$count" -lt "${least:-1}" ]; then
			echo "ways_test.go:$line: $count events, but it is marked $verdict $least" >&2
			status=1
		fi
		echo "$line $verdict"
	done
	exit $status
}
