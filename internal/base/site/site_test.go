package site

import "testing"

func TestTextRoundTrip(t *testing.T) {
	for _, want := range []Site{
		{Package: "a|b", Function: "Lock", Ordinal: 12, File: "100%.go", Line: 3, Column: 4, Name: "x|y", Source: "x | y"},
		{Package: "Lib", Function: "L", Ordinal: 7, File: "l.go", Line: 1, Column: 2, Operation: "Add", Library: true},
	} {
		text := want.Encode()
		if got, ok := text.Decode(); !ok || got != want || text.InLibrary() != want.Library {
			t.Errorf("%s: got %+v, %t, in a library: %t", text, got, ok, text.InLibrary())
		}
	}
}

func TestQualify(t *testing.T) {
	for importPath, want := range map[string]string{
		"net/http": "http.F", "log": "log.F", "math/rand/v2": "rand.F", "gopkg.in/yaml.v3": "yaml.F", "v2": "v2.F",
		"example.com/go-redis/v9": "redis.F", "example.com/nats.go": "nats.F", "example.com/amqp-go": "amqp.F", "example.com/lru-cache": "lru-cache.F",
	} {
		if got := Qualify(importPath, "F"); got != want {
			t.Errorf("%s: got %s, want %s", importPath, got, want)
		}
	}
}
