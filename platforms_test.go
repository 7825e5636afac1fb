package ddgen_test

import (
	"os"
	"path"
	"testing"

	"golang.org/x/tools/go/packages"
)

// TestTypeChecksOnOtherPlatforms reads source only, which is much quicker than a cross build of the tool.
func TestTypeChecksOnOtherPlatforms(t *testing.T) {
	for _, platform := range []string{"darwin/arm64", "windows/amd64"} {
		pkgs, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedTypes | packages.NeedSyntax | packages.NeedImports | packages.NeedDeps,
			Env:  append(os.Environ(), "GOOS="+path.Dir(platform), "GOARCH="+path.Base(platform), "CGO_ENABLED=0"),
		}, "./cmd/ddgen")
		if err != nil || len(pkgs) == 0 {
			t.Fatalf("%s: %d packages, %v", platform, len(pkgs), err)
		}
		for pkg := range packages.Postorder(pkgs) {
			for _, err := range pkg.Errors {
				t.Errorf("%s: %v", platform, err)
			}
		}
	}
}
