package rt

import (
	"fmt"
	"io"
	"math/rand"
	randv2 "math/rand/v2"
	"os"
	"reflect"
	"runtime"

	"github.com/ddgen/ddgen/internal/runtime/modes/traceback"
	"github.com/ddgen/ddgen/internal/runtime/ops/channel"
	"github.com/ddgen/ddgen/internal/runtime/ops/outside"
)

// Len is len(c), where c is a channel, or is of a type parameter that may be one.
func Len[C any](s Site, c C) int {
	if reflect.TypeFor[C]().Kind() == reflect.Chan {
		return channel.Len(s, channel.Address(c))
	}
	return reflect.ValueOf(c).Len()
}

// Rand stands in for package math/rand, for the functions that use its shared source, except Read.
func Rand(s Site) *rand.Rand { return rand.New(outside.Source{Site: s}) }

// RandV2 stands in for package math/rand/v2, for the functions that use its shared source, except N.
func RandV2(s Site) *randv2.Rand { return randv2.New(outside.SourceV2{Site: s}) }

// RandN is [randv2.N].
func RandN[Int ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr](s Site, n Int) Int {
	if n <= 0 {
		return randv2.N(n) // panics
	}
	return Int(RandV2(s).Uint64N(uint64(n)))
}

// RandRead stands in for the Read of math/rand or crypto/rand, which it is given.
func RandRead(s Site, real func([]byte) (int, error)) func([]byte) (int, error) {
	return func(buffer []byte) (int, error) { return outside.RandomBytes(s, buffer, real) }
}

// RandText stands in for crypto/rand's Text, which it is given.
func RandText(s Site, real func() string) func() string {
	return func() string { return outside.RandomText(s, real) }
}

// RandPrime stands in for crypto/rand's Prime, which it is given. P is *big.Int.
func RandPrime[P outside.Integer[P]](s Site, real func(io.Reader, int) (P, error)) func(io.Reader, int) (P, error) {
	return func(r io.Reader, bits int) (P, error) {
		prime, err := real(r, bits)
		if err == nil {
			outside.RandomInteger(s, prime)
		}
		return prime, err
	}
}

// Runtime stands in for package runtime, for the functions whose results depend on the machine or the schedule.
func Runtime(s Site) runtimePackage { return runtimePackage{s} }

type runtimePackage struct{ site Site }

func (p runtimePackage) GOMAXPROCS(n int) int { return outside.GOMAXPROCS(p.site, n) }
func (p runtimePackage) NumGoroutine() int    { return outside.Count(p.site, runtime.NumGoroutine()) }
func (p runtimePackage) NumCPU() int          { return outside.Count(p.site, runtime.NumCPU()) }

// Stack leaves out ddgen's frames, also in a program that plain go has built.
// It is recorded, since a leak check goes by which goroutines have yet to end.
func (p runtimePackage) Stack(buffer []byte, all bool) int {
	return outside.Fill(p.site, buffer, func(buffer []byte) int { return traceback.Stack(buffer, all) })
}

// Stdin returns r, or a stand-in that records what is read if r is the standard input or crypto/rand's Reader, or embeds one.
func Stdin(s Site, r io.Reader) io.Reader {
	standIn := outside.Reader(s, r)
	if embedsInput(s, standIn) {
		return indirectReader{s, r}
	}
	return standIn
}

// Fmt stands in for package fmt, for the functions that read the standard input.
func Fmt(s Site) fmtPackage { return fmtPackage{s} }

type fmtPackage struct{ site Site }

func (p fmtPackage) Scan(a ...any) (int, error)   { return fmt.Fscan(Stdin(p.site, os.Stdin), a...) }
func (p fmtPackage) Scanln(a ...any) (int, error) { return fmt.Fscanln(Stdin(p.site, os.Stdin), a...) }
func (p fmtPackage) Scanf(format string, a ...any) (int, error) {
	return fmt.Fscanf(Stdin(p.site, os.Stdin), format, a...)
}
