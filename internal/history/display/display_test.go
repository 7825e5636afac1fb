package display_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/ddgen/ddgen/internal/history/display"
)

func TestText(t *testing.T) {
	for _, test := range [][2]string{
		{display.Clean(`c <- "größe\n"`), `c <- "größe\n"`},
		{display.Clean("a\tb\r\n\x1b[2J\x7f\u009b\u202e\xff"), `a b\r\n\x1b[2J\x7f\u009b\u202e\xff`},
		{display.Clip("größer", 5), "größ…"},
		{display.Clip("größe", 5), "größe"},
		{display.Number(999), "999"},
		{display.Count(1234567, "event"), "1,234,567 events"},
		{display.Count(1, "event"), "1 event"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestJSONKeepsTheTextAndHidesItsControls(t *testing.T) {
	const text = "<-é\x1b\u009b\U000e0001"
	encoded, err := display.JSON(text)
	if want := `"<-é\u001b\u009b\udb40\udc01"`; err != nil || string(encoded) != want {
		t.Fatalf("got %s and %v, want %s", encoded, err, want)
	}
	var decoded string
	if err := json.Unmarshal(encoded, &decoded); err != nil || decoded != text {
		t.Errorf("it decodes to %q and %v", decoded, err)
	}
}

func TestPathsAreShortenedNearTheWorkingDirectory(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "a", "b", "c")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	names := display.NewNames(nil)
	for path, want := range map[string]string{
		filepath.Join(dir, "x.go"):            "x.go",
		filepath.Join(root, "a", "b", "x.go"): filepath.Join("..", "x.go"),
		filepath.Join(root, "x.go"):           filepath.Join(root, "x.go"),
		"example.com/app/x.go":                "example.com/app/x.go",
	} {
		if got := names.Path(path); got != want {
			t.Errorf("%s is shown as %s, want %s", path, got, want)
		}
	}
}
