package collector

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// overGRPC is OTLP/gRPC. Its one call is an HTTP/2 request with a message each way, and a status in the trailers.
type overGRPC struct{}

const (
	grpcPath = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	// A message follows a byte that says whether it is compressed, and its length in four.
	grpcPrefix = 5
)

func (overGRPC) encode(batch []byte, compress bool, headers http.Header) ([]byte, error) {
	body, err := toProtobuf(batch)
	headers.Set("Content-Type", "application/grpc")
	headers.Set("Te", "trailers")
	flag := []byte{0}
	if compress {
		headers.Set("Grpc-Encoding", "gzip")
		flag[0], body = 1, compressed(body)
	}
	return append(binary.BigEndian.AppendUint32(flag, uint32(len(body))), body...), err
}

func (overGRPC) decode(response *http.Response, body []byte) (Receipt, error) {
	// An answer with no message has its trailers among the headers.
	trailer := func(name string) string { return cmp.Or(response.Trailer.Get(name), response.Header.Get(name)) }
	code := trailer("Grpc-Status")
	switch {
	case code == "0":
		answer, err := grpcMessage(body)
		return receiptOf(answer), err
	case code == "" && !succeeded(response):
		return Receipt{}, statusError(response, "")
	case code == "":
		return Receipt{}, errors.New("its answer has no gRPC status, so it is no OTLP/gRPC collector")
	}
	err := fmt.Errorf("gRPC status %s", code)
	if text := trailer("Grpc-Message"); text != "" {
		plain, _ := url.PathUnescape(text) // or else it is shown as it came
		err = fmt.Errorf("%w: %s", err, cmp.Or(plain, text))
	}
	delay, advised := retryInfo(trailer("Grpc-Status-Details-Bin"))
	switch code {
	case "1", "4", "10", "11", "14", "15": // cancelled, deadline exceeded, aborted, out of range, unavailable, data loss
		return Receipt{}, &transient{err, delay}
	case "8": // resource exhausted, which also answers a message that will always be too large
		if advised {
			return Receipt{}, &transient{err, delay}
		}
	}
	return Receipt{}, err
}

// grpcMessage returns the message in an answer. A server may compress it because the request was.
func grpcMessage(body []byte) (message, error) {
	switch {
	case len(body) < grpcPrefix:
		return nil, nil
	case body[0] == 0:
		return body[grpcPrefix:], nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(body[grpcPrefix:]))
	if err != nil {
		return nil, fmt.Errorf("its answer cannot be read: %w", err)
	}
	return io.ReadAll(io.LimitReader(reader, maxResponse))
}

// retryInfo returns the delay that the details of a status ask for, if they have a RetryInfo.
func retryInfo(header string) (delay time.Duration, found bool) {
	status, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(header, "=")) // garbled details ask for nothing
	for _, detail := range message(status).fields(statusDetails) {
		if strings.HasSuffix(string(detail.bytes.bytes(anyType)), "/google.rpc.RetryInfo") {
			duration := detail.bytes.bytes(anyValue).bytes(retryDelay)
			seconds := min(duration.number(durationSeconds), math.MaxInt32)
			return time.Duration(seconds)*time.Second + time.Duration(duration.number(durationNanos)), true
		}
	}
	return 0, false
}
