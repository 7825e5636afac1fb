package trace_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

func sample(t testing.TB, records int) (*writer, []byte) {
	w := newWriter(t)
	w.write(records, 20)
	data, err := os.ReadFile(w.path)
	if err != nil {
		t.Fatal(err)
	}
	return w, data
}

func save(t testing.TB, dir string, data []byte) string {
	path := filepath.Join(dir, "changed.trace")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func changed(data []byte, at int, to ...byte) []byte {
	data = slices.Clone(data)
	copy(data[at:], to)
	return data
}

func TestUnreadableFiles(t *testing.T) {
	_, good := sample(t, 10)
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"empty":           {nil, "is empty"},
		"foreign":         {[]byte("hello\n"), "not a ddgen trace"},
		"cut in magic":    {good[:5], "cut off"},
		"cut in header":   {good[:wire.AtHeader+1], "cut off"},
		"newer":           {changed(good, wire.AtVersion, wire.Version+1), "upgrade ddgen"},
		"version 0":       {changed(good, wire.AtVersion, 0), "damaged"},
		"changed header":  {changed(good, wire.AtHeader, '?'), "damaged"},
		"enormous header": {changed(good, wire.AtHeaderSize+3, 0xFF), "damaged"},
	} {
		path := save(t, t.TempDir(), c.data)
		if _, err := trace.Open(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		if _, err := trace.Open(path); err == nil {
			t.Errorf("opened %s", path)
		}
	}
}

func TestDamageIsReportedAndTheRestIsTrue(t *testing.T) {
	w, good := sample(t, 2000)
	variants := [][]byte{good[:len(good)-1]}
	at := wire.AtHeader + wire.Align(int(binary.LittleEndian.Uint32(good[wire.AtHeaderSize:])))
	for size := 0; ; at += size {
		size = int(binary.LittleEndian.Uint32(good[at:]))
		if binary.LittleEndian.Uint32(good[at+size:]) == 0 {
			break // the last chunk is open
		}
		variants = append(variants, good[:at], good[:at+size/2], changed(good, at, 0, 0, 0, 0), changed(good, at, good[at]+1), changed(good, at+3, 0x7F))
		if sealed := binary.LittleEndian.Uint32(good[at+4:]) != 0; sealed {
			variants = append(variants, changed(good, at+size/2, ^good[at+size/2]))
		}
	}
	// Only events are counted, so notes can be lost without a gap to show for it.
	isNote := func(r trace.Record) bool { return !r.Kind.IsEvent() }
	for goroutine, records := range w.written {
		w.written[goroutine] = slices.DeleteFunc(records, isNote)
	}
	dir := t.TempDir()
	for i, data := range variants {
		f := open(t, save(t, dir, data))
		if f.Damage == "" {
			t.Errorf("variant %d seems whole", i)
		}
		records, _ := readAll(t, f)
		for goroutine := range records {
			records[goroutine] = slices.DeleteFunc(records[goroutine], isNote)
		}
		w.checkPrefix(t, records)
		f.Close()
	}
}

func FuzzOpen(f *testing.F) {
	for _, records := range []int{0, 3, 40} {
		_, data := sample(f, records)
		data = data[:wire.Align(len(bytes.TrimRight(data, "\x00")))]
		f.Add(data)
		f.Add(changed(data, len(data)*3/4, wire.TagBlockAgain, 0xFF, wire.TagSite, wire.TagSpan))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := trace.Open(save(t, dir, data))
		if err != nil {
			return
		}
		defer file.Close()
		records, count := readAll(t, file)
		if count > len(data) {
			t.Errorf("%d records from %d bytes", count, len(data))
		}
		for goroutine, own := range records {
			var seq uint64
			for _, r := range own {
				if goroutine == 0 || r.Seq != seq {
					t.Fatalf("%+v follows %d events", r, seq)
				} else if r.Kind.IsEvent() {
					seq++
				}
			}
		}
	})
}
