package agent

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nkeys"

	"github.com/ddgen/ddgen/internal/testenv/agenttest"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t *testing.T, name string, contents []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// selfSigned returns the files of a certificate that serves as authority, server and client.
func selfSigned(t *testing.T) (certificate, key string) {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	signed := must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))
	return writeFile(t, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		writeFile(t, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
}

func TestMutualTLSWithNKey(t *testing.T) {
	t.Parallel()
	certificate, key := selfSigned(t)
	user := must(nkeys.CreateUser())
	config := writeFile(t, "nats.conf", []byte("authorization { users = [{nkey: "+must(user.PublicKey())+"}] }"))
	server := agenttest.Start(t, "-c", config, "--tlsverify", "--tlscert", certificate, "--tlskey", key, "--tlscacert", certificate)
	settings := Settings{Servers: server.URL, Authority: certificate, Certificate: certificate, Key: key, Seed: writeFile(t, "user.nk", must(user.Seed()))}
	agent := startAgent(t, settings, "a")
	dial(t, join(t, settings), agent, "a")

	for name, spoil := range map[string]func(*Settings){
		"authority":   func(s *Settings) { s.Authority = "" },
		"certificate": func(s *Settings) { s.Certificate, s.Key = "", "" },
		"seed":        func(s *Settings) { s.Seed = "" },
	} {
		spoilt := settings
		spoil(&spoilt)
		if cluster, err := Join(spoilt); err == nil {
			cluster.Close()
			t.Errorf("joined without the %s", name)
		}
	}
}

// The user has the permissions that docs/agent.md lists, and no others.
func TestDocumentedPermissionsAreEnough(t *testing.T) {
	t.Parallel()
	page := string(must(os.ReadFile(filepath.Join("..", "..", "..", "docs", "agent.md"))))
	_, table, _ := strings.Cut(page, "| Subjects |")
	table, _, _ = strings.Cut(strings.ReplaceAll(table, "CLUSTER", "blue"), "\n\n")
	subjects := strings.ReplaceAll(strings.Join(regexp.MustCompile("`[^`]*[.][^`]*`").FindAllString(table, -1), ","), "`", `"`)
	config := "authorization { users = [{user: u, password: p, permissions: {publish: [" + subjects + "], subscribe: [" + subjects + "]}}] }"
	server := agenttest.Start(t, "-js", "-sd", t.TempDir(), "-c", writeFile(t, "nats.conf", []byte(config)))
	settings := Settings{Servers: strings.Replace(server.URL, "//", "//u:p@", 1), Cluster: "blue"}
	run := t.TempDir()
	path := historytest.Start(t, run, "kv", "program=kv-1.program").Path
	// The server asks for flow control only in a long download.
	if err := os.WriteFile(filepath.Join(run, "kv-1.program"), make([]byte, 8<<20), 0o600); err != nil {
		t.Fatal(err)
	}
	agent, console := startAgent(t, settings, "a", path), join(t, settings)
	dial(t, console, agent, "a")
	if got := must(console.Collect(t.Context(), t.TempDir(), true)); len(got.Traces) != 1 || len(got.Missing) > 0 || got.Doubt != "" {
		t.Errorf("collected %+v", got)
	}
	if err := errors.Join(agent.stop(), agent.cluster.nats.LastError(), console.nats.LastError()); err != nil {
		t.Error(err)
	}

	settings.Cluster = "red"
	wantError(t, join(t, settings).Serve(t.Context(), Agent{Name: "a"}), "Permissions Violation")
}

func TestPasswordStaysOutOfErrors(t *testing.T) {
	t.Parallel()
	url := agenttest.Start(t, "--user", "u", "--pass", "right").URL
	join(t, Settings{Servers: strings.Replace(url, "//", "//u:right@", 1)})
	_, err := Join(Settings{Servers: strings.Replace(url, "//", "//u:secret@", 1)})
	wantError(t, err, "Authorization Violation")
	if err != nil && strings.Contains(err.Error(), "secret") {
		t.Errorf("the error shows the password: %v", err)
	}
}

func TestBadSettings(t *testing.T) {
	t.Setenv("DDGEN_NATS", "")
	for want, settings := range map[string]Settings{
		"give --nats URL":             {},
		`"a.b" cannot name a cluster`: {Servers: "unused", Cluster: "a.b"},
		`"*" cannot name an agent`:    {Servers: "unused", Expected: []string{"*"}},
		"go together":                 {Servers: "unused", Key: "key.pem"},
	} {
		wantError(t, settings.check(), want)
	}
}
