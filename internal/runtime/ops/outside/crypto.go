package outside

import (
	_ "unsafe" // for go:linkname

	"github.com/ddgen/ddgen/internal/base/site"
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
	if g := gate.Identified(); gate.Begun() && len(drawn) > 0 && (g == nil || !g.Inside) {
		_, _ = readSecret(cryptoSite, drawn, func([]byte) (int, error) { return len(drawn), nil }) // which cannot fail
	}
}
