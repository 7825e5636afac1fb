package match

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
)

// A vocabulary is the functions, operands and positions of a run's programs, whether or not the run came to them.
type vocabulary struct {
	users, libraries map[string]bool
	whole            bool // each program could be read
}

func (v *vocabulary) add(s site.Site) {
	words := v.users
	if s.Library {
		words = v.libraries
	}
	words[s.Function], words[s.Name], words[s.File+":"+strconv.Itoa(s.Line)] = true, true, true
}

func (r *Result) readVocabulary() *vocabulary {
	if r.vocabulary != nil {
		return r.vocabulary
	}
	madeUp := map[string]bool{"func": true, "main.func": true, "AfterFunc": true} // by package history
	v := &vocabulary{users: madeUp, libraries: map[string]bool{}, whole: true}
	read := map[string]bool{}
	for _, p := range r.run.Processes {
		for _, at := range p.Sites() {
			own := at.Actual()
			v.add(site.Site{Function: own.Function, Name: own.Name, File: path.Base(own.File), Line: own.Line, Library: own.Library})
		}
		if file := programOf(p); !read[file] {
			program := readProgram(file)
			read[file], v.whole = true, v.whole && program != nil
			v.addConstants(program)
		}
	}
	r.vocabulary = v
	return v
}

// addConstants finds the sites among the constants of an executable. Those lie end to end, so where one's
// package begins and its source ends is not known, but the six fields between them are.
func (v *vocabulary) addConstants(program []byte) {
	const longestNumber = 32 // with an operation after it
	var fields [6][]byte
	for field := range bytes.SplitSeq(program, []byte("|")) {
		copy(fields[:], fields[1:])
		fields[len(fields)-1] = field
		if max(len(fields[1]), len(fields[3]), len(fields[4])) > longestNumber {
			continue
		}
		if s, wellFormed := site.Text("|" + string(bytes.Join(fields[:], []byte("|"))) + "|").Decode(); wellFormed {
			v.add(s)
		}
	}
}

func programOf(p *history.Process) string {
	return filepath.Join(filepath.Dir(p.Trace.Path), filepath.Base(p.Trace.Header.Program))
}

// readProgram returns an executable, or nil.
func readProgram(file string) []byte {
	const largest = 1 << 30
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > largest {
		return nil
	}
	contents, _ := os.ReadFile(file) // then it is as good as missing
	return contents
}

func hasWord(words map[string]bool, word string) bool {
	if words[word] {
		return true
	}
	for other := range words {
		if goesBy(other, model.Name{Text: word}) {
			return true
		}
	}
	return false
}

// isUsers reports whether the user's code has a name anywhere. It then never means a library's, even in a run that did not come to it.
func (r *Result) isUsers(name model.Name) bool {
	answer, known := r.usersNames[name.Text]
	if !known {
		answer = hasWord(r.readVocabulary().users, name.Text)
		r.usersNames[name.Text] = answer
	}
	return answer
}

// absent deals with a name that the run lacks. If the program has it, the run merely did not
// come to it, which is for the match to judge. Otherwise it is a slip in the model.
func (s *scope) absent(name model.Name, noun, word string, known []string) {
	if s.isUsers(model.Name{Text: word}) {
		return
	}
	v := s.readVocabulary()
	qualifier, unqualified, _ := strings.Cut(word, ".")
	isPackage := slices.Contains(s.packageNames(), qualifier+".")
	inLibrary := hasWord(v.libraries, word) && !s.ignoresLibraries
	hint := filter.Suggest(name.Text, known)
	switch near := strings.HasPrefix(hint, "did you"); {
	case isPackage && (hasWord(v.users, unqualified) || hasWord(v.libraries, unqualified)):
	case inLibrary && len(s.opened) > 0:
	case near || v.whole && !inLibrary:
		check(name.At.Errorf("unknown %s %q; %s", noun, name.Text, hint))
	case inLibrary:
		s.note("%s: this run has no %s %q, and only a library of its program has that name", name.At, noun, name.Text)
	default:
		s.note("%s: this run has no %s %q, and no copy of its program to look for it in", name.At, noun, name.Text)
	}
}

// packageNames returns what may stand before a name, such as "http.".
func (r *Result) packageNames() (names []string) {
	for _, label := range r.labels {
		names = append(names, site.Qualify(packageOf(label.Site), ""))
	}
	return names
}
