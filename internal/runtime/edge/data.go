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
//
// Addresses differ from run to run, so each counts as [anyAddress]. A buffer may be flushed in the middle of one.
// digits carries over from write to write how many of its characters have gone, or 0.
//
//go:norace
func appendData(request []byte, digits *int, parts ...[]byte) []byte {
	var data []byte
	if len(parts) == 1 {
		data = parts[0]
	} else {
		data = bytes.Join(parts, nil)
	}
	data, *digits = trimAddresses(data, *digits)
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

func isDigit(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b && b <= 'f' }

// trimAddresses takes off the start of data the rest of an address of which so many characters have gone,
// and off its end the digits of what may be the start of another. It returns how many characters of that there are.
func trimAddresses(data []byte, gone int) (trimmed []byte, begun int) {
	const longest = len("0x") + mostAddressDigits
	if gone == len("0") && len(data) > 0 && data[0] == 'x' {
		data, gone = data[1:], len("0x")
	}
	for ; len("0x") <= gone && gone < longest && len(data) > 0 && isDigit(data[0]); gone++ {
		data = data[1:]
	}
	end := len(data)
	for end > 0 && len(data)-end < mostAddressDigits && isDigit(data[end-1]) {
		end--
	}
	switch {
	case len(data) >= leastFlush && bytes.HasSuffix(data[:end], []byte("0x")):
		return data[:end], len(data) - end + len("0x")
	case len(data) >= leastFlush && data[len(data)-1] == '0':
		return data, len("0")
	}
	return data, 0
}

// leastFlush is the size from which a write is taken for that of a full buffer. bufio's have 4096 bytes.
const leastFlush = 500

// cutAddress cuts data around the first number that is spelled as %p spells an address.
func cutAddress(data []byte) (before, after []byte, found bool) {
	for from := 0; ; {
		at := bytes.Index(data[from:], []byte("0x"))
		if at < 0 {
			return data, nil, false
		}
		start := from + at
		from = start + len("0x")
		for from < len(data) && isDigit(data[from]) {
			from++
		}
		if digits := from - start - len("0x"); addressDigits <= digits && digits <= mostAddressDigits {
			return data[:start], data[from:], true
		}
	}
}

// mostAddressDigits spells the 48 bits that Go's heap spans. A longer number is the program's own, such as a hash.
const mostAddressDigits = 12
