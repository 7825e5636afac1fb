package outside

import (
	"slices"
	"strings"
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/callers"
	"github.com/ddgen/ddgen/internal/runtime/gate"
)

// cryptoDrawn is what the patched crypto packages call with the random bytes that they have just drawn, and will then use.
//
//go:linkname cryptoDrawn ddgen.cryptoDrawn
var cryptoDrawn func([]byte)

func init() { cryptoDrawn = logDrawn }

const cryptoSite site.Text = "crypto/rand|Read|L0|rand.go|0|0|rand.Read|"

// logDrawn logs the bytes of keys and nonces. A replay changes them to the recorded ones.
//
//go:norace
func logDrawn(drawn []byte) {
	if g := gate.Identified(); gate.Begun() && len(drawn) > 0 && (g == nil || !g.Inside) && isDrawnByCrypto() {
		_, _ = readSecret(cryptoSite, drawn, func([]byte) (int, error) { return len(drawn), nil }) // which cannot fail
	}
}

// isDrawnByCrypto reports whether the draw under way is for a crypto package's own use.
// Other code that reads crypto/rand is recorded where it does, unless the user has told ddgen to ignore it.
//
//go:norace
func isDrawnByCrypto() bool {
	var stack callers.Stack
	for frames := stack.Next(); frames != nil; frames = stack.Next() {
		for _, f := range *frames {
			if !slices.Contains(conduits, f.Package) {
				return strings.HasPrefix(f.Package, "crypto/")
			}
		}
	}
	return false
}

// conduits only pass random bytes on.
var conduits = []string{"crypto/internal/fips140/drbg", "crypto/internal/randutil", "crypto/internal/rand", "crypto/rand", "io", "bufio"}
