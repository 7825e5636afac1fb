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
)

// Sites numbers the sites in order of first use, and writes each to the trace then.
// It does the same for the shapes of logged values. The zero Sites is ready.
//
// A site is known by the address and length of its text, which saves hashing it. An entry keeps that text alive, so
// the address cannot come to mean another. A definition is written before its entry is put in known, so no record can
// name a number that the trace lacks. Lookups take no lock, and a miss is repeated under the mutex. quick is only
// a hint: a slot may hold any entry, and is believed only if its text is the same string.
type Sites struct {
	known  container.Map[knownSite]      // by the address and length of the constant
	quick  [1024]race.Pointer[knownSite] // a quicker way to most of them
	mutex  race.Mutex                    // guards stream and texts, and changes to the maps
	stream Stream
	texts  []site.Text
	shapes container.Map[knownSite] // by the address of the shape
}

type knownSite struct {
	text   site.Text // keeps the address in use, should it not be a constant's
	number uint32
}

// Number returns the number of a site, or 0 for the empty text.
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
	key := uint64(uintptr(unsafe.Pointer(address))) + uint64(len(text))<<48
	known := s.known.Get(key)
	if known == nil {
		return s.add(f, key, text)
	}
	if slot.Load() == nil { // two that took turns would only contend for it
		slot.Store(known)
	}
	return known.number
}

//go:norace
func (s *Sites) add(f *File, key uint64, text site.Text) uint32 {
	file := locate(text)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.known.Get(key); known != nil {
		return known.number
	}
	s.texts = race.Append(s.texts, text)
	number := uint32(len(s.texts))
	definition := binary.AppendUvarint([]byte{wire.TagSite}, uint64(number))
	for _, field := range []string{string(text), file} {
		definition = append(binary.AppendUvarint(definition, uint64(len(field))), field...)
	}
	s.define(f, definition)
	s.known.Put(key, &knownSite{text, number})
	return number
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
	s.shapes.Put(key, &knownSite{site.Text(shape), number})
	return number
}

// Text is the inverse of Number.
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

// Seen reports whether a site of the package has been used.
//
//go:norace
func (s *Sites) Seen(importPath string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, text := range s.texts {
		if strings.HasPrefix(string(text), importPath+"|") {
			return true
		}
	}
	return false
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
