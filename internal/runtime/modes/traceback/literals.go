package traceback

import _ "unsafe" // for go:linkname

// literals lists the function literals that the rewriter has added or renumbered. The tool has the linker set it.
// It has a row for each, in the order of their files: the fields of a rewrite.Literal between commas, and a semicolon.
// Bars would make it look like sites, which the tool finds by searching the executable.
//
//go:linkname literals ddgen.literals
var literals string

// A literal is what is known of a function's name. If native is set, it is natively prefix+native+suffix.
type literal struct {
	generated              bool
	prefix, native, suffix string
}

// A row is one of literals, without its file.
type row struct {
	from, to                   int
	owner, rewritten, original string
}

// cutRow reads the first of rows, and reports whether it is of the file with that base name.
//
//go:norace
func cutRow(rows, base string) (r row, rest string, found bool) {
	text, rest := cut(rows, ";")
	name, text := cut(text, ",")
	if rows == "" || name != base {
		return row{}, "", false
	}
	r.from, text = cutNumber(text)
	r.to, text = cutNumber(text[1:])
	r.owner, text = cut(text[1:], ",")
	r.rewritten, r.original = cut(text, ",")
	return r, rest, true
}

// findLiteral looks up a function, given a position in it.
//
//go:norace
func findLiteral(function, file string, line int) literal {
	prefix, number, suffix := splitLiteral(function)
	if number == "" {
		return literal{}
	}
	base := file[lastIndex(file, '/')+1:]
	for r, rest, found := cutRow(literalsFrom(base), base); found; r, rest, found = cutRow(rest, base) {
		if line < r.from || line > r.to || !namesFunction(prefix, r.owner) {
			continue
		}
		kept := 0 // the length of what the row leaves out
		if r.owner == "init" && hasSuffix(prefix, "init.func") {
			kept = index(number, ".") + 1
			if kept == 0 {
				continue
			}
		}
		if number[kept:] == r.rewritten {
			return literal{r.original == "" && suffix == "", function[:len(prefix)+kept], r.original, suffix}
		}
	}
	return literal{}
}

// isWrapped reports whether the compiler natively puts the call of the go statement on
// that line in a wrapper. The table has a row with no original for each such statement.
//
//go:norace
func isWrapped(file string, line int) bool {
	base := file[lastIndex(file, '/')+1:]
	for r, rest, found := cutRow(literalsFrom(base), base); found; r, rest, found = cutRow(rest, base) {
		if r.from == line && r.original == "" {
			return true
		}
	}
	return false
}

// splitLiteral splits a name such as main.f.func2.1-range1 around 2.1. The number is "" for other functions.
//
//go:norace
func splitLiteral(function string) (prefix, number, suffix string) {
	begin := lastIndex(function, '/') + 1
	for {
		found := index(function[begin:], ".func")
		if found < 0 {
			return function, "", ""
		}
		begin += found + len(".func")
		end := begin
		for next := begin; next < len(function) && isDigit(function[next]); next = end + 1 {
			_, rest := cutNumber(function[next:])
			end = len(function) - len(rest)
			if !hasPrefix(rest, ".") {
				break
			}
		}
		if end > begin {
			return function[:begin], function[begin:end], function[end:]
		}
	}
}

// literalsFrom returns the rows of literals from the first whose file is not before base.
//
//go:norace
func literalsFrom(base string) string {
	low, high := 0, len(literals) // both are the starts of rows
	for low < high {
		start := lastIndex(literals[:(low+high)/2], ';') + 1
		row, rest := cut(literals[start:], ";")
		if name, _ := cut(row, ","); name < base {
			low = len(literals) - len(rest)
		} else {
			high = start
		}
	}
	return literals[low:]
}

// rename returns the name that a function has natively, given a position in it.
func rename(function, file string, line int) string {
	if l := findLiteral(function, file, line); l.native != "" {
		return l.prefix + l.native + l.suffix
	}
	return function
}

// namesFunction reports whether the beginning of a literal's name, such as main.(*T).run.func, has that function in it.
//
//go:norace
func namesFunction(prefix, function string) bool {
	return index(prefix[:len(prefix)-len(".func")], function) >= 0
}
