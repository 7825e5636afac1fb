package build

import (
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/instrument"
)

func TestCallsReachOnlyTheLibrariesThatTheyName(t *testing.T) {
	const all = "Get Client.* *.Do http.Get net/http.Client.Do sql.Open"
	for _, test := range []struct {
		library bool
		deps    []string
		want    string
	}{
		{false, nil, all},
		{true, nil, "http.Get net/http.Client.Do"},
		{true, []string{"std"}, all},
	} {
		target := instrument.Target{Package: &gotool.Package{ImportPath: "net/http", Name: "http"}, Library: test.library}
		if got := strings.Join(Options{Calls: strings.Fields(all), Deps: test.deps}.callsIn(target), " "); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
