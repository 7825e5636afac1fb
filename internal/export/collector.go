package export

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/ddgen/ddgen/internal/display"
)

const (
	requestTimeout = 30 * time.Second
	maxAttempts    = 5
	firstBackoff   = 500 * time.Millisecond
	longestBackoff = 30 * time.Second
	maxResponse    = 64 << 10 // bytes that are read of an answer
)

// A Collector takes spans by OTLP over HTTP.
type Collector struct {
	address *url.URL
	headers http.Header
	client  http.Client
}

// NewCollector returns the collector at endpoint. A URL with no path gets the
// standard one for traces. Each of headers is NAME=VALUE.
func NewCollector(endpoint string, headers []string) (*Collector, error) {
	address, err := url.Parse(endpoint)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("the endpoint must be an http:// or https:// URL of an OTLP/HTTP collector, whose usual port is 4318")
	}
	if address.Path == "" || address.Path == "/" {
		address.Path = "/v1/traces"
	}
	c := &Collector{address: address, headers: http.Header{}}
	// The spans and the headers go only where the user said.
	c.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.client.Timeout = requestTimeout
	for i, header := range headers {
		name, value, ok := strings.Cut(header, "=")
		if !ok || name == "" || strings.ContainsAny(name, " :") {
			return nil, fmt.Errorf("header %d is not NAME=VALUE", i+1) // it may hold a secret, so it is not quoted
		}
		c.headers.Add(name, value)
	}
	c.headers.Set("Content-Type", "application/json")
	return c, nil
}

// String returns where the spans go, without any password or query.
func (c *Collector) String() string {
	return c.address.Scheme + "://" + c.address.Host + c.address.EscapedPath()
}

// Send posts the scene's spans in batches, and returns how many the collector took. It stops at the first that it refuses.
func (c *Collector) Send(ctx context.Context, s *Scene) (taken int, err error) {
	for batch, err := range s.batches() {
		var body []byte
		if err == nil {
			body, err = json.Marshal(request{batch})
		}
		if err != nil {
			return taken, err
		}
		answer, err := c.post(ctx, body)
		if err != nil {
			return taken, fmt.Errorf("%s: %w", c, err)
		}
		for _, resource := range batch {
			taken += len(resource.ScopeSpans[0].Spans)
		}
		reason := display.Clip(answer.PartialSuccess.ErrorMessage, 200)
		if rejected, _ := answer.PartialSuccess.RejectedSpans.Int64(); rejected > 0 {
			return max(taken-int(rejected), 0), fmt.Errorf("%s rejected %s: %s", c, display.Count(rejected, "span"), cmp.Or(reason, "it gave no reason"))
		} else if reason != "" {
			s.warn("the collector says: " + reason)
		}
	}
	return taken, nil
}

// An answer is an ExportTraceServiceResponse, or with Message a Status.
type answer struct {
	PartialSuccess struct {
		RejectedSpans json.Number `json:"rejectedSpans"`
		ErrorMessage  string      `json:"errorMessage"`
	} `json:"partialSuccess"`
	Message string `json:"message"`
}

// post sends one request, and again while the collector answers as OTLP says a busy one does.
func (c *Collector) post(ctx context.Context, body []byte) (answer, error) {
	for attempt := 1; ; attempt++ {
		response, text, err := c.exchange(ctx, body)
		if err != nil {
			return answer{}, err
		}
		var a answer
		decoded := len(bytes.TrimSpace(text)) == 0 || json.Unmarshal(text, &a) == nil
		switch response.StatusCode {
		case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			if attempt < maxAttempts {
				select {
				case <-time.After(backoff(response, attempt)):
					continue
				case <-ctx.Done():
					return answer{}, ctx.Err()
				}
			}
		}
		switch {
		case response.StatusCode/100 != 2:
			return answer{}, errors.New(strings.TrimSuffix(display.Clip(response.Status+": "+cmp.Or(a.Message, strings.TrimSpace(string(text))), 200), ": "))
		case !decoded && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
			return answer{}, errors.New("it answered with a web page, so it is no OTLP/HTTP collector")
		}
		return a, nil
	}
}

func (c *Collector) exchange(ctx context.Context, body []byte) (*http.Response, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header = c.headers.Clone()
	response, err := c.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, nil, failure.Err // without the URL, whose query may hold a secret
	} else if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	return response, text, err
}

func backoff(response *http.Response, attempt int) time.Duration {
	asked := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 16); err == nil {
		return min(time.Duration(seconds)*time.Second, longestBackoff)
	}
	if date, err := http.ParseTime(asked); err == nil {
		return min(time.Until(date), longestBackoff)
	}
	return firstBackoff << (attempt - 1)
}
