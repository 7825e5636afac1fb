package collector

import (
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

// fields returns those that have the wanted number, up to the first field that is garbled.
func (m message) fields(wanted protowire.Number) (found []field) {
	for {
		number, wireType, length := protowire.ConsumeField(m)
		if length < 0 {
			return found
		}
		var f field
		switch value := m[protowire.SizeTag(number):]; wireType {
		case protowire.VarintType:
			f.number, _ = protowire.ConsumeVarint(value)
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(value)
		}
		if number == wanted {
			found = append(found, f)
		}
		m = m[length:]
	}
}

// field returns the last with that number, which is the one that counts if a field is repeated.
func (m message) field(wanted protowire.Number) field {
	if found := m.fields(wanted); len(found) > 0 {
		return found[len(found)-1]
	}
	return field{}
}

func (m message) number(wanted protowire.Number) uint64 { return m.field(wanted).number }
func (m message) bytes(wanted protowire.Number) message { return m.field(wanted).bytes }
