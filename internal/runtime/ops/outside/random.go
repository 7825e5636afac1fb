package outside

import (
	"io"
	"math/rand"
	randv2 "math/rand/v2"
	"reflect"
	"runtime"
	"strings"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/gate"
	"github.com/ddgen/ddgen/logging/trace"
)

// seeded is 1 once the program has chosen math/rand's sequence, which no hook may then replace.
var seeded race.Uint64

// replacement returns the hook that takes the place of math/rand's shared source, or nil.
func replacement() gate.Random {
	if seeded.Load() != 0 {
		return nil
	}
	return gate.Installed.Random
}

// draw gets a number that is about to be logged, and so spares package edge from reading the stack.
//
//go:norace
func draw[T int64 | uint64](source func() T) T {
	g := gate.Identified()
	if g == nil || g.Inside {
		return source()
	}
	g.Inside = true
	value := source()
	g.Inside = false
	return value
}

// A Source is math/rand's shared source, as seen from one site.
type Source struct{ Site site.Text }

// Int63 implements [rand.Source].
func (s Source) Int63() int64 {
	value := draw(rand.Int63)
	if random := replacement(); random != nil {
		value = int64(random.Random() >> 1)
	}
	return Number(s.Site, trace.Random, value)
}

// Uint64 implements [rand.Source64].
func (s Source) Uint64() uint64 {
	value := draw(rand.Uint64)
	if random := replacement(); random != nil {
		value = random.Random()
	}
	return uint64(Number(s.Site, trace.Random, int64(value)))
}

// Seed implements [rand.Source].
//
//nolint:staticcheck // it stands in for the deprecated function
func (s Source) Seed(seed int64) {
	if replacement() != nil {
		// GODEBUG decides whether Seed does anything.
		rand.Seed(seed)
		first := rand.Int63()
		rand.Seed(seed)
		if rand.Int63() == first {
			seeded.Store(1)
		}
	}
	rand.Seed(seed)
}

// A SourceV2 is the shared source of math/rand/v2, as seen from one site.
type SourceV2 struct{ Site site.Text }

// Uint64 implements [randv2.Source].
func (s SourceV2) Uint64() uint64 {
	value := draw(randv2.Uint64)
	if random := gate.Installed.Random; random != nil {
		value = random.Random()
	}
	return uint64(Number(s.Site, trace.Random, int64(value)))
}

// RandomBytes stands in for the Read of math/rand or of crypto/rand, which it is given.
func RandomBytes(at site.Text, buffer []byte, read func([]byte) (int, error)) (int, error) {
	if gate.Installed.Random == nil || !isMathRead(read) {
		return readSecret(at, buffer, read)
	}
	if random := replacement(); random != nil {
		read = func(buffer []byte) (int, error) {
			for i := range buffer {
				buffer[i] = byte(random.Random())
			}
			return len(buffer), nil
		}
	}
	return logRead(at, trace.Random, buffer, read)
}

func isMathRead(read func([]byte) (int, error)) bool {
	return runtime.FuncForPC(reflect.ValueOf(read).Pointer()).Name() == "math/rand.Read"
}

// readSecret logs bytes that the program may make keys of. They are really read, even under a [gate.Random].
func readSecret(at site.Text, buffer []byte, read func([]byte) (int, error)) (int, error) {
	return logRead(at, trace.Random, buffer, func(buffer []byte) (int, error) {
		n, err := read(buffer)
		if random := gate.Installed.Random; random != nil {
			random.Secret(at, buffer[:n])
		}
		return n, err
	})
}

// isSecureRandom recognises crypto/rand's Reader without linking that package into every program.
func isSecureRandom(r io.Reader) bool {
	t := reflect.TypeOf(r)
	if t == nil || strings.TrimPrefix(t.String(), "*") != "rand.reader" {
		return false
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return strings.HasPrefix(t.PkgPath(), "crypto/")
}

// RandomText stands in for crypto/rand's Text, which it is given.
func RandomText(at site.Text, real func() string) string {
	text := []byte(real())
	n, _ := readSecret(at, text, func([]byte) (int, error) { return len(text), nil })
	return string(text[:n])
}

// An Integer is a *big.Int, which is P. The runtime does not link package big into every program.
type Integer[P any] interface {
	Bytes() []byte
	SetBytes([]byte) P
}

// RandomInteger logs a number of a fixed length that crypto/rand has made. A replay sets it to the recorded one.
// Its bytes cannot be logged as they are read, since Prime does not use the reader that it is given.
func RandomInteger[P Integer[P]](at site.Text, number P) {
	bytes := number.Bytes()
	n, _ := readSecret(at, bytes, func([]byte) (int, error) { return len(bytes), nil })
	number.SetBytes(bytes[:n])
}
