package build

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
)

// A cgoPackage is what the archive of a compiled package tells of its C code.
type cgoPackage struct {
	needs         map[string]bool // the symbols that it uses and does not define
	defines       map[string]definition
	linksLibrary  bool              // its flags may name a library besides the standard ones
	sharedLibrary map[string]string // by symbol, where cgo's trial link found it
	doubt         error             // why it may do more than compute, whatever it needs
}

// A definition says how firmly a package defines a symbol.
type definition int

const (
	undefined definition = iota
	weak
	strong
)

// readCgoPackage reads an archive. What cannot be read is a doubt, and never fails the link.
func readCgoPackage(archive string) *cgoPackage {
	p := &cgoPackage{needs: map[string]bool{}, defines: map[string]definition{}, sharedLibrary: map[string]string{}}
	members, err := readArchive(archive)
	p.doubt = err
	hasDirectives := false
	for _, member := range members {
		var err error
		switch {
		case member.name == "__.PKGDEF" || len(member.data) == 0: // export data, and go's marks for the linker
		case member.name == "_go_.o":
			hasDirectives = true
			err = p.readDirectives(member.data)
		default:
			err = p.readObject(member.data)
		}
		if err != nil && p.doubt == nil {
			p.doubt = fmt.Errorf("%s: %w", member.name, err)
		}
	}
	if !hasDirectives && p.doubt == nil {
		p.doubt = errors.New("no Go object")
	}
	maps.DeleteFunc(p.needs, func(symbol string, _ bool) bool { return p.defines[symbol] != undefined })
	return p
}

// readDirectives reads the //go:cgo_… directives, which the compiler lists as JSON in the header of a Go object.
func (p *cgoPackage) readDirectives(object []byte) error {
	header, _, _ := bytes.Cut(object, []byte("\n!\n"))
	_, section, found := bytes.Cut(header, []byte("\n$$  // cgo\n"))
	if !found {
		return errors.New("no cgo directives")
	}
	var directives [][]string
	if err := json.NewDecoder(bytes.NewReader(section)).Decode(&directives); err != nil {
		return err
	}
	for _, words := range directives {
		switch {
		case len(words) < 2:
		case words[0] == "cgo_import_static": // Go code can take a function's address, which no C object then shows
			p.needs[words[1]] = true
		case words[0] == "cgo_import_dynamic" && len(words) == 4:
			p.sharedLibrary[words[1]] = words[3]
		case words[0] == "cgo_ldflag" && (strings.Contains(words[1], "-wrap") || strings.Contains(words[1], "-defsym")):
			return fmt.Errorf("%s redirects a symbol", words[1])
		case words[0] == "cgo_ldflag" && !isPlainLinkFlag(words[1]):
			p.linksLibrary = true
		}
	}
	return nil
}

// readObject reads what the C compiler or the assembler has made of one file.
func (p *cgoPackage) readObject(data []byte) error {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return err
	}
	symbols, err := file.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) { // as of a file that #ifdef has emptied
		return err
	}
	for _, symbol := range symbols {
		switch binding := elf.ST_BIND(symbol.Info); {
		case binding == elf.STB_LOCAL:
		case symbol.Section == elf.SHN_UNDEF:
			p.needs[symbol.Name] = true
		case binding == elf.STB_GLOBAL && symbol.Section != elf.SHN_COMMON:
			p.defines[symbol.Name] = strong
		default:
			p.defines[symbol.Name] = max(p.defines[symbol.Name], weak)
		}
	}
	if p.defines["__gnu_lto_slim"] != undefined {
		return errors.New("has no machine code before the link, because of -flto")
	}
	return checkInstructions(file, symbols)
}

type archiveMember struct {
	name string
	data []byte
}

// readArchive reads a file in the format of ar, as go writes it: with no index and no long names.
func readArchive(path string) (members []archiveMember, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, found := bytes.CutPrefix(data, []byte("!<arch>\n"))
	if !found {
		return nil, fmt.Errorf("%s is not an archive", path)
	}
	const headerSize = 60 // with the name in its first 16 bytes, and the size in decimal from 48 to 58
	for len(data) > 0 {
		if len(data) < headerSize {
			return nil, fmt.Errorf("%s is cut short", path)
		}
		header, rest := string(data[:headerSize]), data[headerSize:]
		size, err := strconv.Atoi(strings.TrimSpace(header[48:58]))
		if err != nil || size < 0 || size > len(rest) {
			return nil, fmt.Errorf("%s has a member of the wrong size", path)
		}
		members = append(members, archiveMember{strings.TrimSpace(header[:16]), rest[:size]})
		data = rest[min(size+size%2, len(rest)):]
	}
	return members, nil
}
