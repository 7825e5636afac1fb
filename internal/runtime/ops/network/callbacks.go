package network

import (
	"bytes"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/ops/outside"
	"github.com/ddgen/ddgen/internal/runtime/ops/timing"
	"github.com/ddgen/ddgen/logging/trace"
)

// Callbacks are the calls that package net makes of the program's functions, such as a Dialer's Control, within one dial,
// listen or lookup. A replay does none of that operation's work. So each call is recorded with its arguments, and made again from those.
type Callbacks struct {
	firings *timing.Callbacks
	// repeated stands in, in a replay, for the edges that the race detector sees from each call to the rest of the operation.
	repeated atomic.Uint32
}

const callbackSite site.Text = "net|callback|L0|dial.go|0|0|net.callback|"

// onThread comes before the arguments of a call that was made within its operation.
const onThread = "on thread"

// Callbacks comes before an operation that may have any. A replay gives repeat the arguments of each recorded [Callbacks.Call].
func (r *Recorder) Callbacks(repeat func(arguments []string)) *Callbacks {
	c := new(Callbacks)
	c.firings = timing.NewCallbacks(callbackSite, func() {
		arguments := outside.Bytes(callbackSite, trace.Input, nil)
		c.repeated.Load()
		defer c.repeated.Add(1)
		if texts := Split(arguments); len(texts) > 0 && texts[0] == onThread {
			r.Unseen(func() { repeat(texts[1:]) })
		} else {
			repeat(texts)
		}
	})
	return c
}

// Call runs f on a goroutine of its own, since the caller's may be in the middle of an event, and ends as f does.
func (c *Callbacks) Call(f func(), arguments ...string) {
	var returned bool
	var panicked any
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		c.firings.Run(func() {
			outside.Bytes(callbackSite, trace.Input, Join(arguments))
			defer func() { panicked = recover() }()
			f()
			returned = true
		})
	}()
	<-ended
	if panicked != nil {
		panic(panicked)
	} else if !returned {
		runtime.Goexit()
	}
}

// CallOnThread is [Callbacks.Call] for a function that may depend on the thread to which its caller is locked, as on its credentials.
// Such a caller runs f itself, and a replay then diverges if f has events.
func (c *Callbacks) CallOnThread(f func(), arguments ...string) {
	var dump [128]byte
	header, _, _ := bytes.Cut(dump[:runtime.Stack(dump[:], false)], []byte("\n"))
	if !bytes.Contains(header, []byte("locked to thread")) {
		c.Call(f, arguments...)
		return
	}
	c.Call(func() {}, append([]string{onThread}, arguments...)...)
	f()
}

// End comes after the operation.
func (c *Callbacks) End() {
	c.firings.Stop()
	c.repeated.Load()
}

// IsPlain reports whether a context's methods run none of the program's code.
func (*Recorder) IsPlain(ctx timing.Context) bool { return timing.IsPlain(ctx) }

// Draw returns a random number of package net's. In a callback that is an event, since a replay runs those.
//
//go:norace
func (*Recorder) Draw(number int) int {
	if g := gate.Identified(); g == nil || g.Inside {
		return number
	}
	return int(outside.Number(callbackSite, trace.Random, int64(number)))
}

// Join returns texts as a payload: each is quoted, after a zero byte.
func Join(texts []string) (payload []byte) {
	for _, text := range texts {
		payload = strconv.AppendQuote(append(payload, 0), text)
	}
	return payload
}

// Split is the inverse of [Join].
func Split(payload []byte) (texts []string) {
	for _, quoted := range strings.Split(string(payload), "\x00")[1:] {
		text, _ := strconv.Unquote(quoted) // a damaged one reads as empty
		texts = append(texts, text)
	}
	return texts
}
