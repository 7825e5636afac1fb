package traceback

// These stand in for packages strings and strconv, which a crash report may not call.

//go:norace
func hasPrefix(text, prefix string) bool {
	return len(text) >= len(prefix) && text[:len(prefix)] == prefix
}

//go:norace
func hasSuffix(text, suffix string) bool {
	return len(text) >= len(suffix) && text[len(text)-len(suffix):] == suffix
}

//go:norace
func isDigit(b byte) bool { return '0' <= b && b <= '9' }

//go:norace
func hasAnyPrefix(text string, prefixes []string) bool {
	for _, prefix := range prefixes {
		if hasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

//go:norace
func index(text, part string) int {
	for i := range len(text) {
		if text[i] == part[0] && hasPrefix(text[i:], part) {
			return i
		}
	}
	return -1
}

//go:norace
func lastIndex(text string, b byte) int {
	i := len(text) - 1
	for i >= 0 && text[i] != b {
		i--
	}
	return i
}

//go:norace
func cut(text, separator string) (before, after string) {
	i := index(text, separator)
	if i < 0 {
		return text, ""
	}
	return text[:i], text[i+len(separator):]
}

// cutNumber reads the digits with which text begins.
//
//go:norace
func cutNumber(text string) (number int, rest string) {
	for text != "" && isDigit(text[0]) {
		number, text = 10*number+int(text[0]-'0'), text[1:]
	}
	return number, text
}

// A writer fills a buffer, and drops what does not fit.
type writer struct {
	buffer []byte
	length int
}

//go:norace
func (w *writer) byte(b byte) {
	if w.length < len(w.buffer) {
		w.buffer[w.length] = b
		w.length++
	}
}

//go:norace
func (w *writer) text(parts ...string) {
	for _, part := range parts {
		for i := range len(part) {
			w.byte(part[i])
		}
	}
}

//go:norace
func (w *writer) number(n int) {
	if n >= 10 {
		w.number(n / 10)
	}
	w.byte(byte('0' + n%10))
}
