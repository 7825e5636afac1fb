package agent

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	maxChunk = 128 << 10 // the object store's default, which takes no notice of the server's max_payload
	// No more than this is sent ahead of the server. The client fails if thousands of
	// chunks are unacknowledged, and a link's heartbeats wait behind what is on its way.
	chunksAhead, bytesAhead = 256, 512 << 10
	// uploadStall is how long an upload may stand still.
	uploadStall = 3 * silenceLimit
)

// upload puts contents into the object store.
func (c *Cluster) upload(ctx context.Context, objects jetstream.ObjectStore, object string, contents io.Reader) error {
	stalled := fmt.Errorf("the object store took none of it for %v", uploadStall)
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	ctx, cancel := context.WithTimeout(ctx, objectLifetime) // without a deadline, the client sets one of seconds
	defer cancel()
	stall := time.AfterFunc(uploadStall, func() { giveUp(stalled) })
	defer stall.Stop()
	chunk := min(maxChunk, c.maxPayload())
	paced := &pacedReader{Reader: contents, reads: min(chunksAhead, bytesAhead/chunk), catchUp: func() error {
		defer stall.Reset(uploadStall)
		return c.nats.FlushWithContext(ctx)
	}}
	_, err := objects.Put(ctx, jetstream.ObjectMeta{Name: object, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(chunk)}}, paced)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return c.explain(err)
}

// A pacedReader calls catchUp after every so many reads.
type pacedReader struct {
	io.Reader
	reads, done int
	catchUp     func() error
}

func (r *pacedReader) Read(buffer []byte) (int, error) {
	r.done++
	if r.done%r.reads == 0 {
		if err := r.catchUp(); err != nil {
			return 0, err
		}
	}
	return r.Reader.Read(buffer)
}
