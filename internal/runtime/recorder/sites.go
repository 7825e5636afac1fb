package recorder

import (
	"encoding/binary"
	"runtime"
	"strings"
	"unsafe"

	"github.com/ddgen/ddgen/internal/base/container"
	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/base/runtimepath"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/base/wire"
	"github.com/ddgen/ddgen/logging/trace"
)

// Sites numbers the sites in order of first use, and writes each to the trace then.
// It does the same for the shapes of logged values. The zero Sites is ready.
//
// A site is known by the address and length of its text, which saves hashing it. An entry keeps that text alive, so
// the address cannot come to mean another. A definition is written before its entry is put in known, so no record can
// name a number that the trace lacks. Lookups take no lock, and a miss is repeated under the mutex. quick is only
// a hint: a slot may hold any entry but a library's, and is believed only if its text is the same string.
//
// A library's site has a further number for each call of the user's that leads to it, so events name both at no cost in bytes.
type Sites struct {
	// Caller returns the number of the site of the user's call under way, or 0. If that is not on the stack,
	// but started the goroutine, it says background. It must be set before a library's site is numbered.
	Caller func() (call uint32, background bool)

	known  container.Map[knownSite]      // by the address and length of the constant
	quick  [1024]race.Pointer[knownSite] // a quicker way to most of them
	mutex  race.Mutex                    // guards stream and texts, and changes to the maps
	stream Stream
	texts  []site.Text
	shapes container.Map[knownSite] // by the address of the shape
	called container.Map[knownSite] // by the numbers of a library's site and a call, and whether in the background
	// origins is by number less one. An element is written before the slice that holds it is stored, and never changes.
	origins race.Pointer[[]Origin]
}

// An Origin says whose code a numbered site is in. The zero Origin is the user's.
type Origin struct {
	Library    bool
	Background bool   // it is in a library, and the user's code is not on the stack
	Call       uint32 // the user's site that has led to a library's, or 0
}

// Origin returns the origin of the site with a number, which may be 0.
//
//go:norace
func (s *Sites) Origin(number uint32) Origin {
	if origins := s.origins.Load(); origins != nil && number-1 < uint32(len(*origins)) {
		return (*origins)[number-1]
	}
	return Origin{}
}

type knownSite struct {
	text    site.Text // keeps the address in use, should it not be a constant's
	number  uint32
	library bool
}

// Number returns the number of a site that the calling goroutine has come to, or 0 for the empty text.
//
//go:norace
func (s *Sites) Number(f *File, text site.Text) uint32 {
	address := unsafe.StringData(string(text))
	slot := &s.quick[uintptr(unsafe.Pointer(address))>>4%uintptr(len(s.quick))]
	if known := slot.Load(); known != nil && unsafe.StringData(string(known.text)) == address && len(known.text) == len(text) {
		return known.number
	}
	if text == "" {
		return 0
	}
	known := s.known.Get(keyOf(text))
	if known == nil {
		known = s.add(f, text, locate(text))
	}
	if known.library {
		return s.numberCalled(f, known)
	}
	if slot.Load() == nil { // two that took turns would only contend for it
		slot.Store(known)
	}
	return known.number
}

func keyOf(text site.Text) uint64 { return text.Address() + uint64(len(text))<<48 }

// NumberIn returns the plain number of a site whose file is known.
//
//go:norace
func (s *Sites) NumberIn(f *File, text site.Text, file string) uint32 {
	known := s.known.Get(keyOf(text))
	if known == nil {
		known = s.add(f, text, file)
	}
	return known.number
}

// Call returns the number of the user's site that stands for one that the calling goroutine has come to: itself, or the call that led to it.
//
//go:norace
func (s *Sites) Call(f *File, text site.Text) uint32 {
	number := s.Number(f, text)
	if known := s.known.Get(keyOf(text)); known != nil && known.library {
		number, _ = s.Caller()
	}
	return number
}

//go:norace
func (s *Sites) add(f *File, text site.Text, file string) *knownSite {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.known.Get(keyOf(text)); known != nil {
		return known
	}
	known, definition := s.next(wire.TagSite, text, Origin{Library: text.InLibrary(), Background: text.InLibrary()})
	for _, field := range []string{string(text), file} {
		definition = append(binary.AppendUvarint(definition, uint64(len(field))), field...)
	}
	s.define(f, definition)
	known.library = text.InLibrary()
	s.known.Put(keyOf(text), known)
	return known
}

// next gives text the next number, and begins its definition. The mutex must be held.
//
//go:norace
func (s *Sites) next(tag byte, text site.Text, origin Origin) (known *knownSite, definition []byte) {
	var origins []Origin
	if earlier := s.origins.Load(); earlier != nil {
		origins = *earlier
	}
	origins = race.Append(origins, origin)
	s.origins.Store(&origins)
	s.texts = race.Append(s.texts, text)
	return &knownSite{text: text, number: uint32(len(s.texts))}, binary.AppendUvarint([]byte{tag}, uint64(len(s.texts)))
}

//go:norace
func (s *Sites) numberCalled(f *File, inner *knownSite) uint32 {
	call, background := s.Caller()
	if call == 0 {
		return inner.number
	}
	key := uint64(inner.number)<<33 | uint64(call)<<1
	if background {
		key |= 1
	}
	if known := s.called.Get(key); known != nil {
		return known.number
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.called.Get(key); known != nil {
		return known.number
	}
	known, definition := s.next(wire.TagCalledSite, inner.text, Origin{Library: true, Background: background, Call: call})
	for _, field := range []uint64{uint64(inner.number), uint64(call), key & 1} {
		definition = binary.AppendUvarint(definition, field)
	}
	s.define(f, definition)
	s.called.Put(key, known)
	return known.number
}

//go:norace
func (s *Sites) define(f *File, definition []byte) {
	if !s.stream.put(definition) && s.stream.nextChunk(f, len(definition)) {
		s.stream.put(definition)
	}
}

// Shape returns the number of a flat type's shape, from 1.
//
//go:norace
func (s *Sites) Shape(f *File, shape string) uint32 {
	key := uint64(uintptr(unsafe.Pointer(unsafe.StringData(shape))))
	if known := s.shapes.Get(key); known != nil {
		return known.number
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.shapes.Get(key); known != nil {
		return known.number
	}
	number := uint32(s.shapes.Len() + 1)
	definition := binary.AppendUvarint(binary.AppendUvarint([]byte{wire.TagShape}, uint64(number)), uint64(len(shape)))
	for i := range len(shape) { // another goroutine may have made it, so append must not read it
		definition = append(definition, shape[i])
	}
	s.define(f, definition)
	s.shapes.Put(key, &knownSite{text: site.Text(shape), number: number})
	return number
}

// Fact writes a fact among the definitions, which are never dropped.
//
//go:norace
func (s *Sites) Fact(f *File, fact trace.Fact) {
	definition := wire.AppendBytes(wire.AppendBytes([]byte{wire.TagFact}, fact.Key), fact.Value)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.define(f, definition)
}

// Text is the inverse of Number. Of a library's site it does not tell the call.
//
//go:norace
func (s *Sites) Text(number uint32) site.Text {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if number == 0 {
		return ""
	}
	return s.texts[number-1]
}

// locate finds the site's file on the stack, since generated code holds no
// paths. It returns "" if the file is not there.
func locate(text site.Text) string {
	decoded, _ := text.Decode()
	var callers [24]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		named := frame.File == decoded.File || strings.HasSuffix(frame.File, "/"+decoded.File)
		if named && !runtimepath.IsMachinery(frame.Function) && (frame.Line == decoded.Line || mayBeIn(frame.Function, decoded.Package)) {
			return frame.File
		}
	}
	return ""
}

// mayBeIn reports whether a function, named as in a stack trace, may be a package's. Another may have a file of the same name.
func mayBeIn(function, importPath string) bool {
	return strings.HasPrefix(strings.ReplaceAll(function, "%2e", "."), importPath+".") || strings.HasPrefix(function, "main.")
}
