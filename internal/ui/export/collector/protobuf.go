package collector

import (
	"encoding/binary"
	"iter"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// toProtobuf turns an ExportTraceServiceRequest from JSON into the binary encoding.
func toProtobuf(batch []byte) ([]byte, error) {
	traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(batch)
	if err != nil {
		return nil, err
	}
	return new(ptrace.ProtoMarshaler).MarshalTraces(traces)
}

// The numbers of the fields that are read of answers. The packages that declare those messages would bring all of gRPC with them.
const (
	responsePartialSuccess          = 1
	partialRejected, partialMessage = 1, 2
	statusMessage, statusDetails    = 2, 3
	anyType, anyValue               = 1, 2
	retryDelay                      = 1
	durationSeconds, durationNanos  = 1, 2
)

// receiptOf reads an ExportTraceServiceResponse.
func receiptOf(response message) Receipt {
	partial := response.bytes(responsePartialSuccess)
	return Receipt{int64(partial.number(partialRejected)), string(partial.bytes(partialMessage))}
}

// A message is one of protobuf's, encoded.
type message []byte

// A field has a number or else bytes, which are a string or a message.
type field struct {
	number uint64
	bytes  message
}

// The wire types, which are the low three bits of a field's key.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5
)

// fields yields each field with its number, up to the first that is garbled.
func (m message) fields() iter.Seq2[uint64, field] {
	return func(yield func(uint64, field) bool) {
		for rest := m; ; {
			key, length := binary.Uvarint(rest)
			if length <= 0 {
				return
			}
			f, after, ok := cutField(rest[length:], key&7)
			if !ok || !yield(key>>3, f) {
				return
			}
			rest = after
		}
	}
}

func cutField(data message, wireType uint64) (f field, rest message, ok bool) {
	var size uint64
	switch wireType {
	case wireFixed64:
		size = 8
	case wireFixed32:
		size = 4
	case wireVarint, wireBytes:
		value, length := binary.Uvarint(data)
		if length <= 0 {
			return f, nil, false
		}
		if wireType == wireVarint {
			return field{number: value}, data[length:], true
		}
		size, data = value, data[length:]
	default:
		return f, nil, false
	}
	if size > uint64(len(data)) {
		return f, nil, false
	}
	return field{bytes: data[:size]}, data[size:], true
}

func (m message) field(wanted uint64) (last field) {
	for number, f := range m.fields() {
		if number == wanted {
			last = f
		}
	}
	return last
}

func (m message) number(wanted uint64) uint64 { return m.field(wanted).number }
func (m message) bytes(wanted uint64) message { return m.field(wanted).bytes }
