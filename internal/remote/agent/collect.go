package agent

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/scratch"
)

// shelfLife is how long the object store keeps a file that nobody fetched.
const shelfLife = time.Hour

// A Collection is what was fetched from a cluster. Its lists are sorted by agent.
type Collection struct {
	Traces  []Trace
	Missing []Absence
	Doubt   string // as in a Survey
}

// A Trace is one that was collected.
type Trace struct {
	Agent   string
	Path    string
	PID     int
	Running bool // its process had not ended, so this is the trace so far
}

// Collect fetches the traces of all agents into the folder dir, with their executables if programs is set.
// It fails only if it can ask nobody. Each file is whole or absent.
// What is missing is also noted in the run, so that whoever reads it is told.
func (c *Cluster) Collect(ctx context.Context, dir string, programs bool) (*Collection, error) {
	shelf, survey, err := c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	f := fetcher{cluster: c, shelf: shelf, dir: dir, result: Collection{Missing: survey.Missing, Doubt: survey.Doubt}}
	requests := map[string]opening{}
	for _, agent := range survey.Agents {
		requests[agent] = opening{Programs: programs}
	}
	return f.fromAgents(ctx, requests)
}

// CollectOf is [Cluster.Collect] for the traces of some processes, which are given by Agent and PID.
func (c *Cluster) CollectOf(ctx context.Context, dir string, processes []Process) (*Collection, error) {
	shelf, err := c.openShelf(ctx)
	if err != nil {
		return nil, c.noShelf(err)
	}
	requests := map[string]opening{}
	for _, p := range processes {
		requests[p.Agent] = opening{PIDs: append(requests[p.Agent].PIDs, p.PID)}
	}
	f := fetcher{cluster: c, shelf: shelf, dir: dir}
	return f.fromAgents(ctx, requests)
}

func (f *fetcher) fromAgents(ctx context.Context, requests map[string]opening) (*Collection, error) {
	var group errgroup.Group
	group.SetLimit(8)
	for agent, request := range requests {
		group.Go(func() error {
			names := namer{agent: agent, counts: map[string]int{}}
			for _, part := range f.cluster.split(request) {
				if err := f.fromAgent(ctx, agent, part, names); err != nil {
					f.lack(agent, err.Error())
					break
				}
			}
			return nil
		})
	}
	_ = group.Wait() // failures are in the result
	slices.SortStableFunc(f.result.Traces, func(a, b Trace) int { return cmp.Compare(a.Agent, b.Agent) })
	slices.SortStableFunc(f.result.Missing, func(a, b Absence) int { return cmp.Compare(a.Agent, b.Agent) })
	return &f.result, f.noteMissing()
}

// split returns requests that each fit in a message, and together ask for the same.
func (c *Cluster) split(request opening) (parts []opening) {
	const fixed, perPID = 128, len("4294967295,") // bytes of a request
	if len(request.PIDs) == 0 {
		return []opening{request}
	}
	for pids := range slices.Chunk(request.PIDs, max(1, (c.maxPayload()-fixed)/perPID)) {
		request.PIDs = pids
		parts = append(parts, request)
	}
	return parts
}

// CheckCollect returns the error with which [Cluster.Collect] would fail before it fetches anything.
func (c *Cluster) CheckCollect(ctx context.Context) error {
	_, _, err := c.prepare(ctx)
	return err
}

func (c *Cluster) prepare(ctx context.Context) (jetstream.ObjectStore, *Survey, error) {
	shelf, err := c.openShelf(ctx)
	if err != nil {
		return nil, nil, c.noShelf(err)
	}
	survey, err := c.Survey(ctx)
	return shelf, survey, err
}

func (c *Cluster) noShelf(err error) error {
	return fmt.Errorf("traces travel through NATS's object store, which cannot be opened: %w", c.explain(err))
}

func (c *Cluster) openShelf(ctx context.Context) (jetstream.ObjectStore, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := c.checkJetStream(ctx); err != nil {
		return nil, err
	}
	shelf, err := c.streams.ObjectStore(ctx, c.bucket("traces"))
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return c.streams.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: c.bucket("traces"), TTL: shelfLife})
	}
	return shelf, err
}

type fetcher struct {
	cluster *Cluster
	shelf   jetstream.ObjectStore
	dir     string

	mutex  sync.Mutex
	result Collection
}

func (f *fetcher) lack(agent, why string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.result.Missing = append(f.result.Missing, Absence{Agent: agent, Why: why})
}

func (f *fetcher) noteMissing() error {
	if len(f.result.Missing) == 0 || len(f.result.Traces) == 0 {
		return nil
	}
	var text strings.Builder
	for _, absence := range f.result.Missing {
		text.WriteString("not collected from " + display.Clean(absence.String()) + "\n")
	}
	return os.WriteFile(filepath.Join(f.dir, wire.MissingFile), []byte(text.String()), 0o600)
}

func (f *fetcher) fromAgent(ctx context.Context, agent string, request opening, names namer) error {
	l, err := f.cluster.open(ctx, agent, "collect", request)
	if err != nil {
		return err
	}
	defer l.Close()
	defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()
	lines := bufio.NewScanner(l)
	for lines.Scan() {
		var p parcel
		switch err := json.Unmarshal(lines.Bytes(), &p); {
		case err != nil:
			return fmt.Errorf("its list of files is garbled: %w", err)
		case p.Last && p.Error != "":
			return errors.New(p.Error)
		case p.Last:
			return nil
		}
		if err := f.fetch(ctx, agent, p, names.local(p.Name)); err != nil {
			f.lack(agent, fmt.Sprintf("%s: %v", p.Name, err))
		}
	}
	return fmt.Errorf("it did not send all its traces: %w", cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
}

// A namer gives one agent's files the names that they have in the collection.
type namer struct {
	agent  string
	counts map[string]int // of the traces with each stem
}

// local returns "" for a name that no file of a run has. A trace and its crash report keep a
// stem in common, which begins with the agent's name, since machines reuse process ids.
func (n namer) local(name string) string {
	if isFileName(name, wire.ProgramSuffix) {
		return name // it holds a hash of the program, and traces refer to it
	}
	if !isFileName(name, wire.TraceSuffix) && !isFileName(name, wire.CrashSuffix) {
		return ""
	}
	suffix := filepath.Ext(name)
	stem := strings.TrimSuffix(name, suffix)
	if suffix == wire.TraceSuffix {
		n.counts[stem]++
	}
	if count := n.counts[stem]; count > 1 {
		stem += "~" + strconv.Itoa(count)
	}
	return n.agent + "." + stem + suffix
}

func isFileName(name, suffix string) bool {
	return strings.HasSuffix(name, suffix) && filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`)
}

func (f *fetcher) fetch(ctx context.Context, agent string, p parcel, name string) error {
	if p.Error != "" {
		return errors.New(p.Error)
	}
	defer func() { _ = f.shelf.Delete(context.WithoutCancel(ctx), p.Object) }() // or else it lapses
	if name == "" {
		return errors.New("no file of a run has such a name")
	}
	path := filepath.Join(f.dir, name)
	if err := f.download(ctx, p.Object, path); err != nil {
		return f.cluster.explain(err)
	}
	if strings.HasSuffix(name, wire.TraceSuffix) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.result.Traces = append(f.result.Traces, Trace{Agent: agent, Path: path, PID: p.PID, Running: p.Running})
	}
	return nil
}

// download checks the object against its digest before it gives the file its name.
func (f *fetcher) download(ctx context.Context, object, path string) error {
	ctx, cancel := context.WithTimeout(ctx, shelfLife)
	defer cancel()
	stall := time.AfterFunc(patience, cancel)
	defer stall.Stop()
	contents, err := f.shelf.Get(ctx, object)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { contents.Close() })()
	defer contents.Close()
	draft, err := scratch.CreateTemp(f.dir, ".collect-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	for err == nil {
		stall.Reset(patience)
		_, err = io.CopyN(draft, contents, 64<<10)
	}
	if errors.Is(err, io.EOF) {
		err = ctx.Err()
	}
	if err == nil && strings.HasSuffix(path, wire.ProgramSuffix) {
		err = draft.Chmod(0o700)
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
