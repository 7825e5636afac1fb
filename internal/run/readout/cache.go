// Package readout gives the values of a run's variables and messages that its trace does not hold.
//
// A replay of the program reads them, with the runtime's package readout. A [Store] has them at every
// event, and [Snapshots] at the cuts of snapshots. What a replay wrote is kept as it is beside
// the trace (cache.go, parse.go), and serves every later request that it covers.
package readout

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/scratch"
)

const noReplay = "no replay was made"

// A cache is a file beside a trace: a heading, and then what replays wrote. It is only ever replaced as a whole, so commands may share it.
type cache struct {
	run     *history.Run
	process *history.Process
	path    string
	heading string // ties the file to one recording and one mode of replay; the rest of its line is the request
	maxSize int64

	contents
	file   *os.File // from which contents was parsed, or nil
	unread string   // why the values that contents lacks are not there

	draft  string // the file that the latest replay wrote, until it is kept
	unkept error  // why it cannot be
}

// openCache takes a file that is not of this recording, or that no replay can have written, for an empty one.
func openCache(run *history.Run, p *history.Process, suffix, heading string, maxSize int64) *cache {
	c := &cache{run: run, process: p, path: strings.TrimSuffix(p.Trace.Path, wire.TraceSuffix) + suffix, heading: heading, maxSize: maxSize}
	_ = c.load(c.path)
	return c
}

// load replaces the contents with those of a file, or with none if that fails.
func (c *cache) load(path string) (err error) {
	c.closeFile()
	c.contents = contents{}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > c.maxSize {
		return errors.New("there is no file of values")
	}
	c.file, err = os.Open(path)
	if err != nil {
		return err
	}
	loaded, err := parse(c.file, c.heading)
	if err == nil {
		err = loaded.findObjects(c.process.Trace)
	}
	if err == nil {
		c.contents = *loaded
	}
	return err
}

// replay runs the program, which appends the values that are asked for to a new draft that begins with start.
// failure is the replay's own, and leaves the draft with what was read until then. So does an interrupt, which is an error.
func (c *cache) replay(asked job.Values, start io.Reader, options rerun.Options) (failure, err error) {
	file, unkept := scratch.CreateTemp(filepath.Dir(c.path), ".values-")
	if unkept != nil {
		file, err = scratch.CreateTemp("", "ddgen-values-")
		if err != nil {
			return nil, err
		}
	}
	_, copying := io.Copy(file, start)
	c.Close()
	c.draft, c.unkept = file.Name(), unkept
	asked.File, err = filepath.Abs(c.draft)
	if err := cmp.Or(copying, file.Close(), err); err != nil {
		return nil, err
	}
	// Values are read without the program's locks, and a report of that would fail a test.
	options.Job.Values, options.Env = asked, []string{rerun.NoRaceReports}
	exit, failure := rerun.Replay(c.run, c.process, options)
	if recorded := c.process.Trace.Exit; exit.Signal == os.Interrupt.String() && (recorded == nil || *recorded != exit) {
		return nil, launch.Interrupted{Signal: syscall.SIGINT}
	}
	return failure, nil
}

// keep makes the draft the file beside the trace, or warns that it cannot. It returns where the draft then is.
func (c *cache) keep(note func(string, ...any)) (path string) {
	c.closeFile() // Windows renames no open file
	if c.unkept == nil {
		c.unkept = os.Rename(c.draft, c.path)
	}
	if c.unkept != nil {
		note("warning: cannot keep the values with the run, so the next look replays again: %v", c.unkept)
		return c.draft
	}
	c.draft = ""
	return c.path
}

func (c *cache) closeFile() {
	if c.file != nil {
		c.file.Close()
		c.file = nil
	}
}

// Close releases the files. What has been parsed stays.
func (c *cache) Close() {
	c.closeFile()
	if c.draft != "" {
		os.Remove(c.draft)
		c.draft = ""
	}
}
