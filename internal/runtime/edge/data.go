package edge

import (
	"bytes"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/wire"
)

const (
	// shownData is how much of what a request puts out the trace holds, so that a report can show it.
	shownData = 64
	// addressDigits is the fewest hexadecimal digits that the address of a Go value has.
	addressDigits = 9
	anyAddress    = "0x…"
)

// appendData adds to a request what stands for the data that it puts out; see [trace.Record.Exchange].
// Addresses differ from run to run, so each counts as [anyAddress].
func appendData(request []byte, parts ...[]byte) []byte {
	var data []byte
	if len(parts) == 1 {
		data = parts[0]
	} else {
		data = bytes.Join(parts, nil)
	}
	var shown [shownData]byte
	var size int
	var hash uint64
	for len(data) > 0 {
		text, rest, found := cutAddress(data)
		copy(shown[min(size, shownData):], text)
		data, size, hash = rest, size+len(text), wire.MixBytes(wire.Mix(hash, uint64(len(text))), text)
		if found {
			copy(shown[min(size, shownData):], anyAddress)
			size += len(anyAddress)
		}
	}
	request = append(request, 0)
	if size > shownData {
		request = strconv.AppendUint(append(strconv.AppendInt(request, int64(size), 10), " bytes, hash "...), hash, 36)
	}
	return append(append(request, 0), shown[:min(size, shownData)]...)
}

// cutAddress cuts data around the first number that is spelled as %p spells an address.
func cutAddress(data []byte) (before, after []byte, found bool) {
	for from := 0; ; {
		at := bytes.Index(data[from:], []byte("0x"))
		if at < 0 {
			return data, nil, false
		}
		start := from + at
		from = start + len("0x")
		for from < len(data) && ('0' <= data[from] && data[from] <= '9' || 'a' <= data[from] && data[from] <= 'f') {
			from++
		}
		if digits := from - start - len("0x"); addressDigits <= digits && digits <= mostAddressDigits {
			return data[:start], data[from:], true
		}
	}
}

// mostAddressDigits spells the 48 bits that Go's heap spans. A longer number is the program's own, such as a hash.
const mostAddressDigits = 12
