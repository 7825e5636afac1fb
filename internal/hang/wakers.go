package hang

import (
	"debug/elf"
	"debug/gosym"
	"debug/macho"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

// A goroutine dump does not show a pending time.AfterFunc, nor a thread of C's
// that may call into Go. The trace shows those of instrumented code. For the
// rest, all that can be known is whether the binary has code that could make one.

// harmless begins the names of functions whose timers are recorded, or end
// only waits that already count as wakeable: on a context, a pipe or the network.
var harmless = []string{
	"github.com/ddgen/ddgen/internal/runtime/", "github.com/ddgen/ddgen/rt.",
	"context.", "crypto/", "database/sql.", "internal/", "net.", "net/", "os.", "os/", "runtime.", "runtime/", "testing.", "testing/",
}

var errUnsupported = errors.New("cannot read this sort of binary")

// unseenWakers returns the uninstrumented functions of a binary that set a callback or that C can call.
func unseenWakers(path string) (wakers []string, err error) {
	code, err := readCode(path)
	if err != nil {
		return nil, err
	}
	table, err := gosym.NewTable(nil, gosym.NewLineTable(code.lines, code.address))
	if err != nil {
		return nil, err
	}
	if !code.align(table) {
		return nil, errUnsupported
	}
	var targets []uint64
	for _, name := range []string{"time.AfterFunc", "context.AfterFunc"} {
		if function := table.LookupFunc(name); function != nil {
			targets = append(targets, function.Entry)
		}
	}
	for _, function := range table.Funcs {
		if exported, ok := strings.CutPrefix(function.Name, "_cgoexp_"); ok {
			_, exported, _ = strings.Cut(exported, "_")
			wakers = append(wakers, "C code that calls "+exported)
		}
		isHarmless := slices.ContainsFunc(harmless, func(prefix string) bool { return strings.HasPrefix(function.Name, prefix) })
		if !isHarmless && code.calls(&function, targets...) {
			wakers = append(wakers, function.Name)
		}
	}
	return wakers, nil
}

// code is the instructions of a binary.
type code struct {
	text    []byte
	address uint64 // of text
	lines   []byte
	arm64   bool // or else amd64
}

func readCode(path string) (*code, error) {
	if file, err := elf.Open(path); err == nil {
		defer file.Close()
		return readELF(file)
	}
	file, err := macho.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, lines := file.Section("__text"), file.Section("__gopclntab")
	if text == nil || lines == nil || file.Cpu != macho.CpuAmd64 && file.Cpu != macho.CpuArm64 {
		return nil, errUnsupported
	}
	c := &code{address: text.Addr, arm64: file.Cpu == macho.CpuArm64}
	return c, c.load(text.Data, lines.Data)
}

func readELF(file *elf.File) (*code, error) {
	text, lines := file.Section(".text"), file.Section(".gopclntab")
	if lines == nil {
		lines = file.Section(".data.rel.ro.gopclntab")
	}
	if text == nil || lines == nil || file.Machine != elf.EM_X86_64 && file.Machine != elf.EM_AARCH64 {
		return nil, errUnsupported
	}
	c := &code{address: text.Addr, arm64: file.Machine == elf.EM_AARCH64}
	return c, c.load(text.Data, lines.Data)
}

func (c *code) load(text, lines func() ([]byte, error)) (err error) {
	if c.text, err = text(); err == nil {
		c.lines, err = lines()
	}
	return err
}

// align drops the C code that an external linker puts before Go's, from which
// the line table counts. It looks for two calls that the probe is known to make,
// and so also proves that the search works on this binary.
func (c *code) align(table *gosym.Table) bool {
	const alignment = 16
	caller := table.LookupFunc("github.com/ddgen/ddgen/internal/runtime/probe.Start")
	first, second := table.LookupFunc("time.AfterFunc"), table.LookupFunc("time.(*Timer).Reset")
	for ; caller != nil && first != nil && second != nil && len(c.text) > alignment; c.text = c.text[alignment:] {
		if c.calls(caller, first.Entry) && c.calls(caller, second.Entry) {
			return true
		}
	}
	return false
}

// calls reports whether function has a direct call of any of targets.
// On amd64 it tries every byte, and a chance match only makes the watch more careful.
func (c *code) calls(function *gosym.Func, targets ...uint64) bool {
	for at := max(function.Entry, c.address); at < function.End && at-c.address+5 <= uint64(len(c.text)); at++ {
		instruction := c.text[at-c.address:]
		var target uint64
		switch word := binary.LittleEndian.Uint32(instruction); {
		case c.arm64 && at%4 == 0 && word>>26 == 0b100101: // BL
			target = at + uint64(int64(int32(word<<6)>>4))
		case !c.arm64 && instruction[0] == 0xE8: // CALL
			target = at + 5 + uint64(int64(int32(binary.LittleEndian.Uint32(instruction[1:]))))
		default:
			continue
		}
		if slices.Contains(targets, target) {
			return true
		}
	}
	return false
}
