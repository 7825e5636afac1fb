// Package collector delivers spans to an OpenTelemetry collector, as the specifications
// of OTLP and of its exporters ask: over HTTP as JSON or protobuf, or over gRPC.
package collector

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/history/display"
)

const (
	maxAttempts    = 5 // for one batch
	firstBackoff   = 500 * time.Millisecond
	defaultTimeout = time.Minute      // for one batch, with all its attempts
	attemptTimeout = 20 * time.Second // unless the user has set a timeout
	maxResponse    = 64 << 10         // bytes that are read of an answer
	maxMessage     = 200              // characters that are shown of one
)

// A Collector takes batches of spans.
type Collector struct {
	address  *url.URL
	protocol protocol
	headers  http.Header
	gzip     bool
	timeout  time.Duration // for a batch, or 0 for no limit
	secrets  []string      // which no message may show, the longest first
	client   http.Client
	sleep    func(context.Context, time.Duration) error
}

// A protocol is one of OTLP's ways to carry a batch.
type protocol interface {
	// encode returns the body for an ExportTraceServiceRequest in JSON, and sets the headers that describe it.
	encode(batch []byte, compress bool, headers http.Header) ([]byte, error)
	// decode reads an answer. Its error is a *transient one if the same request may be sent again.
	decode(response *http.Response, body []byte) (Receipt, error)
}

// A Receipt is the answer to a batch that was delivered. The zero Receipt says that all is well.
type Receipt struct {
	Rejected int64  // spans, which must not be sent again
	Message  string // why, or else a warning; it is safe to print
}

// A transient error may be gone at the next attempt.
type transient struct {
	error
	delay time.Duration // that the collector asked for, or 0
}

// String returns where the spans go, without any password or query.
func (c *Collector) String() string {
	return c.address.Scheme + "://" + c.address.Host + c.address.EscapedPath()
}

// Close releases the connection.
func (c *Collector) Close() { c.client.CloseIdleConnections() }

// Export delivers an ExportTraceServiceRequest, which is given in JSON. Its errors are safe to print.
func (c *Collector) Export(ctx context.Context, batch []byte) (Receipt, error) {
	headers := c.headers.Clone()
	body, err := c.protocol.encode(batch, c.gzip, headers)
	if err != nil {
		return Receipt{}, err
	}
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("the timeout of %v has passed; %sTIMEOUT sets it", c.timeout, prefix))
		defer cancel()
	}
	for attempt := 1; ; attempt++ {
		receipt, err := c.attempt(ctx, headers, body)
		if err == nil {
			receipt.Message = c.printable(receipt.Message)
			return receipt, nil
		}
		said := c.printable(err.Error())
		failure, isTransient := errors.AsType[*transient](err)
		switch {
		case ctx.Err() != nil:
			return Receipt{}, context.Cause(ctx)
		case !isTransient:
			return Receipt{}, errors.New(said)
		case attempt == maxAttempts:
			return Receipt{}, fmt.Errorf("%s, at the last of %d attempts", said, maxAttempts)
		}
		delay := max(failure.delay, backoff(attempt))
		deadline, limited := ctx.Deadline()
		if limited && delay > time.Until(deadline) {
			return Receipt{}, fmt.Errorf("%s; a wait of %v for the next attempt would pass the timeout of %v, which %sTIMEOUT sets",
				said, delay.Round(time.Millisecond), c.timeout, prefix)
		}
		if err := c.sleep(ctx, delay); err != nil {
			return Receipt{}, err
		}
	}
}

// backoff doubles with each attempt. It is spread at random, so that many senders do not come back at once.
func backoff(attempt int) time.Duration {
	longest := firstBackoff << (attempt - 1)
	return longest - rand.N(longest/2)
}

func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *Collector) attempt(ctx context.Context, headers http.Header, body []byte) (Receipt, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address.String(), bytes.NewReader(body))
	if err != nil {
		return Receipt{}, err
	}
	request.Header, request.Host = headers.Clone(), headers.Get("Host")
	response, err := c.client.Do(request)
	if err != nil {
		return Receipt{}, connectionError(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	if err != nil && succeeded(response) { // the part that is lost may have rejected spans
		return Receipt{}, connectionError(err)
	}
	return c.protocol.decode(response, answer)
}

// connectionError takes a failure to get an answer for a transient one, unless it comes of a wrong setting.
func connectionError(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the URL, whose query may hold a secret
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	switch {
	case untrusted:
		return fmt.Errorf("%w; %sCERTIFICATE names an authority to trust", err, prefix)
	case notTLS, errors.Is(err, http.ErrSchemeMismatch), lookup != nil && lookup.IsNotFound:
		return err
	case operation != nil && operation.Op == "remote error": // an alert of TLS, such as for a missing client certificate
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("it closed the connection before it had answered")
	}
	return &transient{error: err}
}

// printable cleans a text from outside. A server may quote the request's headers in its complaint.
func (c *Collector) printable(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return display.Clip(text, maxMessage)
}

func compressed(data []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(data) // a buffer takes everything
	_ = writer.Close()
	return out.Bytes()
}
