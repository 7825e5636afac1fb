package system

import (
	"path"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/object"
	"github.com/ddgen/ddgen/logging/trace"
)

// children has the processes that nobody has finished waiting for, by their ids.
var children struct {
	race.SpinLock
	objects container.Map[object.Object]
}

// Started declares a child, under the name of its program. A child has notes only, and so none on a goroutine that has no events.
//
//go:norace
func (*hooks) Started(at, program string, pid int) {
	if search := gate.Installed.Network; search != nil { // the child may dial the program
		search.NeedsSystem()
	}
	g := gate.Identified()
	if g == nil || pid <= 0 {
		return
	}
	child := new(object.Object)
	g.Declare(child, object.Declaration{Class: trace.ClassChild, Site: named(site.Text(at), path.Base(program)), Made: true})
	setChild(pid, child)
	if recording := gate.Installed.Recording; recording != nil && !gate.Hermetic() {
		recording.ChildStarted(g)
	}
}

//go:norace
func (*hooks) Waiting(at string, pid int) {
	g := gate.Identified()
	if g == nil || pid <= 0 {
		return
	}
	children.Lock()
	child := children.objects.Get(uint64(pid))
	children.Unlock()
	if child == nil {
		child = new(object.Object)
		g.Declare(child, object.Declaration{Class: trace.ClassChild, Site: named(site.Text(at), "pid "+strconv.Itoa(pid))})
	}
	gate.Yield(g, site.Text(at))
	await(g, site.Text(at), trace.Record{Kind: trace.AwaitExit, Object: child.Number})
}

//go:norace
func (*hooks) Waited(at string, pid int) {
	if pid <= 0 {
		return
	}
	if started, recording := setChild(pid, nil), gate.Installed.Recording; started != nil && recording != nil && !gate.Hermetic() {
		recording.ChildEnded()
	}
	if g := gate.Identified(); g != nil {
		awaited(g, trace.AwaitExit, trace.Record{}, false)
		gate.Yield(g, site.Text(at))
	}
}

//go:norace
func setChild(pid int, child *object.Object) (was *object.Object) {
	children.Lock()
	defer children.Unlock()
	was = children.objects.Get(uint64(pid))
	children.objects.Put(uint64(pid), child)
	return was
}

// names keeps one text for each site and name, since a site is known by its address.
var names container.Cache[site.Text]

// named returns a site under another name.
//
//go:norace
func named(at site.Text, name string) site.Text {
	key := wire.MixString(at.Address(), name) | 1
	if text := names.Get(key); text != nil {
		return *text
	}
	decoded, _ := at.Decode() // the patch has encoded it
	decoded.Name = name
	text := decoded.Encode()
	return *names.Add(key, &text)
}
