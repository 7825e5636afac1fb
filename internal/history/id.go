package history

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An id is its process's id, a slash, and one of
//
//	main          the main goroutine
//	TestPut/big   a test's goroutine; TestPut~2 when it runs again
//	main.2        the second goroutine that main started
//	main.2f       the second that uninstrumented code started on a call from main
//	by-Serve.2    the second that an uninstrumented Serve started, for nobody known
//	main:3        the third object that main made
//	main:t3       the third that main was the first to touch
//	main:3.2      the goroutine of that timer's second firing
//	main@7        the event of main whose Seq is 7
//	x1kq0c7vd2m9  a hash in place of a long path
//	lost.9        a goroutine whose origin the trace has lost; lost:9 for an object
//
// Ids hold only printable characters, and none that JSON must escape.

// maxPath bounds the bytes that an id may have after its process or test.
const maxPath = 16

// ID returns the goroutine's id, which is unique in the run and holds from run to run.
func (g *Goroutine) ID() string {
	if g.id != "" {
		return g.id
	}
	// A spawn chain may be very deep, and in a damaged trace a circle. Each link
	// gets a fallback first, which also stops the climb when it comes round.
	var chain []*Goroutine
	for link := g; link != nil && link.id == ""; link = link.namesake() {
		link.id = link.Process.ID + "/lost." + strconv.FormatUint(link.number, 10)
		chain = append(chain, link)
	}
	for _, link := range slices.Backward(chain) {
		if link.Origin != Orphaned && (link.Origin != Spawned || link.count != uncounted) {
			link.id = link.Process.ID + "/" + link.path()
		}
	}
	return g.id
}

// namesake returns the goroutine whose id g's is made from, or nil.
func (g *Goroutine) namesake() *Goroutine {
	switch g.Origin {
	case Spawned, Adopted:
		return g.Parent
	case Fired:
		return g.Timer().Creator()
	}
	return nil
}

func (g *Goroutine) path() string {
	step := "." + strconv.FormatUint(uint64(g.count), 10)
	switch {
	case g.Origin == Main:
		return "main"
	case g.Origin == Test:
		return numberAmongEquals(testName(g.label), int(g.count))
	case g.Origin == Fired:
		return shorten(g.Process.Local(g.Timer().ID()) + step)
	case g.Origin == Spawned:
		return shorten(g.Process.Local(g.Parent.id) + step)
	case g.Parent != nil:
		return shorten(g.Process.Local(g.Parent.id) + step + "f")
	}
	return "by-" + starterName(g.label) + step
}

// Local returns an id of p without the part that names p.
func (p *Process) Local(id string) string { return id[len(p.ID)+1:] }

// shorten hashes a path that has too many steps after its root.
func shorten(path string) string {
	root := 0
	for root < len(path) && !beginsStep(path[root:]) {
		root++
	}
	if len(path)-root <= maxPath {
		return path
	}
	hash := fnv.New64a()
	hash.Write([]byte(path))
	return "x" + strconv.FormatUint(hash.Sum64(), 36)
}

func beginsStep(text string) bool {
	return text[0] == ':' || len(text) > 1 && text[0] == '.' && '0' <= text[1] && text[1] <= '9'
}

// ID returns the object's id, which is unique in the run and holds from run to run.
func (o Object) ID() string { return string(o.AppendID(nil)) }

// AppendID appends the object's id to text.
func (o Object) AppendID(text []byte) []byte {
	creator := o.Creator()
	if creator == nil || o.record().count == uncounted {
		return strconv.AppendUint(append(append(text, o.process.ID...), "/lost:"...), o.number, 10)
	}
	text = append(append(text, creator.ID()...), ':')
	if !o.Made() {
		text = append(text, 't')
	}
	return strconv.AppendUint(text, uint64(o.record().count), 10)
}

// ID returns the event's id, which is unique in the run and holds from run to run.
func (r Ref) ID() string { return string(r.AppendID(nil)) }

// AppendID appends the event's id to text.
func (r Ref) AppendID(text []byte) []byte {
	return strconv.AppendUint(append(append(text, r.Goroutine.ID()...), '@'), r.Seq, 10)
}

func numberAmongEquals(name string, count int) string {
	if count == 1 {
		return name
	}
	return name + "~" + strconv.Itoa(count)
}

// testName escapes a test's name. Every other root begins with a small letter.
func testName(name string) string {
	if 'a' <= name[0] && name[0] <= 'z' {
		return fmt.Sprintf("%%%02X", name[0]) + escape(name[1:])
	}
	return escape(name)
}

// starterName turns net/http.(*Server).Serve into Serve.
func starterName(function string) string {
	function, _, _ = strings.Cut(function, ".func")
	return escape(cmp.Or(function[strings.LastIndexByte(function, '.')+1:], "unknown"))
}

// escape writes as %XX the bytes of name that mean something in an id or do not print.
func escape(name string) string {
	var escaped strings.Builder
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if beginsStep(name) || strings.ContainsRune(`%@~"\ `, r) || r == utf8.RuneError || !unicode.IsPrint(r) {
			for _, b := range []byte(name[:size]) {
				fmt.Fprintf(&escaped, "%%%02X", b)
			}
		} else {
			escaped.WriteString(name[:size])
		}
		name = name[size:]
	}
	return escaped.String()
}
