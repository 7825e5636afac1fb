package process

import (
	"os"
	"path/filepath"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/seal"
	"github.com/ddgen/ddgen/internal/base/store"
	"github.com/ddgen/ddgen/internal/runtime/process/ancestry"
)

// A destination is where the process records.
type destination struct {
	dir     string // or "" for a new run in the store
	nowhere bool
	store   store.Store
	keys    seal.Keyring
	// child is set if a recorded process started this one, perhaps through others. Its home may not be the user's.
	child bool
	// inherited is set for a child that nobody gave a folder of its own. Whoever reads its output expects only the program's.
	inherited bool
}

// findDestination decides where to record, and passes that on to the process's descendants.
//
// A program may give a child any environment, folder or user. So a child records only where
// its recorded ancestor does, or where a variable of ddgen's in its environment says.
func findDestination(settings job.Settings) destination {
	d := destination{dir: settings.Out, store: store.Store{Cache: settings.Cache, Runs: settings.Store}, keys: seal.Keyring{Cache: settings.Cache}}
	d.nowhere = d.dir == os.DevNull
	if d.dir != "" && !d.nowhere && !filepath.IsAbs(d.dir) {
		if absolute, err := filepath.Abs(d.dir); err == nil {
			d.dir = absolute
			_ = os.Setenv(job.OutVariable, absolute) // for a child that runs in another folder
		}
	}
	place, named := d.dir, d.dir != ""
	if !named {
		place, _ = d.store.Dir() // the error comes up again when the run is made
		named = settings.Store != ""
	}
	child, same := ancestry.Compare(place)
	elsewhere := child && !same && !named // the usual store, as its environment has it, is not where its ancestor records
	d.child, d.inherited, d.nowhere = child, same || elsewhere, d.nowhere || elsewhere
	if !d.inherited {
		ancestry.Set(place)
	}
	return d
}

// key returns the key with which to seal a trace in dir, or nil if there is none to be had.
func (d destination) key(dir string) *seal.Key {
	if d.child {
		return d.keys.Borrow(dir)
	}
	key, _ := d.keys.Own() // a replay will ask for consent
	return key
}
