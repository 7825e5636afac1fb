package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The roster is a key-value bucket with a key for each agent. An agent that is
// told to stop takes its key away, so one that is on the roster and does not
// answer has died or is cut off. The key lapses after rosterLifetime.
const rosterLifetime = time.Hour

var errNoJetStream = errors.New("the NATS server has no JetStream (nats-server -js)")

// checkJetStream returns errNoJetStream if the account lacks it.
func (c *Cluster) checkJetStream(ctx context.Context) error {
	_, err := c.streams.AccountInfo(ctx)
	if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) ||
		errors.Is(err, nats.ErrNoResponders) {
		return errNoJetStream
	}
	return err
}

func (c *Cluster) openRoster(ctx context.Context) (jetstream.KeyValue, error) {
	if err := c.checkJetStream(ctx); err != nil {
		return nil, err
	}
	return c.streams.KeyValue(ctx, c.bucket("agents"))
}

// enroll puts an agent on the roster, or renews its place.
func (c *Cluster) enroll(ctx context.Context, agent string) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	roster, err := c.openRoster(ctx)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		roster, err = c.streams.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: c.bucket("agents"), TTL: rosterLifetime})
		if err != nil { // another agent may have been quicker
			if again, retry := c.openRoster(ctx); retry == nil {
				roster, err = again, nil
			}
		}
	}
	if err == nil {
		_, err = roster.Put(ctx, agent, nil)
	}
	return err
}

func (c *Cluster) withdraw(agent string) error {
	ctx, cancel := context.WithTimeout(context.Background(), silenceLimit)
	defer cancel()
	roster, err := c.openRoster(ctx)
	if err != nil {
		return err
	}
	return roster.Delete(ctx, agent)
}

// enrolled returns the agents on the roster.
func (c *Cluster) enrolled(ctx context.Context) (names []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	roster, err := c.openRoster(ctx)
	if err == nil {
		names, err = roster.Keys(ctx)
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrNoKeysFound) {
		return nil, nil
	}
	return names, cmp.Or(err, ctx.Err())
}
