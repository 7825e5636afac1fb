package trace

import (
	"errors"

	"github.com/ddgen/ddgen/internal/base/flatcodec"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// Epochs returns how many epochs the process reached, dropped ones included.
func (f *File) Epochs() uint64 { return f.lastEpoch + 1 }

// AppendMessage appends to text, as JSON, the value that a Message note holds.
func (f *File) AppendMessage(text []byte, r *Record) ([]byte, error) {
	if r.Kind != Message || r.Value <= 0 || r.Value > int64(len(f.shapes)) {
		return text, errors.New("the trace does not hold the message's value")
	}
	return flatcodec.AppendJSON(text, f.shapes[r.Value-1], r.Payload)
}

func (f *File) defineShape(s *wire.Scanner) {
	s.Byte()
	if number, shape := s.Number(), s.Bytes(); number == uint64(len(f.shapes))+1 {
		f.shapes = append(f.shapes, string(shape))
	} else {
		s.Fail()
	}
}
