package collector

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"
)

const batch = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"send jobs"}]}]}]}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// settings has only these variables, which are given without their prefix.
func settings(warnings *[]string, variables ...string) Settings {
	return Settings{
		UserAgent: "ddgen/test",
		Warn:      func(text string) { *warnings = append(*warnings, text) },
		Getenv: func(name string) string {
			for _, variable := range variables {
				if value, found := strings.CutPrefix(prefix+variable, name+"="); found {
					return value
				}
			}
			return ""
		},
	}
}

// export sends the batch. It notes the waits between attempts, and does not wait.
func export(t *testing.T, variables ...string) (receipt Receipt, waits []time.Duration, err error) {
	t.Helper()
	c, err := New(settings(new([]string), variables...))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	c.sleep = func(_ context.Context, delay time.Duration) error {
		waits = append(waits, delay)
		return nil
	}
	receipt, err = c.Export(t.Context(), []byte(batch))
	return receipt, waits, err
}

// mock returns a server on loopback that has yet to be started. Each request gets the next answer, or else the last.
func mock(t *testing.T, answers ...http.HandlerFunc) *httptest.Server {
	var requests atomic.Int64
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = io.NopCloser(bytes.NewReader(must(io.ReadAll(r.Body))))
		answers[min(int(requests.Add(1)), len(answers))-1](w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetHTTP2(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(server.Close)
	return server
}

func serve(t *testing.T, answers ...http.HandlerFunc) string {
	server := mock(t, answers...)
	server.Start()
	return server.URL
}

// answer takes headers as names and values in turn.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func grpcAnswer(code, body string, trailers ...string) http.HandlerFunc {
	return answer(200, body, append(trailers, "Content-Type", "application/grpc", http.TrailerPrefix+"Grpc-Status", code)...)
}

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// nested encodes a field that holds a short string or message.
func nested(number byte, content string) string {
	return string([]byte{number<<3 | byte(protowire.BytesType), byte(len(content))}) + content
}

func TestAnswers(t *testing.T) {
	ok, partial := answer(200, "{}"), nested(1, "\x08\x03"+nested(2, "too old"))
	throttle := base64.RawStdEncoding.EncodeToString([]byte("\x08\x08" + nested(3, nested(1, "type.googleapis.com/google.rpc.RetryInfo")+nested(2, nested(1, "\x08\x07")))))
	for name, test := range map[string]struct {
		protocol string
		answers  []http.HandlerFunc
		retries  int
		wait     time.Duration // the least of the first
		receipt  Receipt
		failure  string
	}{
		"dropped":         {answers: []http.HandlerFunc{drop, drop, ok}, retries: 2},
		"dropped midway":  {answers: []http.HandlerFunc{answer(200, "{", "Content-Length", "9"), ok}, retries: 1},
		"always dropped":  {answers: []http.HandlerFunc{drop}, retries: 4, failure: "closed the connection before it had answered, at the last of 5 attempts"},
		"busy":            {answers: []http.HandlerFunc{answer(429, ""), answer(502, ""), answer(503, ""), answer(504, ""), ok}, retries: 4},
		"told to wait":    {answers: []http.HandlerFunc{answer(429, "", "Retry-After", "45"), ok}, retries: 1, wait: 45 * time.Second},
		"told a date":     {answers: []http.HandlerFunc{answer(503, "", "Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))}, failure: "would pass the timeout of 1m0s"},
		"bad data":        {answers: []http.HandlerFunc{answer(400, `{"message":"bad \u001b[31m"}`)}, failure: `400 Bad Request: bad \x1b[31m`},
		"server error":    {answers: []http.HandlerFunc{answer(500, "", "Retry-After", "1")}, failure: "500 Internal Server Error"},
		"redirect":        {answers: []http.HandlerFunc{answer(307, "", "Location", "/elsewhere"), ok}, failure: "307 Temporary Redirect"},
		"web page":        {answers: []http.HandlerFunc{answer(200, "<html>Sign in")}, failure: "web page"},
		"quotes secrets":  {answers: []http.HandlerFunc{answer(401, "no such token: SECRET1, or key: SECRET2")}, failure: "no such token: ***, or key: ***"},
		"partial":         {answers: []http.HandlerFunc{answer(200, `{"partialSuccess":{"rejectedSpans":"3","errorMessage":"too old"}}`)}, receipt: Receipt{3, "too old"}},
		"binary, partial": {protocol: "http/protobuf", answers: []http.HandlerFunc{answer(200, partial, "Content-Type", protobufType)}, receipt: Receipt{3, "too old"}},
		"binary, refused": {protocol: "http/protobuf", answers: []http.HandlerFunc{answer(400, "\x08\x03"+nested(2, "no good"), "Content-Type", protobufType)}, failure: "400 Bad Request: no good"},
		"binary, garbled": {protocol: "http/protobuf", answers: []http.HandlerFunc{answer(400, "\x12\x7fno", "Content-Type", protobufType)}, failure: "400 Bad Request"},
		"grpc, partial":   {protocol: "grpc", answers: []http.HandlerFunc{grpcAnswer("0", "\x01\x00\x00\x00\x00"+string(compressed([]byte(partial))))}, receipt: Receipt{3, "too old"}},
		"grpc, busy":      {protocol: "grpc", answers: []http.HandlerFunc{drop, grpcAnswer("14", ""), answer(503, ""), grpcAnswer("0", "")}, retries: 3},
		"grpc, throttled": {protocol: "grpc", answers: []http.HandlerFunc{grpcAnswer("8", "", "Grpc-Status-Details-Bin", throttle), grpcAnswer("0", "")}, retries: 1, wait: 7 * time.Second},
		"grpc, too large": {protocol: "grpc", answers: []http.HandlerFunc{grpcAnswer("8", "", "Grpc-Message", "too%20large")}, failure: "gRPC status 8: too large"},
		"grpc, no status": {protocol: "grpc", answers: []http.HandlerFunc{ok}, failure: "no OTLP/gRPC collector"},
	} {
		t.Run(name, func(t *testing.T) {
			receipt, waits, err := export(t, "ENDPOINT="+serve(t, test.answers...)+"?key=SECRET2", "PROTOCOL="+test.protocol, "HEADERS=Authorization=Bearer%20SECRET1")
			if receipt != test.receipt || (err == nil) != (test.failure == "") || err != nil && !strings.Contains(err.Error(), test.failure) {
				t.Errorf("got %v and %v, want %v and %q", receipt, err, test.receipt, test.failure)
			}
			if len(waits) != test.retries || len(waits) > 0 && waits[0] < max(test.wait, firstBackoff/2) || !slices.IsSorted(waits) {
				t.Errorf("waited %v, want %d growing waits from %v", waits, test.retries, test.wait)
			}
		})
	}
}

func TestTimeoutEndsABatch(t *testing.T) {
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, _, err := export(t, "ENDPOINT="+silent, "TIMEOUT=3600000", "TRACES_TIMEOUT=20")
	if err == nil || !strings.Contains(err.Error(), "the timeout of 20ms") {
		t.Errorf("got %v", err)
	}
}

func TestRequests(t *testing.T) {
	for protocol, want := range map[string]string{"": "/v1/traces " + jsonType, "HTTP/Protobuf": "/v1/traces " + protobufType, "grpc": grpcPath + " application/grpc"} {
		for _, compression := range []string{"none", "gzip"} {
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				body, zipped := must(io.ReadAll(r.Body)), r.Header.Get("Content-Encoding") == "gzip"
				if protocol == "grpc" {
					if int(binary.BigEndian.Uint32(body[1:])) != len(body)-grpcPrefix || r.ProtoMajor != 2 {
						t.Errorf("%s has the message %q", r.Proto, body)
					}
					body, zipped = body[grpcPrefix:], body[0] == 1 && r.Header.Get("Grpc-Encoding") == "gzip"
				}
				if zipped {
					body = must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(body)))))
				}
				var parser ptrace.Unmarshaler = new(ptrace.ProtoUnmarshaler)
				if protocol == "" {
					parser = new(ptrace.JSONUnmarshaler)
				}
				if got := r.URL.Path + " " + r.Header.Get("Content-Type"); got != want || zipped != (compression == "gzip") ||
					must(parser.UnmarshalTraces(body)).SpanCount() != 1 || r.Header.Get("Key") != "a=b, c+d" || r.UserAgent() != "ddgen/test" {
					t.Errorf("%s with %s: got %s with %v", protocol, compression, got, r.Header)
				}
				w.Header().Set("Grpc-Status", "0")
			})
			if _, _, err := export(t, "ENDPOINT="+address, "PROTOCOL="+protocol, "COMPRESSION="+compression, "HEADERS= key = a=b%2C%20c+d ,"); err != nil {
				t.Errorf("%s with %s: %v", protocol, compression, err)
			}
		}
	}
}

// These collectors are only named, and get no request.
func TestSettings(t *testing.T) {
	for _, test := range []struct {
		flag, header, variables string
		want, key, warning      string // want is the address, or a part of the error
	}{
		{variables: "ENDPOINT=http://c:1", want: "http://c:1/v1/traces"},
		{variables: "ENDPOINT=http://c/a%2Fb/ TRACES_ENDPOINT=", want: "http://c/a%2Fb/v1/traces"},
		{variables: "ENDPOINT=http://c/v1/traces", want: "http://c/v1/traces/v1/traces"},
		{variables: "ENDPOINT=http://c TRACES_ENDPOINT=https://d", want: "https://d/"},
		{variables: "TRACES_ENDPOINT=http://u:SECRET@d/own/?k=SECRET", want: "http://d/own/"},
		{variables: "ENDPOINT=https://c INSECURE=true", want: "https://c/v1/traces"},
		{variables: "ENDPOINT=c:1 PROTOCOL=grpc", want: "https://c:1" + grpcPath},
		{variables: "ENDPOINT=c:1 PROTOCOL=http/json TRACES_PROTOCOL=grpc INSECURE=TRUE", want: "http://c:1" + grpcPath},
		{variables: "ENDPOINT=https://c PROTOCOL=grpc INSECURE=true", want: "https://c" + grpcPath},
		{variables: "ENDPOINT=http://c HEADERS=key=all TRACES_HEADERS=key=traces", want: "http://c/v1/traces", key: "traces"},
		{variables: "ENDPOINT=http://c PROTOCOL=udp", want: "http://c/v1/traces", warning: `PROTOCOL: "udp" is not one of`},
		{variables: "ENDPOINT=http://c TIMEOUT=10s", want: "http://c/v1/traces", warning: "such as 10000"},
		{flag: "http://c", variables: "HEADERS=key=variable", want: "http://c/v1/traces", key: "variable"},
		{flag: "http://c/own", header: "Key=flag", variables: "ENDPOINT=http://c/base HEADERS=key=variable", want: "http://c/own", key: "flag"},
		{flag: "http://c", variables: "ENDPOINT=https://d HEADERS=key=SECRET PROTOCOL=grpc", want: "http://c/v1/traces", warning: "another server"},
		{variables: "HEADERS=key=SECRET", want: "no collector is named"},
		{variables: "ENDPOINT=u:SECRET@c:1 INSECURE=true", want: prefix + "ENDPOINT must be an http:// or https:// URL"},
		{flag: "ftp://c", want: "--endpoint must be"},
		{flag: "http://", want: "--endpoint must be"},
		{flag: "http://c", header: "Key: SECRET=", want: "--header: header 1 is not NAME=VALUE"},
		{flag: "http://c", variables: "HEADERS=a=b,SECRET", want: "HEADERS: header 2 is not NAME=VALUE"},
		{flag: "http://c", variables: "HEADERS=a=SECRET%0A", want: "HEADERS: header 1 is not NAME=VALUE"},
		{flag: "https://c", variables: "CERTIFICATE=settings.go", want: "settings.go holds no certificate"},
		{flag: "https://c", variables: "CLIENT_KEY=key.pem", want: "go together"},
		{flag: "https://c", variables: "CLIENT_CERTIFICATE=settings.go CLIENT_KEY=-----BEGIN_SECRET", want: "not its contents"},
	} {
		var warnings []string
		s := settings(&warnings, strings.Fields(test.variables)...)
		s.Endpoint = test.flag
		if test.header != "" {
			s.Headers = []string{test.header}
		}
		c, err := New(s)
		switch warned := strings.Join(warnings, "\n"); {
		case err != nil && (!strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "SECRET")):
			t.Errorf("%+v: got %v", test, err)
		case err == nil && (c.String() != test.want || strings.Join(c.headers["Key"], ",") != test.key):
			t.Errorf("%+v: got %s with %v", test, c, c.headers)
		case !strings.Contains(warned, test.warning) || test.warning == "" && warned != "":
			t.Errorf("%+v: warned %q", test, warned)
		}
	}
}

func TestCertificates(t *testing.T) {
	server := mock(t, func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.PeerCertificates) == 0 {
			w.WriteHeader(http.StatusForbidden)
		}
		w.Header().Set("Grpc-Status", "0")
	})
	server.EnableHTTP2, server.TLS = true, &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	write := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(0, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	certificate := write("CERTIFICATE", server.Certificate().Raw)
	key := write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)))
	for _, test := range []struct {
		variables []string
		failure   string
	}{
		{[]string{"INSECURE=true"}, "CERTIFICATE names an authority to trust"},
		{[]string{"CERTIFICATE=" + certificate}, "403"},
		{[]string{"CERTIFICATE=" + certificate, "CLIENT_CERTIFICATE=" + certificate, "CLIENT_KEY=" + key}, ""},
		{[]string{"TRACES_CERTIFICATE=" + certificate, "TRACES_CLIENT_CERTIFICATE=" + certificate, "TRACES_CLIENT_KEY=" + key, "PROTOCOL=grpc"}, ""},
	} {
		_, waits, err := export(t, append(test.variables, "ENDPOINT="+server.URL)...)
		if len(waits) > 0 || (err == nil) != (test.failure == "") || err != nil && !strings.Contains(err.Error(), test.failure) {
			t.Errorf("%v: got %v after %d retries", test, err, len(waits))
		}
	}
}
