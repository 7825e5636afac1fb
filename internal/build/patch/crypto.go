package patch

// CryptoRandom has the runtime record all that the crypto packages draw. Keys and nonces come from that, and a
// replay of a TLS connection needs the same ones. They stay really random, since the runtime sees them only once they are drawn.
var CryptoRandom = &Patch{
	Package: "crypto/internal/fips140/drbg",
	Without: "keys are not recorded, so TLS does not replay",
	Apply: func(sources Sources, _ string) (Sources, error) {
		return replaceNamesakes(sources, "rand.go", cryptoHook+`
func Read(b []byte) {
	plainRead(b)
	if ddgenDrawn != nil {
		drawn := append([]byte(nil), b...) // so that b does not escape
		ddgenDrawn(drawn)
		copy(b, drawn)
	}
}
`)
	},
}

// CryptoCoin has the runtime record the coin by which the crypto packages skip a byte of a reader that the program gives them.
var CryptoCoin = &Patch{
	Package: "crypto/internal/randutil",
	Without: "keys that are made from a reader of the program's do not replay",
	Apply: func(sources Sources, _ string) (Sources, error) {
		return replaceNamesakes(sources, "randutil.go", cryptoHook+`
func MaybeReadByte(r io.Reader) {
	coin := []byte{byte(rand.Uint64() & 1)}
	if ddgenDrawn != nil {
		ddgenDrawn(coin)
	}
	if coin[0] == 0 {
		r.Read(coin)
	}
}
`)
	},
}

const cryptoHook = `package crypto

import _ "unsafe"

//go:linkname ddgenDrawn ddgen.cryptoDrawn
var ddgenDrawn func([]byte)
`

// replaceNamesakes appends the Go file added to the file named host. Its functions take the place of their namesakes, as in [Net].
func replaceNamesakes(sources Sources, host, added string) (Sources, error) {
	changed, err := renameNamesakes(sources, added)
	if err != nil {
		return nil, err
	}
	return changed, addDeclarations(changed, sources, host, added)
}
