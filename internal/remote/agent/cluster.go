package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A Cluster is a connection to the NATS servers on which agents and consoles meet.
// It may be used concurrently.
type Cluster struct {
	name     string
	expected []string
	nats     *nats.Conn
	streams  jetstream.JetStream

	mutex   sync.Mutex
	links   map[*link]bool
	refusal error // the server's latest complaint about permissions
}

const (
	// silenceLimit is how long a party may be silent before it counts as gone.
	silenceLimit = 10 * time.Second
	// heartbeat is how often a party shows that it is there.
	heartbeat = time.Second
	// leastPayload is the max_payload that JetStream's own requests need. Any longer message of ddgen's is sent in parts.
	leastPayload = 1024
)

// Join connects to a cluster. A connection that is lost later is made again, but its links end.
func Join(settings Settings) (*Cluster, error) {
	if err := settings.check(); err != nil {
		return nil, err
	}
	options, err := settings.security()
	if err != nil {
		return nil, err
	}
	c := &Cluster{name: cmp.Or(settings.Cluster, defaultCluster), expected: settings.Expected, links: map[*link]bool{}}
	c.nats, err = nats.Connect(settings.servers(), append(options,
		nats.Name("ddgen"),
		nats.Timeout(silenceLimit),
		nats.PingInterval(pingInterval),
		nats.MaxPingsOutstanding(maxPingsOut),
		nats.SetCustomDialer(timeoutDialer{}),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(heartbeat/4),
		nats.ReconnectBufSize(-1), // a request that is held back would come after its sender gave up
		nats.DisconnectErrHandler(func(*nats.Conn, error) { c.endLinks(errDisconnected) }),
		nats.ErrorHandler(c.noteRefusal),
	)...)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to NATS at %s: %w", withoutSecrets(settings.servers()), err)
	}
	c.streams, err = jetstream.New(c.nats)
	if err != nil {
		c.nats.Close()
		return nil, err
	}
	return c, nil
}

// withoutSecrets removes the passwords and tokens from a list of URLs.
func withoutSecrets(servers string) string {
	urls := strings.Split(servers, ",")
	for i, url := range urls {
		urls[i] = url[strings.LastIndexByte(url, '@')+1:]
	}
	return strings.Join(urls, ",")
}

// Close ends the links and the connection.
func (c *Cluster) Close() {
	for _, l := range c.openLinks() {
		l.Close()
	}
	c.nats.Close()
}

var errDisconnected = errors.New("the connection to NATS was lost")

func (c *Cluster) openLinks() []*link {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Collect(maps.Keys(c.links))
}

func (c *Cluster) endLinks(cause error) {
	for _, l := range c.openLinks() {
		l.end(cause)
	}
}

func (c *Cluster) noteRefusal(_ *nats.Conn, _ *nats.Subscription, err error) {
	if errors.Is(err, nats.ErrPermissionViolation) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.refusal = err
	}
}

// explain puts a failed request in the user's terms.
func (c *Cluster) explain(err error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	silent := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout)
	switch {
	case !c.nats.IsConnected():
		return errDisconnected
	case silent && c.refusal != nil:
		return c.refusal
	case silent:
		return fmt.Errorf("it did not answer within %v", silenceLimit)
	case errors.Is(err, nats.ErrNoResponders):
		return errors.New("it is no longer connected to NATS")
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("the NATS server's max_payload of %d bytes is too small; raise it to %d or more", c.maxPayload(), leastPayload)
	}
	return err
}

// maxPayload returns the most bytes that a message may have. Another server of the cluster may allow another number.
func (c *Cluster) maxPayload() int { return max(1, int(c.nats.MaxPayload())) }

func (c *Cluster) subject(tokens ...string) string {
	return "ddgen." + c.name + "." + strings.Join(tokens, ".")
}

func (c *Cluster) bucket(name string) string { return "ddgen-" + c.name + "-" + name }

// protocolVersion is the version of what agents and consoles say to each other.
const protocolVersion = 1

// A linkRequest asks an agent to open a link.
type linkRequest struct {
	Protocol int    `json:"protocol"`
	Link     string `json:"link"`
	Process  string `json:"process,omitempty"`  // for dial
	Programs bool   `json:"programs,omitempty"` // for collect
	PIDs     []int  `json:"pids,omitempty"`     // for collect: only the latest trace of each
}

// open asks an agent for a link. The agent answers with nothing, or with why not.
func (c *Cluster) open(ctx context.Context, agent, verb string, request linkRequest) (*link, error) {
	if err := checkName("an agent", agent); err != nil {
		return nil, err
	}
	request.Protocol, request.Link = protocolVersion, rand.Text()
	text, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	l, err := c.newLink(request.Link, toConsole, toAgent)
	if err != nil {
		return nil, c.explain(err)
	}
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	answer, err := c.nats.RequestWithContext(ctx, c.subject("agent", agent, verb), text)
	if err != nil {
		err = c.explain(err)
	} else if len(answer.Data) > 0 {
		err = errors.New(string(answer.Data))
	}
	if err != nil {
		l.end(err)
		return nil, err
	}
	go l.watch()
	return l, nil
}
