package viewer

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/viewer/diagram"
)

// Bounds on a page in a file.
const (
	maxFileEvents   = 200_000
	maxFileCarriers = 300_000
	maxFileCards    = 200 // cuts, the latest of each kind
)

// A bundle is all that a page in a file knows.
type bundle struct {
	Resources map[string]any   `json:"resources"`
	Extract   *diagram.Extract `json:"extract"`

	contents string // what the file holds, for one who reads it as text
}

// WriteHTML writes the viewer's page as one file, which needs no server and loads nothing.
func WriteHTML(w io.Writer, run *history.Run, options Options) error {
	options.Replay = false
	v, err := New(run, options)
	if err != nil {
		return err
	}
	b, err := v.bundle(maxFileEvents, maxFileCarriers)
	if err != nil {
		return err
	}
	return writePage(w, b)
}

func (v *Viewer) bundle(events, carriers int) (*bundle, error) {
	o := v.overview()
	b := &bundle{Resources: map[string]any{"run": o}, contents: contentsNote(o)}
	all, err := v.allCuts()
	if err != nil {
		return nil, err
	}
	names, cards := append([]string{"cuts", "groups/molecules", "groups/each"}, o.Views...), map[string]int{}
	for _, c := range slices.Backward(all) {
		cards[c.Kind]++
		if cards[c.Kind] <= maxFileCards {
			names = append(names, "cut/"+c.Key)
		}
	}
	for _, name := range names {
		b.Resources[name], err = v.resource(name)
		if err != nil {
			return nil, err
		}
	}
	b.Extract = v.extract(o, events, carriers) // last, since resources add tags
	if !b.Extract.Paths {
		if err := v.index.AddPaths(b.Extract); err != nil {
			return nil, err
		}
	}
	if o.Libraries != nil && !b.Extract.Unfolds {
		o.Libraries.Unfolds = false
		o.Notes = append(o.Notes, "this file cannot unfold the many events in libraries; 'ddgen view' can")
	}
	o.Events = min(o.Events, b.Extract.Shown)
	return b, nil
}

// contentsNote says in plain text whether the page has the program's data, since no search of the file could tell.
func contentsNote(o *overview) string {
	if o.LeftOut != "" {
		return "A run's events and source lines, compressed; " + o.LeftOut
	}
	return "A run's events, source lines and the program's values, compressed, so that a search of this file does not find them"
}

// extract returns as much of the diagram as a file may hold, and warns if that is not all.
func (v *Viewer) extract(o *overview, events, carriers int) *diagram.Extract {
	e := v.index.Extract(events, carriers)
	if e.Dropped > 0 {
		v.warn(o, "this file has only the latest "+display.Count(e.Shown, "event")+", and lacks "+display.Number(e.Dropped)+
			" earlier ones; --since, --until and the other filters pick a different part")
	}
	return e
}

// warn tells both the user and the file's readers of something that it lacks.
func (v *Viewer) warn(o *overview, note string) {
	v.options.Warn(note)
	o.Notes = append(o.Notes, note)
}

// importPath matches the path in an import of another of the page's modules.
var importPath = regexp.MustCompile(`(?m)^(import .* from ")\./`)

// writePage writes the page with its files within it. Each module becomes a data URL, which an import map names.
// The run's data is compressed and in base 64, so no text of the program's ever meets the HTML parser.
func writePage(w io.Writer, b *bundle) error {
	files, imports := map[string]string{}, map[string]string{}
	paths, _ := fs.Glob(pageFiles, "page/*") // the pattern is valid
	for _, file := range paths {
		content, _ := pageFiles.ReadFile(file) // it is embedded
		// A browser turns line ends into \n before it hashes a style.
		files[path.Base(file)] = strings.ReplaceAll(string(content), "\r\n", "\n")
		if path.Ext(file) == ".js" {
			imports["ddgen/"+path.Base(file)] = "data:text/javascript;base64," + base64.StdEncoding.EncodeToString(importPath.ReplaceAll(content, []byte("${1}ddgen/")))
		}
	}
	importMap, _ := json.Marshal(map[string]map[string]string{"imports": imports}) // strings can be encoded
	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	if err := cmp.Or(json.NewEncoder(compressor).Encode(b), compressor.Close()); err != nil {
		return err
	}
	const start = `import "ddgen/main.js";`
	policy := fmt.Sprintf("default-src 'none'; script-src data: %s %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'",
		hashSource(string(importMap)), hashSource(start), hashSource(files["style.css"]))
	_, err := strings.NewReplacer(
		`<title>`, `<meta http-equiv="Content-Security-Policy" content="`+policy+`">`+"\n"+`<meta name="description" content="`+b.contents+`">`+"\n<title>",
		`<link rel="stylesheet" href="style.css">`, "<style>"+files["style.css"]+"</style>",
		`<script type="module" src="main.js"></script>`, `<script type="importmap">`+string(importMap)+"</script>\n"+`<script type="module">`+start+"</script>",
		`</body>`, `<script id="data" type="application/octet-stream">`+base64.StdEncoding.EncodeToString(data.Bytes())+"</script>\n</body>",
	).WriteString(w, files["index.html"])
	return err
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
