// Package outside records the values that a program gets from outside itself, and supplies them again in a replay.
package outside

import (
	"errors"
	"io"
	"os"
	"runtime"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
)

// Number logs a value, and returns it, or in a replay the one that was recorded.
//
//go:norace
func Number(at site.Text, kind trace.Kind, value int64) int64 {
	g := gate.Current(at)
	if recorded := gate.Before(g, kind, at, nil); recorded != nil {
		value = recorded.Value
	}
	gate.Log(g, at, nil, &trace.Record{Kind: kind, Value: value})
	gate.After(g)
	return value
}

// Bytes is [Number] for bytes, which the caller must not change.
//
//go:norace
func Bytes(at site.Text, kind trace.Kind, value []byte) []byte {
	g := gate.Current(at)
	if recorded := gate.Before(g, kind, at, nil); recorded != nil {
		value = recorded.Payload
	}
	gate.Log(g, at, nil, &trace.Record{Kind: kind, Payload: value})
	gate.After(g)
	return value
}

// What a read's event holds in Value.
const (
	readOK = iota
	readEOF
	readFailed
)

// logRead logs what read puts in buffer. A replay fills buffer from the recording instead.
//
//go:norace
func logRead(at site.Text, kind trace.Kind, buffer []byte, read func([]byte) (int, error)) (n int, err error) {
	g := gate.Current(at)
	event := trace.Record{Kind: kind}
	if recorded := gate.Before(g, kind, at, nil); recorded == nil {
		g.Inside = true
		n, err = read(buffer)
		g.Inside = false
	} else {
		n = copy(buffer, recorded.Payload)
		if n < len(recorded.Payload) {
			gate.Installed.Recording.Diverge(g, at, "it reads fewer bytes than it did in the recording")
		}
		err = map[int64]error{readEOF: io.EOF, readFailed: errors.New("read failed in the recording")}[recorded.Value]
	}
	event.Payload = buffer[:n]
	if errors.Is(err, io.EOF) {
		event.Value = readEOF
	} else if err != nil {
		event.Value = readFailed
	}
	gate.Log(g, at, nil, &event)
	gate.After(g)
	return n, err
}

// Fill is [Number] for the bytes that fill puts in buffer. A replay does not call it.
func Fill(at site.Text, buffer []byte, fill func([]byte) int) int {
	n, _ := logRead(at, trace.Input, buffer, func(buffer []byte) (int, error) { return fill(buffer), nil }) // which cannot fail
	return n
}

// stdin is the file that the process was given, whatever the program assigns to os.Stdin.
var stdin = os.Stdin

// Reader returns r, or a recording stand-in if r is the standard input or crypto/rand's Reader.
func Reader(at site.Text, r io.Reader) io.Reader {
	if r == io.Reader(stdin) || isSecureRandom(r) {
		return reader{at, r}
	}
	return r
}

type reader struct {
	at   site.Text
	real io.Reader
}

func (r reader) Read(buffer []byte) (int, error) {
	if r.real == io.Reader(stdin) {
		return logRead(r.at, trace.Input, buffer, stdin.Read)
	}
	return readSecret(r.at, buffer, r.real.Read)
}

// GOMAXPROCS is [runtime.GOMAXPROCS].
//
//go:norace
func GOMAXPROCS(at site.Text, n int) int {
	set := runtime.GOMAXPROCS
	if gate.Installed.GOMAXPROCS != nil {
		set = gate.Installed.GOMAXPROCS
	}
	return Count(at, set(n))
}

// Count is [Number] for a count that depends on the machine or the schedule.
func Count(at site.Text, n int) int { return int(Number(at, trace.Input, int64(n))) }
