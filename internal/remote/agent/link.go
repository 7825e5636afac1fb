package agent

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A link is a stream of bytes in both directions between a console and an agent.
//
// NATS may drop a message, so each piece is numbered, and is sent again until
// the other end acknowledges it. An end that has no room withholds that. Each
// end also asks the other for a sign of life, so a link fails within
// silenceLimit of losing its peer, even if it is idle.
type link struct {
	cluster      *Cluster
	peer         string // the subject on which the other end listens
	subscription *nats.Subscription
	life         context.Context // its cause is what Read returns after the last piece
	stop         context.CancelCauseFunc

	pieces   chan []byte
	accepted uint64 // how many pieces have come; only receive uses it
	unread   []byte

	writing sync.Mutex
	sent    uint64
}

// A message of a link begins with one of these.
const (
	tagPiece     = 'p' // its number in 8 bytes, and data
	tagHeartbeat = '?'
	tagClose     = '.'
)

const (
	pieceHeader   = 9
	maxPiece      = 256 << 10
	piecesPending = 32
)

// The directions of a link, which end its two subjects.
const toConsole, toAgent = "up", "down"

// newLink returns one end of a link. Once the other end exists, the caller must start watch.
func (c *Cluster) newLink(id, listens, sends string) (*link, error) {
	l := &link{cluster: c, peer: c.subject("link", id, sends), pieces: make(chan []byte, piecesPending)}
	l.life, l.stop = context.WithCancelCause(context.Background())
	// receive may end the link at once, and must then find it whole.
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var err error
	l.subscription, err = c.nats.Subscribe(c.subject("link", id, listens), l.receive)
	if err != nil {
		l.stop(err)
		return nil, err
	}
	c.links[l] = true
	return l, nil
}

func (l *link) receive(message *nats.Msg) {
	switch data := message.Data; {
	case len(data) == 0:
		return
	case data[0] == tagClose:
		l.end(io.EOF)
		return
	case data[0] == tagPiece && len(data) > pieceHeader:
		switch number := binary.BigEndian.Uint64(data[1:]); {
		case number > l.accepted:
			return
		case number == l.accepted:
			select {
			case l.pieces <- data[pieceHeader:]:
				l.accepted++
			default:
				return
			}
		}
	case data[0] != tagHeartbeat:
		return
	}
	_ = message.Respond(nil) // the other end asks again
}

// watch ends the link when the other end is gone.
func (l *link) watch() {
	for ticks := time.Tick(heartbeat); ; {
		select {
		case <-l.life.Done():
			return
		case <-ticks:
		}
		ctx, cancel := context.WithTimeout(l.life, silenceLimit)
		if err := l.deliver(ctx, []byte{tagHeartbeat}); err != nil {
			l.fail(err)
		}
		cancel()
	}
}

// deliver sends a message until it is acknowledged.
func (l *link) deliver(ctx context.Context, message []byte) error {
	for wait := heartbeat / 8; ; wait = min(2*wait, silenceLimit/2) {
		attempt, cancel := context.WithTimeout(ctx, wait)
		_, err := l.cluster.nats.RequestWithContext(attempt, l.peer, message)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return err
		}
	}
}

// fail ends the link because a message could not be delivered.
func (l *link) fail(err error) {
	if errors.Is(err, nats.ErrNoResponders) {
		// If the other end closed, it said so before it stopped listening, and receive may have yet to see that.
		handled := make(chan struct{})
		if l.cluster.nats.Barrier(func() { close(handled) }) == nil {
			select {
			case <-handled:
			case <-l.life.Done():
			case <-time.After(heartbeat):
			}
		}
	}
	l.end(l.cluster.explain(err))
}

func (l *link) end(cause error) {
	l.stop(cause)
	l.cluster.mutex.Lock()
	defer l.cluster.mutex.Unlock()
	if l.cluster.links[l] {
		delete(l.cluster.links, l)
		_ = l.subscription.Unsubscribe() // a closed connection has no subscriptions
	}
}

// Read returns io.EOF only if the other end closed the link. It must not be called concurrently.
func (l *link) Read(buffer []byte) (int, error) {
	if len(l.unread) == 0 {
		select {
		case l.unread = <-l.pieces:
		case <-l.life.Done():
			select {
			case l.unread = <-l.pieces:
			default:
				return 0, context.Cause(l.life)
			}
		}
	}
	count := copy(buffer, l.unread)
	l.unread = l.unread[count:]
	return count, nil
}

func (l *link) Write(data []byte) (written int, err error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	limit := max(1, min(maxPiece, l.cluster.maxPayload()-pieceHeader))
	for written < len(data) {
		piece := data[written:min(written+limit, len(data))]
		message := append(binary.BigEndian.AppendUint64([]byte{tagPiece}, l.sent), piece...)
		if err := l.deliver(l.life, message); err != nil {
			l.fail(err)
			err = context.Cause(l.life)
			if errors.Is(err, io.EOF) {
				err = io.ErrClosedPipe
			}
			return written, err
		}
		l.sent++
		written += len(piece)
	}
	return written, nil
}

// Close tells the other end. If that is lost, its heartbeat tells it instead.
func (l *link) Close() error {
	if l.life.Err() == nil {
		_ = l.cluster.nats.Publish(l.peer, []byte{tagClose})
	}
	l.end(net.ErrClosed)
	return nil
}
