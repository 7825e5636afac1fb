package agent

import (
	"net"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	pingInterval = 2 * pulse
	// maxPingsOut only ends a connection that goes on bringing bytes, and no answer to a ping, for minutes.
	maxPingsOut = 150
)

// noticeSilence makes a connection end when the server has sent nothing for [patience].
//
// Pings give a live server a reason to send. But to count only their answers, as the client does by
// itself, would end a slow connection too: an answer waits behind all of a file that is on its way.
func noticeSilence() []nats.Option {
	return []nats.Option{
		nats.PingInterval(pingInterval),
		nats.MaxPingsOutstanding(maxPingsOut),
		nats.SetCustomDialer(impatientDialer{}),
	}
}

type impatientDialer struct{}

func (impatientDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, patience)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

// An impatientConn closes itself when a read has waited in vain. The client is always reading.
//
// A deadline would not do. The client clears those when it has connected, and
// a write that is stuck would keep the lock which the client needs to connect again.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(buffer []byte) (int, error) {
	silence := time.AfterFunc(patience, func() { c.Close() })
	defer silence.Stop()
	return c.Conn.Read(buffer)
}
