package collector

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// prefix begins the names of OpenTelemetry's variables for its exporters.
const prefix = "OTEL_EXPORTER_OTLP_"

// Settings say where spans go, and how. What the flags leave open, the environment settles.
type Settings struct {
	Endpoint  string   // from a flag, or ""
	Headers   []string // from flags, each as NAME=VALUE
	UserAgent string
	Getenv    func(name string) string
	Warn      func(string)
}

// variable returns the value of a setting, and the variable that has it. The one for traces comes first, and an empty one is unset.
func (s *Settings) variable(setting string) (value, name string) {
	for _, name = range []string{prefix + "TRACES_" + setting, prefix + setting} {
		value = strings.TrimSpace(s.Getenv(name))
		if value != "" {
			break
		}
	}
	return value, name
}

// EndpointVariable returns the name of the variable that names a collector, or "" if none does.
func (s Settings) EndpointVariable() string {
	value, name := s.variable("ENDPOINT")
	if value == "" {
		return ""
	}
	return name
}

// choice returns one of a setting's values. Like OpenTelemetry's own exporters, it takes any other for unset, which means the first.
func (s *Settings) choice(setting string, values ...string) string {
	value, name := s.variable(setting)
	if slices.Contains(values, strings.ToLower(value)) {
		return strings.ToLower(value)
	}
	if value != "" {
		s.Warn(fmt.Sprintf("%s: %q is not one of %s; using %s", name, value, strings.Join(values, ", "), values[0]))
	}
	return values[0]
}

// New returns the collector that the settings name. There is no default one.
func New(s Settings) (*Collector, error) {
	if named, name := s.variable("ENDPOINT"); s.Endpoint != "" && named != "" && !sameServer(s.Endpoint, named) {
		// The variables' credentials were meant for that collector, and must not go to this one.
		s.Warn("--endpoint names another server than " + name + ", so no " + prefix + "* variable is used")
		s.Getenv = func(string) string { return "" }
	}
	c := &Collector{sleep: sleep, gzip: s.choice("COMPRESSION", "none", "gzip") == "gzip"}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	var addressErr, headersErr, tlsErr error
	switch s.choice("PROTOCOL", "http/json", "http/protobuf", "grpc") {
	case "http/json":
		c.protocol = overHTTP{jsonType}
		c.address, addressErr = s.httpAddress()
	case "http/protobuf":
		c.protocol = overHTTP{protobufType}
		c.address, addressErr = s.httpAddress()
	default:
		c.protocol = overGRPC{}
		c.address, addressErr = s.grpcAddress()
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetHTTP2(true)
		transport.Protocols.SetUnencryptedHTTP2(true)
	}
	if addressErr != nil {
		return nil, addressErr
	}
	c.headers, headersErr = s.headers()
	if c.address.Scheme == "https" {
		transport.TLSClientConfig, tlsErr = s.tlsConfig()
	}
	if err := errors.Join(headersErr, tlsErr); err != nil {
		return nil, err
	}
	c.secrets = secretsOf(c.address, c.headers)
	if c.headers.Get("User-Agent") == "" {
		c.headers.Set("User-Agent", s.UserAgent)
	}
	c.client.Transport = transport
	c.timeout, c.client.Timeout = s.timeouts()
	// The spans and the headers go only where the user said.
	c.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

func sameServer(a, b string) bool {
	server := func(endpoint string) string {
		address, err := url.Parse(endpoint)
		if err != nil || address.Host == "" {
			return endpoint
		}
		return address.Scheme + "://" + address.Host
	}
	return strings.EqualFold(server(a), server(b))
}

// endpoint returns the flag or else the variable, and its name.
func (s *Settings) endpoint() (value, name string) {
	if s.Endpoint != "" {
		return s.Endpoint, "--endpoint"
	}
	return s.variable("ENDPOINT")
}

// parseEndpoint does not quote a URL that it refuses, since that may hold a password.
func parseEndpoint(value, name, example string) (*url.URL, error) {
	if value == "" {
		return nil, fmt.Errorf("no collector is named; give --endpoint URL or set %sENDPOINT", prefix)
	}
	address, err := url.Parse(value)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, fmt.Errorf("%s must be an http:// or https:// URL of a collector, such as %s", name, example)
	}
	return address, nil
}

func (s *Settings) httpAddress() (*url.URL, error) {
	const tracesPath = "/v1/traces"
	value, name := s.endpoint()
	address, err := parseEndpoint(value, name, "http://localhost:4318")
	switch {
	case err != nil:
		return nil, err
	case name == prefix+"ENDPOINT": // it is the base for all signals
		address.RawPath = strings.TrimSuffix(address.EscapedPath(), "/") + tracesPath
		address.Path = strings.TrimSuffix(address.Path, "/") + tracesPath
	case s.Endpoint != "" && (address.Path == "" || address.Path == "/"):
		address.Path = tracesPath
	case address.Path == "":
		address.Path = "/"
	}
	return address, nil
}

func (s *Settings) grpcAddress() (*url.URL, error) {
	value, name := s.endpoint()
	if value != "" && !strings.Contains(value, "://") {
		scheme := "https://"
		if s.choice("INSECURE", "false", "true") == "true" {
			scheme = "http://"
		}
		value = scheme + value
	}
	address, err := parseEndpoint(value, name, "http://localhost:4317")
	if err != nil {
		return nil, err
	}
	return &url.URL{Scheme: address.Scheme, User: address.User, Host: address.Host, Path: grpcPath}, nil
}

// timeouts returns the limits for a batch and for each attempt at it. 0 is none.
func (s *Settings) timeouts() (batch, attempt time.Duration) {
	value, name := s.variable("TIMEOUT")
	milliseconds, err := strconv.ParseUint(value, 10, 32)
	if err == nil {
		return time.Duration(milliseconds) * time.Millisecond, 0
	}
	if value != "" {
		s.Warn(fmt.Sprintf("%s: %q is not a number of milliseconds, such as 10000; using %v", name, value, defaultTimeout))
	}
	return defaultTimeout, attemptTimeout
}

// The forms that HTTP allows.
var (
	headerName  = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$")
	headerValue = regexp.MustCompile(`^[^\x00-\x08\x0a-\x1f\x7f]*$`)
)

// headers returns those of the variable and of the flags, which win. Any part of one may be a secret, so errors only count them.
func (s *Settings) headers() (http.Header, error) {
	headers, flagged := http.Header{}, http.Header{}
	list, variable := s.variable("HEADERS")
	for i, pair := range strings.Split(list, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, encoded, found := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !found || err != nil || !headerName.MatchString(name) || !headerValue.MatchString(value) {
			return nil, fmt.Errorf("%s: header %d is not NAME=VALUE; within a value, write a comma as %%2C and a percent sign as %%25", variable, i+1)
		}
		headers.Add(name, value)
	}
	for i, pair := range s.Headers {
		name, value, found := strings.Cut(pair, "=")
		if !found || !headerName.MatchString(name) || !headerValue.MatchString(value) {
			return nil, fmt.Errorf("--header: header %d is not NAME=VALUE", i+1)
		}
		flagged.Add(name, value)
	}
	maps.Copy(headers, flagged)
	return headers, nil
}

// secretsOf returns the texts of a request that may be credentials, the longest first.
func secretsOf(address *url.URL, headers http.Header) (secrets []string) {
	password, _ := address.User.Password()
	texts := []string{address.User.Username(), password, address.RawQuery}
	for _, values := range slices.Concat(slices.Collect(maps.Values(headers)), slices.Collect(maps.Values(address.Query()))) {
		texts = append(texts, values...)
	}
	for _, text := range texts {
		token := text[strings.LastIndexByte(text, ' ')+1:] // as in "Bearer TOKEN"
		secrets = append(secrets, text, token)
	}
	// To hide a very short one would garble messages, and show what it is by where they are garbled.
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < 4 })
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

func (s *Settings) tlsConfig() (*tls.Config, error) {
	config := new(tls.Config)
	if path, name := s.variable("CERTIFICATE"); path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fileError(name, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s: %s holds no certificate in PEM format", name, path)
		}
	}
	certificate, certificateName := s.variable("CLIENT_CERTIFICATE")
	key, keyName := s.variable("CLIENT_KEY")
	switch {
	case certificate == "" && key == "":
		return config, nil
	case certificate == "" || key == "":
		return nil, fmt.Errorf("%s and %s go together", certificateName, keyName)
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return nil, fileError(certificateName+" and "+keyName, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// fileError does not quote a path that is the text of a key, put where its file's name belongs.
func fileError(variable string, err error) error {
	if strings.Contains(err.Error(), "-----BEGIN") {
		return fmt.Errorf("%s: give the name of a file, not its contents", variable)
	}
	return fmt.Errorf("%s: %w", variable, err)
}
