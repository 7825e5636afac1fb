package trace

import (
	"bytes"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// A Manner says how a replay treats an [Exchange]. With none of its bits, the goroutine must make the same request at the same place among its records.
type Manner int64

// The bits of a Manner.
const (
	// Optional is for what code outside the recording asks, such as package testing. A replay may lack the request, or add one.
	Optional Manner = 1 << iota
	// Waited says that the answer came after a wait, and began an era.
	Waited
	// Output says that the answer only tells how the request went, as that of a write does.
	Output
	// Print is an Output to the standard output or error.
	Print
	// Logged is an Output of package log or log/slog.
	Logged
	// InPieces says that the payload has [Piece]s in place of the answer.
	InPieces
)

// Exchange returns the parts of an Exchange note. A request is text such as `unlinkat(-100, "db", 0)`.
// If it put data out, two more parts follow, each after a zero byte: the data's size and hash, unless it is short, and its first bytes.
func (r *Record) Exchange() (request, answer []byte) {
	payload := wire.Scanner{Data: r.Payload}
	request = payload.Bytes()
	return request, payload.Data
}

// DescribeRequest returns the request of an Exchange as text for people.
func DescribeRequest(request []byte) string {
	text, data, found := bytes.Cut(request, []byte{0})
	if !found {
		return string(text)
	}
	summary, head, _ := bytes.Cut(data, []byte{0})
	if len(summary) == 0 {
		return string(text) + " of " + strconv.Quote(string(head))
	}
	return string(text) + " of " + strconv.Quote(string(head)) + "… (" + string(summary) + ")"
}

// A Piece names a Stored note, by its goroutine, its Seq and its Value.
type Piece struct{ Goroutine, Seq, Number uint64 }

// Pieces returns those that stand for an answer.
func Pieces(answer []byte) (pieces []Piece) {
	for list := (wire.Scanner{Data: answer}); len(list.Data) > 0; {
		pieces = append(pieces, Piece{list.Number(), list.Number(), list.Number()})
	}
	return pieces
}
