package outside

import (
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/internal/runtime/goroutine"
	"github.com/ddgen/ddgen/logging/trace"
)

// getenvCalled is what os.Getenv and os.LookupEnv call, by way of a patch.
//
//go:linkname getenvCalled ddgen.getenvCalled
var getenvCalled func(name string)

func init() { getenvCalled = noteGetenv }

// variablesRead is keyed by the hash of a name.
var variablesRead container.Cache[bool]

// noteGetenv notes the first read of each environment variable. Only such a one can be blamed for a divergence.
//
//go:norace
func noteGetenv(name string) {
	key, g := wire.MixString(0, name)|1, gate.Identified()
	if g == nil || g.Inside || variablesRead.Get(key) != nil {
		return
	}
	variablesRead.Add(key, new(true))
	g.Note(&trace.Record{Kind: trace.Getenv, Site: siteOfReader(), Payload: []byte(name)})
}

// siteOfReader numbers the nearest frame outside package os.
//
//go:norace
func siteOfReader() uint32 {
	var stack callers.Stack
	for frames := stack.Next(); frames != nil; frames = stack.Next() {
		for _, f := range *frames {
			if f.Package != "os" && f.Package != "internal/testlog" {
				text := f.Site("").Encode()
				goroutine.SiteIn(text, f.File)
				return goroutine.Site(text)
			}
		}
	}
	return 0
}
