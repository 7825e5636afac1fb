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

// objectLifetime is how long the object store keeps a file that nobody fetched.
const objectLifetime = time.Hour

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
	objects, survey, err := c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	f := fetcher{cluster: c, objects: objects, dir: dir, result: Collection{Missing: survey.Missing, Doubt: survey.Doubt}}
	requests := map[string]linkRequest{}
	for _, agent := range survey.Agents {
		requests[agent] = linkRequest{Programs: programs}
	}
	return f.fromAgents(ctx, requests)
}

// CollectOf is [Cluster.Collect] for the traces of some processes, which are given by Agent and PID.
func (c *Cluster) CollectOf(ctx context.Context, dir string, processes []Process) (*Collection, error) {
	objects, err := c.openObjectStore(ctx)
	if err != nil {
		return nil, err
	}
	requests := map[string]linkRequest{}
	for _, p := range processes {
		requests[p.Agent] = linkRequest{PIDs: append(requests[p.Agent].PIDs, p.PID)}
	}
	f := fetcher{cluster: c, objects: objects, dir: dir}
	return f.fromAgents(ctx, requests)
}

func (f *fetcher) fromAgents(ctx context.Context, requests map[string]linkRequest) (*Collection, error) {
	var group errgroup.Group
	group.SetLimit(8)
	for agent, request := range requests {
		group.Go(func() error {
			names := namer{agent: agent, counts: map[string]int{}}
			for _, part := range f.cluster.split(request) {
				if err := f.fromAgent(ctx, agent, part, names); err != nil {
					f.addMissing(agent, err.Error())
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
func (c *Cluster) split(request linkRequest) (parts []linkRequest) {
	const fixed, perPID = 128, len("4294967295,") // bytes of a request
	if len(request.PIDs) == 0 {
		return []linkRequest{request}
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
	objects, err := c.openObjectStore(ctx)
	if err != nil {
		return nil, nil, err
	}
	survey, err := c.Survey(ctx)
	return objects, survey, err
}

// openObjectStore makes the bucket for traces if there is none.
func (c *Cluster) openObjectStore(ctx context.Context) (objects jetstream.ObjectStore, err error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	err = c.checkJetStream(ctx)
	if err == nil {
		objects, err = c.streams.ObjectStore(ctx, c.bucket("traces"))
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		objects, err = c.streams.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: c.bucket("traces"), TTL: objectLifetime})
	}
	if err != nil {
		return nil, fmt.Errorf("traces travel through NATS's object store, which cannot be opened: %w", c.explain(err))
	}
	return objects, nil
}

// A fetcher is the console's side of one collection.
type fetcher struct {
	cluster *Cluster
	objects jetstream.ObjectStore
	dir     string

	mutex  sync.Mutex
	result Collection
}

func (f *fetcher) addMissing(agent, why string) {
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

func (f *fetcher) fromAgent(ctx context.Context, agent string, request linkRequest, names namer) error {
	l, err := f.cluster.open(ctx, agent, "collect", request)
	if err != nil {
		return err
	}
	defer l.Close()
	defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()
	lines := bufio.NewScanner(l)
	for lines.Scan() {
		var p listedFile
		switch err := json.Unmarshal(lines.Bytes(), &p); {
		case err != nil:
			return fmt.Errorf("its list of files is garbled: %w", err)
		case p.Last && p.Error != "":
			return errors.New(p.Error)
		case p.Last:
			return nil
		}
		if err := f.fetch(ctx, agent, p, names.local(p.Name)); err != nil {
			f.addMissing(agent, fmt.Sprintf("%s: %v", p.Name, err))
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

func (f *fetcher) fetch(ctx context.Context, agent string, p listedFile, name string) error {
	if p.Error != "" {
		return errors.New(p.Error)
	}
	defer func() { _ = f.objects.Delete(context.WithoutCancel(ctx), p.Object) }() // or else it lapses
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
	ctx, cancel := context.WithTimeout(ctx, objectLifetime)
	defer cancel()
	stall := time.AfterFunc(silenceLimit, cancel)
	defer stall.Stop()
	contents, err := f.objects.Get(ctx, object)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { contents.Close() })()
	defer contents.Close()
	return scratch.Replace(path, func(draft *os.File) (err error) {
		for err == nil {
			stall.Reset(silenceLimit)
			_, err = io.CopyN(draft, contents, 64<<10)
		}
		if errors.Is(err, io.EOF) {
			err = ctx.Err()
		}
		if err == nil && strings.HasSuffix(path, wire.ProgramSuffix) {
			err = draft.Chmod(0o700)
		}
		return err
	})
}
