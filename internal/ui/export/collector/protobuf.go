package collector

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"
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

// fields yields each field with its number, up to the first that is garbled.
func (m message) fields() iter.Seq2[protowire.Number, field] {
	return func(yield func(protowire.Number, field) bool) {
		for rest := m; ; {
			number, wireType, length := protowire.ConsumeField(rest)
			if length < 0 {
				return
			}
			var f field
			switch value := rest[protowire.SizeTag(number):]; wireType {
			case protowire.VarintType:
				f.number, _ = protowire.ConsumeVarint(value)
			case protowire.BytesType:
				f.bytes, _ = protowire.ConsumeBytes(value)
			}
			if !yield(number, f) {
				return
			}
			rest = rest[length:]
		}
	}
}

func (m message) field(wanted protowire.Number) (last field) {
	for number, f := range m.fields() {
		if number == wanted {
			last = f
		}
	}
	return last
}

func (m message) number(wanted protowire.Number) uint64 { return m.field(wanted).number }
func (m message) bytes(wanted protowire.Number) message { return m.field(wanted).bytes }
