package trace_test

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ddgen/ddgen/clock"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/internal/runtime/recorder"
	"github.com/ddgen/ddgen/logging/trace"
)

const smallLimit = 64 << 10

// writeLimited has goroutines of very different paces receive logged messages, and returns the
// trace and each goroutine's events. A message is the Seq of its receive, padded to any size.
func writeLimited(t testing.TB, seed uint64, count int) (path string, events map[uint64][]trace.Record) {
	path = filepath.Join(t.TempDir(), "limited.trace")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	output, err := recorder.Create(file, nil, func(err error) { t.Fatalf("seed %d: %v", seed, err) })
	if err != nil {
		t.Fatal(err)
	}
	var epoch race.Uint64
	var names recorder.Sites
	var streams [8]recorder.Stream
	output.Limit(job.Limits{Reuse: smallLimit}, &epoch)
	random, events := rand.New(rand.NewPCG(seed, 0)), map[uint64][]trace.Record{}
	for step := range count {
		i := random.IntN(1 + random.IntN(1+random.IntN(len(streams))))
		r := trace.Record{Kind: trace.Recv, Goroutine: uint64(i + 1), Lamport: clock.Lamport(step + 1), Epoch: epoch.Load(), Site: names.Number(output, sites[0])}
		r.Seq = uint64(len(events[r.Goroutine]))
		if random.IntN(20) == 0 {
			note, size := r, random.IntN(1<<random.IntN(10))
			note.Kind, note.Value = trace.Message, int64(names.Shape(output, "{\x02\x03Sequ\x03Pads"))
			note.Payload = append(binary.AppendUvarint(binary.AppendUvarint(nil, r.Seq), uint64(size)), make([]byte, size)...)
			streams[i].Write(output, &note)
		}
		streams[i].Write(output, &r)
		events[r.Goroutine] = append(events[r.Goroutine], r)
		if seed%2 == 0 && random.IntN(200) == 0 {
			epoch.Add(1)
		}
	}
	return path, events
}

func TestLimitedTraceHasEveryEventFromItsHorizon(t *testing.T) {
	same := func(a, b trace.Record) bool { return a.Seq == b.Seq && a.Lamport == b.Lamport && a.Epoch == b.Epoch }
	for seed := range uint64(20) {
		path, events := writeLimited(t, seed, 15_000+1000*int(seed))
		f := open(t, path)
		if f.Size > smallLimit || f.Horizon < 2 || f.Damage != "" {
			t.Fatalf("seed %d: %d bytes from epoch %d on, with the damage %q", seed, f.Size, f.Horizon, f.Damage)
		}
		read, count := readAll(t, f)
		if count < smallLimit/50 {
			t.Errorf("seed %d: only %d records are left", seed, count)
		}
		for goroutine, written := range events {
			got := slices.DeleteFunc(read[goroutine], func(r trace.Record) bool {
				if _, err := f.AppendMessage(nil, &r); r.Kind == trace.Message && err != nil {
					t.Errorf("seed %d: %+v: %v", seed, r, err)
				}
				return !r.Kind.IsEvent()
			})
			if want := slices.DeleteFunc(written, func(r trace.Record) bool { return r.Epoch < f.Horizon }); !slices.EqualFunc(got, want, same) {
				t.Errorf("seed %d: goroutine %d has %d events, and should have %d", seed, goroutine, len(got), len(want))
			}
		}
	}
}

// reseal gives each sealed chunk its checksum, so that a change reaches the decoder.
func reseal(data []byte, first int) {
	for rest := data[first:]; len(rest) >= wire.ChunkHeader; {
		size := int64(binary.LittleEndian.Uint32(rest))
		if size < wire.ChunkHeader || size > int64(len(rest)) || size%8 != 0 {
			return
		}
		if binary.LittleEndian.Uint32(rest[4:]) != 0 {
			binary.LittleEndian.PutUint32(rest[4:], wire.Checksum(rest[wire.ChunkHeader:size]))
		}
		rest = rest[size:]
	}
}

// FuzzLimited changes bytes of a trace that has dropped epochs. Each three of its input are a place and a value.
func FuzzLimited(f *testing.F) {
	path, _ := writeLimited(f, 0, 15_000)
	good, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	for seed := range byte(20) {
		changes := make([]byte, 3*int(seed)*int(seed))
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(changes) // it never fails
		f.Add(changes)
	}
	f.Add([]byte{wire.AtHorizon, 0, 0})
	f.Add([]byte{wire.AtHorizon + 7, 0, 0xFF})
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, changes []byte) {
		data := slices.Clone(good)
		for ; len(changes) >= 3; changes = changes[3:] {
			data[binary.LittleEndian.Uint16(changes)] = changes[2]
		}
		reseal(data, wire.AtHeader)
		file, err := trace.Open(save(t, dir, data))
		if err != nil {
			return
		}
		defer file.Close()
		_, count := readAll(t, file)
		for _, goroutine := range file.KeptGoroutines() {
			cursor := file.Kept(goroutine)
			for r := cursor.Next(); r != nil; r = cursor.Next() {
				count++
				if r.Goroutine != goroutine {
					t.Fatalf("goroutine %d has %+v", goroutine, r)
				}
				_, _ = file.AppendMessage(nil, r) // it must only not crash
			}
			if cursor.Err() != nil {
				t.Errorf("what was indexed cannot be read: %v", cursor.Err())
			}
		}
		if count > len(data) {
			t.Errorf("%d records from %d bytes", count, len(data))
		}
	})
}
