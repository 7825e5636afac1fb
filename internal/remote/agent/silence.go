package agent

import (
	"net"
	"time"
)

const (
	pingInterval = 2 * heartbeat
	// maxPingsOut only ends a connection that goes on bringing bytes, and no answer to a ping, for minutes.
	maxPingsOut = 150
)

// A timeoutDialer makes connections that end when the server has sent nothing for silenceLimit.
//
// Pings give a live server a reason to send. But to count only their answers, as the client does by
// itself, would end a slow connection too: an answer waits behind all of a file that is on its way.
type timeoutDialer struct{}

func (timeoutDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, address, silenceLimit)
	if err != nil {
		return nil, err
	}
	return timeoutConn{conn}, nil
}

// A timeoutConn closes itself when a read has waited in vain. The client is always reading.
//
// A deadline would not do. The client clears those when it has connected, and
// a write that is stuck would keep the lock which the client needs to connect again.
type timeoutConn struct{ net.Conn }

func (c timeoutConn) Read(buffer []byte) (int, error) {
	silence := time.AfterFunc(silenceLimit, func() { c.Close() })
	defer silence.Stop()
	return c.Conn.Read(buffer)
}
