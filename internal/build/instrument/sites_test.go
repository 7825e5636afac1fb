package instrument

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/ddgen/ddgen/internal/base/site"
)

func TestAdoptSites(t *testing.T) {
	file := func(source string) []byte {
		encoded := site.Site{Package: "p", Function: "f", Ordinal: 1, File: "p.go", Line: 3, Source: source}.Encode()
		return fmt.Appendf(nil, "package p\n// a comment\nconst text, site_1 = \"text\", %q\n", encoded)
	}
	if got, want := AdoptSites(file("counter[0] = 1; c <- v"), file("c <- v")), file("c <- v"); !bytes.Equal(got, want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
