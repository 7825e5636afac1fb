package build

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ddgen/ddgen/internal/build/gotool"
)

func TestChoice(t *testing.T) {
	root := t.TempDir()
	listed := func(importPath string, files ...string) *gotool.Package {
		return &gotool.Package{
			ImportPath: importPath, Dir: filepath.Join(root, importPath), GoFiles: files,
			DepOnly: importPath != "x.org/app", Standard: !strings.HasPrefix(importPath, "x.org"),
			Module: &packages.Module{Main: strings.HasPrefix(importPath, "x.org/app")},
		}
	}
	build := []*gotool.Package{
		listed("context", "context.go"), listed("encoding/json", "encode.go"), listed("net", "dial.go", "pipe.go"), listed("net/http", "server.go"),
		listed("x.org/nats.go", "nats.go", "api.pb.go"), listed("x.org/app/db", "db.go", "db.pb.go"), listed("x.org/app", "main.go"),
	}
	const std, own = "context:library[context.go] net:library[dial.go] net/http:library[] ", "x.org/app/db[] x.org/app[] "
	const withoutHTTP = "ddgen: connections are not recorded, since net/http is left out; --net takes in both\n"
	for _, test := range []struct {
		options                Options
		scope, narrowed, notes string
		net                    bool
	}{
		{scope: std + "x.org/nats.go:library[] " + own, net: true},
		{options: Options{Deps: []string{"all"}}, scope: std + "x.org/nats.go:library[] " + own, net: true},
		{options: Options{Net: NetOff}, scope: std + "x.org/nats.go:library[] " + own, narrowed: "--net=false"},
		{options: Options{Deps: []string{"none"}}, scope: own, narrowed: "--deps=none", notes: withoutHTTP},
		{options: Options{Deps: []string{"none"}, Net: NetOff}, scope: own, narrowed: "--deps=none --net=false"},
		{options: Options{Deps: []string{"none"}, Net: NetOn}, scope: "net/http:library[] " + own, narrowed: "--deps=none", net: true},
		{options: Options{Deps: []string{"std", "x.org/nats.go"}}, scope: std + "x.org/nats.go[] " + own, narrowed: "--deps=std,x.org/nats.go", net: true},
		{options: Options{Skip: []string{"x.org/nats.go", "./db"}}, scope: std + "x.org/app[] ", narrowed: "--skip=x.org/nats.go,./db", net: true},
		{
			options: Options{Skip: []string{"*.pb.go", "./main.go"}}, narrowed: "--skip=*.pb.go,./main.go", net: true,
			scope: std + "x.org/nats.go:library[api.pb.go] x.org/app/db[db.pb.go] x.org/app[main.go] ",
		},
		{options: Options{Skip: []string{"std"}}, scope: "x.org/nats.go:library[] " + own, narrowed: "--skip=std", notes: withoutHTTP},
	} {
		var notes bytes.Buffer
		p := &Plan{options: test.options, progress: newProgress(&notes), noted: map[string]bool{}}
		p.source.Packages = build
		p.source.Go = &gotool.Go{Dir: filepath.Join(root, "x.org/app"), Env: gotool.Env{GOOS: "linux", GOMOD: "go.mod"}}
		if err := p.choose(); err != nil {
			t.Fatal(err)
		}
		if err := p.checkNet(); err != nil {
			t.Fatal(err)
		}
		var scope strings.Builder
		for _, target := range p.chooseScope() {
			fmt.Fprintf(&scope, "%s%s%v ", target.Path(), map[bool]string{true: ":library"}[target.Library], target.Skip)
		}
		if scope.String() != test.scope || p.narrowed() != test.narrowed || p.recordsNet() != test.net || notes.String() != test.notes {
			t.Errorf("%+v:\nscope %s\nnarrowed %q, net %t, notes %q", test.options, &scope, p.narrowed(), p.recordsNet(), &notes)
		}
	}
}
