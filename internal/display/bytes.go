package display

import "strconv"

// Bytes describes count bytes of a connection that begin with head, as in: 6 bytes "GET x\n".
func Bytes(head []byte, count uint64) string {
	const shown = 40
	head = head[:min(uint64(len(head)), count, shown)]
	text := Count(count, "byte")
	if len(head) > 0 {
		text += " " + strconv.Quote(string(head))
	}
	if len(head) > 0 && uint64(len(head)) < count {
		text += "…"
	}
	return text
}
