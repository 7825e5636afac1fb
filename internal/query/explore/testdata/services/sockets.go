package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// sockets fails unless connections do what they do on Linux. It is run with real ones too.
func sockets() {
	folder := must(os.MkdirTemp("", ""))
	defer os.RemoveAll(folder)
	tcp := func() (a, b *net.TCPConn) {
		dialed, accepted := connect("tcp", "127.0.0.1:0")
		return dialed.(*net.TCPConn), accepted.(*net.TCPConn)
	}

	a, b := tcp()
	expect(fmt.Sprint(a.LocalAddr().String() == b.RemoteAddr().String(), b.LocalAddr().String() == a.RemoteAddr().String(), a.LocalAddr()), "true true 127.0.0.1:N")
	(&net.Buffers{[]byte("ab"), []byte("c")}).WriteTo(a)
	a.CloseWrite()
	expect(read(b), "abc <nil>")
	expect(write(a), "write tcp 127.0.0.1:N->127.0.0.1:N: write: broken pipe")
	expect(write(b), "<nil>")
	b.Close()
	expect(read(a), "x <nil>")
	expect(read(b), " read tcp 127.0.0.1:N->127.0.0.1:N: use of closed network connection")
	expect(fmt.Sprint(errors.Is(b.Close(), net.ErrClosed), errors.Is(b.SetDeadline(time.Now()), net.ErrClosed)), "true true")

	a, b = tcp() // the first write to a closed peer still succeeds
	b.Close()
	expect(write(a), "<nil>")
	expect(write(a), "write tcp 127.0.0.1:N->127.0.0.1:N: write: broken pipe")
	expect(read(a), " <nil>")

	a, b = tcp() // a close with unread bytes resets
	write(a)
	write(b)
	b.Close()
	expect(read(a), "x read tcp 127.0.0.1:N->127.0.0.1:N: read: connection reset by peer")
	expect(read(a), " <nil>")
	expect(write(a), "write tcp 127.0.0.1:N->127.0.0.1:N: write: broken pipe")

	a, b = tcp()
	b.SetLinger(0)
	b.Close()
	expect(write(a), "write tcp 127.0.0.1:N->127.0.0.1:N: write: connection reset by peer")

	a, b = tcp() // a deadline that has passed wins over bytes that have come, and can be lifted
	write(b)
	a.SetReadDeadline(time.Now().Add(-time.Second))
	expect(read(a), " read tcp 127.0.0.1:N->127.0.0.1:N: i/o timeout")
	a.SetDeadline(time.Now().Add(200 * time.Millisecond))
	expect(read(a), "x read tcp 127.0.0.1:N->127.0.0.1:N: i/o timeout")
	a.SetDeadline(time.Now().Add(200 * time.Millisecond))
	n, err := a.Write(make([]byte, 64<<20))
	expect(fmt.Sprint(n > 1<<20 && n < 64<<20, os.IsTimeout(err)), "true true")
	time.AfterFunc(10*time.Millisecond, func() { a.Close() })
	a.SetDeadline(time.Time{})
	expect(read(a), " read tcp 127.0.0.1:N->127.0.0.1:N: use of closed network connection")
	b.Close()

	listener := must(net.Listen("tcp", "127.0.0.1:0")).(*net.TCPListener)
	_, err = net.Listen("tcp", listener.Addr().String())
	expect(fmt.Sprint(err), "listen tcp 127.0.0.1:N: bind: address already in use")
	listener.SetDeadline(time.Now().Add(time.Millisecond))
	_, err = listener.Accept()
	expect(fmt.Sprint(err), "accept tcp 127.0.0.1:N: i/o timeout")
	waiting := must(net.Dial("tcp", listener.Addr().String()))
	listener.Close()
	expect(read(waiting), " read tcp 127.0.0.1:N->127.0.0.1:N: read: connection reset by peer")
	_, err = listener.Accept()
	expect(fmt.Sprint(err), "accept tcp 127.0.0.1:N: use of closed network connection")
	_, err = net.Dial("tcp", listener.Addr().String())
	expect(fmt.Sprint(err), "dial tcp 127.0.0.1:N: connect: connection refused")

	dialed, accepted := connect("unix", filepath.Join(folder, "s"))
	expect(fmt.Sprint(dialed.LocalAddr(), accepted.RemoteAddr(), " ", filepath.Base(accepted.LocalAddr().String())), "@ @ s")
	write(accepted)
	accepted.Close()
	expect(read(dialed), "x <nil>")
	expect(write(dialed), "write unix @->"+folder+"/s: write: broken pipe")
}

// settle lets a real system deliver what has been sent.
func settle() { time.Sleep(20 * time.Millisecond) }

func read(c net.Conn) string {
	settle()
	text, err := io.ReadAll(c)
	return fmt.Sprint(string(text), " ", err)
}

func write(c net.Conn) string {
	settle()
	defer settle()
	_, err := c.Write([]byte("x"))
	return fmt.Sprint(err)
}

var port = regexp.MustCompile(`:\d+`)

func expect(got, want string) {
	if port.ReplaceAllString(got, ":N") != want {
		panic(fmt.Sprintf("got %q, want %q", got, want))
	}
}
