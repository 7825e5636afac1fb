package rewrite_test

import (
	"fmt"
	"log"
	"path/filepath"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/rewrite"
)

func ExamplePackage() {
	loaded, err := packages.Load(&packages.Config{Mode: rewrite.LoadMode}, "github.com/ddgen/ddgen/examples/golden")
	if err != nil {
		log.Fatal(err)
	}
	result, err := rewrite.Package(loaded[0], rewrite.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range result.Files { // file.Source is what to compile in its place
		fmt.Println(filepath.Base(file.Name), "has", file.Sites, "sites")
	}
	fmt.Println(len(result.Skipped), "skipped")
	// Output:
	// merge.go has 12 sites
	// 0 skipped
}
