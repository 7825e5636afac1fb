package collector

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	jsonType     = "application/json"
	protobufType = "application/x-protobuf"
)

// overHTTP is OTLP/HTTP.
type overHTTP struct{ contentType string }

func (p overHTTP) encode(batch []byte, compress bool, headers http.Header) (body []byte, err error) {
	body = batch
	if p.contentType == protobufType {
		body, err = toProtobuf(batch)
	}
	headers.Set("Content-Type", p.contentType)
	if compress {
		headers.Set("Content-Encoding", "gzip")
		body = compressed(body)
	}
	return body, err
}

// A jsonAnswer is an ExportTraceServiceResponse, or with Message a Status.
type jsonAnswer struct {
	PartialSuccess struct {
		RejectedSpans json.Number `json:"rejectedSpans"`
		ErrorMessage  string      `json:"errorMessage"`
	} `json:"partialSuccess"`
	Message string `json:"message"`
}

// decode goes by the answer's own type, since a proxy may have written it.
func (overHTTP) decode(response *http.Response, body []byte) (Receipt, error) {
	contentType := response.Header.Get("Content-Type")
	if strings.HasPrefix(contentType, protobufType) {
		if !succeeded(response) {
			return Receipt{}, statusError(response, string(message(body).bytes(statusMessage)))
		}
		return receiptOf(body), nil
	}
	var answer jsonAnswer
	text := strings.TrimSpace(string(body))
	isJSON := text == "" || json.Unmarshal(body, &answer) == nil
	switch {
	case !succeeded(response):
		return Receipt{}, statusError(response, cmp.Or(answer.Message, text))
	case !isJSON && strings.HasPrefix(contentType, "text/html"):
		return Receipt{}, errors.New("it answered with a web page, so it is no OTLP/HTTP collector")
	}
	rejected, _ := answer.PartialSuccess.RejectedSpans.Int64() // it is absent if there are none
	return Receipt{rejected, answer.PartialSuccess.ErrorMessage}, nil
}

func succeeded(response *http.Response) bool { return response.StatusCode/100 == 2 }

// statusError is transient for the four statuses that OTLP lets a client try again.
func statusError(response *http.Response, message string) error {
	err := errors.New(strings.TrimSuffix(response.Status+": "+message, ": "))
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return &transient{err, retryAfter(response.Header.Get("Retry-After"))}
	}
	return err
}

// retryAfter reads seconds or a date, and returns 0 for anything else.
func retryAfter(header string) time.Duration {
	seconds, err := strconv.ParseUint(header, 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	date, err := http.ParseTime(header)
	if err != nil {
		return 0
	}
	return time.Until(date)
}
