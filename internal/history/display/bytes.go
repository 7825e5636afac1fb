package display

import "strconv"

// Bytes describes count bytes of a connection that begin with head, as in: 6 bytes "GET x\n".
func Bytes(head []byte, count uint64) string {
	const width = 48
	head = head[:min(uint64(len(head)), count, width)]
	for len(strconv.Quote(string(head))) > width {
		head = head[:len(head)-1]
	}
	text := Count(count, "byte")
	if len(head) > 0 {
		text += " " + strconv.Quote(string(head))
	}
	if len(head) > 0 && uint64(len(head)) < count {
		text += "…"
	}
	return text
}
