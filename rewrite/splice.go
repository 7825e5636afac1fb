package rewrite

import (
	"bytes"
	"cmp"
	"slices"
)

const byteOrderMark = "\uFEFF"

// A splice replaces the bytes from start up to end by text.
type splice struct {
	start, end int
	text       string
}

// spliced returns text[start:end] with those of the edits that start in it.
// Like gofmt, it drops a byte order mark and ends lines with \n.
func spliced(text []byte, start, end int, edits []splice) []byte {
	edits = slices.DeleteFunc(slices.Clone(edits), func(edit splice) bool { return edit.start < start || edit.start >= end })
	slices.SortStableFunc(edits, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	if start == 0 && bytes.HasPrefix(text, []byte(byteOrderMark)) {
		start = len(byteOrderMark)
	}
	var result []byte
	for _, edit := range edits {
		result = append(result, text[start:max(start, edit.start)]...)
		result = append(result, edit.text...)
		start = max(start, edit.end)
	}
	return bytes.ReplaceAll(append(result, text[start:end]...), []byte("\r\n"), []byte("\n"))
}

// nextLine returns the offset of the line after the one that holds offset.
func nextLine(text []byte, offset int) int {
	if i := bytes.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}
