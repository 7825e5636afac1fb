package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/pflag"
)

// Settings say how to reach a cluster.
type Settings struct {
	Servers     string // URLs, with commas between
	Cluster     string
	Credentials string   // a file with a user's JWT and seed
	Seed        string   // a file with an NKey's seed
	Authority   string   // a file with the certificates that the server's must lead to
	Certificate string   // a file with the client's certificate
	Key         string   // a file with that certificate's key
	Expected    []string // agents that are missing if they do not answer, beside those on the roster
}

// AddFlags lets flags set s.
func (s *Settings) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Servers, "nats", "", "the NATS servers' `URL`s, with commas between (or $DDGEN_NATS)")
	flags.StringVar(&s.Cluster, "cluster", defaultCluster, "the `NAME` that keeps these agents apart from others on the same servers")
	flags.StringVar(&s.Credentials, "creds", "", "NATS user credentials `FILE`")
	flags.StringVar(&s.Seed, "nkey", "", "NATS NKey seed `FILE`")
	flags.StringVar(&s.Authority, "tls-ca", "", "trust the certificate authorities in this `FILE`")
	flags.StringVar(&s.Certificate, "tls-cert", "", "client certificate `FILE`")
	flags.StringVar(&s.Key, "tls-key", "", "the key `FILE` of --tls-cert")
}

// AddConsoleFlags is AddFlags for a command that talks to agents.
func (s *Settings) AddConsoleFlags(flags *pflag.FlagSet) {
	s.AddFlags(flags)
	flags.StringSliceVar(&s.Expected, "agents", nil, "report these `NAME`s as missing if they do not answer")
}

// ConsoleFlagNames returns those of the flags that [Settings.AddConsoleFlags] adds.
func ConsoleFlagNames() (names []string) {
	var flags pflag.FlagSet
	new(Settings).AddConsoleFlags(&flags)
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}

// Given reports whether the user has named a server.
func (s *Settings) Given() bool { return s.servers() != "" }

func (s *Settings) servers() string { return cmp.Or(s.Servers, os.Getenv("DDGEN_NATS")) }

const defaultCluster = "default"

// A name is one token of a subject, and a part of a bucket's name and of a file's.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func checkName(what, name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%q cannot name %s: use up to 64 letters, digits, - and _, and begin with a letter or digit", name, what)
	}
	return nil
}

func (s *Settings) check() error {
	if !s.Given() {
		return errors.New("no NATS server is named; give --nats URL or set DDGEN_NATS")
	}
	if (s.Certificate == "") != (s.Key == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	for _, name := range s.Expected {
		if err := checkName("an agent", name); err != nil {
			return err
		}
	}
	return checkName("a cluster", cmp.Or(s.Cluster, defaultCluster))
}

// security returns the options for the credentials and TLS.
func (s *Settings) security() ([]nats.Option, error) {
	var options []nats.Option
	if s.Credentials != "" {
		options = append(options, nats.UserCredentials(s.Credentials))
	}
	if s.Seed != "" {
		option, err := nats.NkeyOptionFromSeed(s.Seed)
		if err != nil {
			return nil, fmt.Errorf("--nkey: %w", err)
		}
		options = append(options, option)
	}
	if s.Authority != "" {
		options = append(options, nats.RootCAs(s.Authority))
	}
	if s.Certificate != "" {
		options = append(options, nats.ClientCert(s.Certificate, s.Key))
	}
	return options, nil
}

var notInHostName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// HostName returns the host's name as an agent's, or "" if it is unknown.
func HostName() string {
	host, _ := os.Hostname() // Serve refuses an empty name, and says what a name may be
	host, _, _ = strings.Cut(host, ".")
	return notInHostName.ReplaceAllString(host, "-")
}
