package export

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/history/filter"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
)

func service(t testing.TB) *history.Run {
	return historytest.Open(t, historytest.Service(t, t.TempDir(), 2).Path)
}

// exportService returns an export as text, with a page's data decoded.
func exportService(t *testing.T, format string, unfold, values bool) string {
	r := Request{Format: format, Graph: Events, Values: values}
	r.Filter.Unfold, r.Warn = unfold, func(string) {}
	text := written(t, func(w io.Writer) error { return r.Write(w, service(t)) })
	if data := regexp.MustCompile(`octet-stream">([^<]*)`).FindSubmatch(text); data != nil {
		reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data[1])))
		if err == nil {
			text, err = io.ReadAll(reader)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return string(text)
}

func TestLibrariesAreFolded(t *testing.T) {
	for _, format := range Formats {
		folded, unfolded := exportService(t, format, false, false), exportService(t, format, true, false)
		if !strings.Contains(folded, "http.Get") || format != "shiviz" && !strings.Contains(folded, "in sql.DB.Query") {
			t.Errorf("%s lacks a call of the user's, or the wait in one:\n%s", format, folded)
		}
		// A page can unfold by itself.
		if strings.Contains(folded, "writech") != (format == "html") || !strings.Contains(unfolded, "writech") {
			t.Errorf("%s: the library's channel is in the wrong export", format)
		}
	}
}

func TestBytesAndAddressesNeedValues(t *testing.T) {
	data := regexp.MustCompile(`200 OK|GET /|127\.0\.0\.1`)
	for _, format := range Formats {
		for _, unfold := range []bool{false, true} {
			if found := data.FindString(exportService(t, format, unfold, false)); found != "" {
				t.Errorf("%s, unfolded %v, holds %q", format, unfold, found)
			}
		}
		if !data.MatchString(exportService(t, format, true, true)) {
			t.Errorf("%s has no bytes even with values", format)
		}
	}
}

func TestEdgesKeepTheOrderThroughLibraries(t *testing.T) {
	s := subsetOf(t, service(t), filter.Filter{})
	pasts, latest, brought := map[string]map[string]bool{}, map[*history.Goroutine]string{}, 0
	for e, err := range s.events() {
		if err != nil {
			t.Fatal(err)
		}
		causes := []string{latest[e.Goroutine]}
		for cause, relation := range s.causes(e) {
			causes = append(causes, cause.ID())
			if relation == library {
				brought++
			}
		}
		pasts[e.ID()], latest[e.Goroutine] = map[string]bool{e.ID(): true}, e.ID()
		for _, cause := range causes {
			for earlier := range pasts[cause] {
				pasts[e.ID()][earlier] = true
			}
		}
	}
	if brought != 4 {
		t.Errorf("libraries brought %d messages, want two requests and their answers", brought)
	}
	var events []history.Ref
	for e := range s.selection.Events(s.run.Walk(history.Options{Vectors: true})) {
		for _, earlier := range events {
			if want := earlier.HappensBefore(e.Ref); pasts[e.ID()][earlier.ID()] != want {
				t.Errorf("%s before %s: got %v", earlier.ID(), e.ID(), !want)
			}
		}
		events = append(events, e.Ref)
	}
}
