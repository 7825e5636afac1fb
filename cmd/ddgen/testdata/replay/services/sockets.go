package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A guarded context has events in its methods.
type guarded struct {
	context.Context
	mutex sync.Mutex
}

func (g *guarded) Err() error { return g.Context.Err() }

func (g *guarded) Deadline() (time.Time, bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.Context.Deadline()
}

func localhost() {
	server := httptest.NewServer(counter())
	defer server.Close()
	address := strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	together(3, func(int) any {
		steps := make(chan string, 16)
		ctx := httptrace.WithClientTrace(context.Background(), &httptrace.ClientTrace{
			DNSStart:     func(info httptrace.DNSStartInfo) { steps <- info.Host },
			DNSDone:      func(info httptrace.DNSDoneInfo) { steps <- fmt.Sprint(info) },
			ConnectStart: func(_, address string) { steps <- address },
			ConnectDone:  func(_, _ string, err error) { steps <- fmt.Sprint(err) },
		})
		text := get(ctx, server.Client(), "http://"+address)
		for len(steps) > 0 {
			text += " " + <-steps
		}
		return text
	})
	together(4, func(id int) any {
		ctx, cancel := context.WithTimeout(context.Background(), time.Duration(id)*300*time.Microsecond)
		defer cancel()
		conn, err := new(net.Dialer).DialContext(&guarded{Context: ctx}, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func control() {
	var calls atomic.Int32
	forbidden := errors.New("forbidden")
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error { return raw.Control(func(uintptr) { calls.Add(1) }) }}
	listener := must(config.Listen(context.Background(), "tcp", "127.0.0.1:0"))
	defer listener.Close()
	dialer := net.Dialer{Timeout: 50 * time.Millisecond, ControlContext: func(ctx context.Context, _, _ string, _ syscall.RawConn) error {
		switch calls.Add(1) % 3 {
		case 0:
			return forbidden
		case 1:
			<-ctx.Done()
		}
		return nil
	}}
	together(4, func(int) any {
		conn, err := dialer.Dial("tcp", listener.Addr().String())
		if err != nil {
			return fmt.Sprint(err, errors.Is(err, forbidden))
		}
		return conn.Close()
	})
	fmt.Println(calls.Load())
}

// resolver asks a name server of its own, which answers every query for an address with 127.0.0.N.
func resolver() {
	server := must(net.ListenPacket("udp", "127.0.0.1:0"))
	defer server.Close()
	go func() {
		for count, query := byte(1), make([]byte, 512); ; count++ {
			n, from, err := server.ReadFrom(query)
			if err != nil {
				return
			}
			end := 12 + strings.IndexByte(string(query[12:n]), 0) + 5
			answer := append(append(query[:2:2], 0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0), query[12:end]...)
			if query[end-3] == 1 {
				answer = append(answer, 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, 127, 0, 0, count)
				answer[7] = 1
			}
			server.WriteTo(answer, from)
		}
	}()
	var dials atomic.Int32
	r := &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		dials.Add(1)
		return new(net.Dialer).DialContext(ctx, "udp", server.LocalAddr().String())
	}}
	together(3, func(int) any { return fmt.Sprint(r.LookupIPAddr(context.Background(), "service.test.")) })
	fmt.Println(r.LookupSRV(context.Background(), "http", "tcp", "service.test."))
	fmt.Println(dials.Load())
}

// echo has three clients each send a datagram to a server, which sends it back.
func echo(server net.PacketConn, dial func(id int) net.Conn) {
	defer server.Close()
	together(6, func(id int) any {
		buffer := make([]byte, 16)
		if id < 3 {
			n, from, err := server.ReadFrom(buffer)
			return fmt.Sprint(must(server.WriteTo(buffer[:must(n, err)], from)), from)
		}
		conn := dial(id)
		defer conn.Close()
		must(fmt.Fprint(conn, time.Now().Nanosecond()))
		return string(buffer[:must(conn.Read(buffer))])
	})
	server.SetReadDeadline(time.Now())
	fmt.Println(server.ReadFrom(nil))
}

// locked prints the state of the goroutine on which a Control runs, whose caller is locked to its thread.
func locked() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	config := net.ListenConfig{Control: func(string, string, syscall.RawConn) error {
		_, err := os.Stdout.Write(debug.Stack())
		return err
	}}
	must(config.Listen(context.Background(), "tcp", "127.0.0.1:0")).Close()
}

// isIdle checks a connection as the pools of database drivers do.
func isIdle(conn net.Conn) (idle bool) {
	must(0, must(conn.(syscall.Conn).SyscallConn()).Read(func(descriptor uintptr) bool {
		_, err := syscall.Read(int(descriptor), make([]byte, 1))
		idle = err == syscall.EAGAIN
		return true
	}))
	return idle
}

func connected() (near, far net.Conn) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return must(net.Dial("tcp", listener.Addr().String())), must(listener.Accept())
}

func idle() {
	near, far := connected()
	fmt.Println(near.LocalAddr(), isIdle(near), near.Close(), far.Close())
}

func stale() {
	near, far := connected()
	far.Close()
	io.ReadAll(near)
	if isIdle(near) {
		fmt.Fprint(near, "hello")
	}
	near.Close()
}

func udp() {
	server := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	must(server.WriteToUDPAddrPort(nil, server.LocalAddr().(*net.UDPAddr).AddrPort()))
	fmt.Println(server.ReadMsgUDPAddrPort(make([]byte, 1), nil))
	echo(server, func(int) net.Conn { return must(net.Dial("udp", server.LocalAddr().String())) })
}

func unix() {
	folder := "sockets"
	must(0, os.Mkdir(folder, 0o700))
	defer os.RemoveAll(folder)
	address := func(name any) *net.UnixAddr {
		return &net.UnixAddr{Name: filepath.Join(folder, fmt.Sprint(name)), Net: "unixgram"}
	}
	echo(must(net.ListenUnixgram("unixgram", address("server"))), func(id int) net.Conn {
		return must(net.DialUnix("unixgram", address(id), address("server")))
	})
	for _, network := range []string{"unix", "unixpacket"} {
		listener, err := net.Listen(network, address(network).Name)
		if err != nil { // not every system has the second
			continue
		}
		fmt.Println(os.Chmod(listener.Addr().String(), 0o600))
		conn := must(net.Dial(network, listener.Addr().String()))
		fmt.Fprint(conn, time.Now().Nanosecond())
		conn.Close()
		fmt.Println(string(must(io.ReadAll(must(listener.Accept())))), listener.Close())
	}
}
