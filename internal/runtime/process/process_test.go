package process

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/runtimepath"
)

func TestOnlyThisPackageUsesTheEnvironment(t *testing.T) {
	const root, here = "../../..", "internal/runtime/process"
	functions := []string{"Getenv", "LookupEnv", "Environ", "ExpandEnv", "Setenv", "Unsetenv", "Clearenv"}
	usesHere := 0
	for _, folder := range runtimepath.Folders {
		err := fs.WalkDir(os.DirFS(root), folder, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			for node := range ast.Preorder(file) {
				selector, ok := node.(*ast.SelectorExpr)
				if !ok || !slices.Contains(functions, selector.Sel.Name) {
					continue
				}
				switch pkg, _ := selector.X.(*ast.Ident); {
				case pkg == nil || pkg.Name != "os" && pkg.Name != "syscall":
				case path.Dir(name) == here:
					usesHere++
				default:
					t.Errorf("%s calls %s.%s; add to job.Settings or job.Job, and have package process pass that on", name, pkg, selector.Sel)
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if usesHere == 0 {
		t.Error("this package's own calls were not found")
	}
}

func TestTheJobLeavesTheEnvironment(t *testing.T) {
	for _, entry := range (job.Job{Out: "/run", Console: "/socket"}).Environ() {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	asked, err := takeJob()
	if err != nil || asked.Console != "/socket" {
		t.Fatalf("got %+v and %v", asked, err)
	}
	if text, set := os.LookupEnv(job.Variable); set {
		t.Errorf("the program and its children would see %s", text)
	}
	if settings, _ := readSettings(asked); settings.Out != "/run" {
		t.Errorf("the process and its children would record into %q", settings.Out)
	}
}

func TestAReplayCountsNoMessagesForSnapshots(t *testing.T) {
	t.Setenv(job.SnapshotEveryVariable, "7")
	for trace, want := range map[string]uint64{"": 7, "recorded.trace": 0} {
		if settings, _ := readSettings(job.Job{Replay: job.Replay{Trace: trace}}); settings.SnapshotEvery != want {
			t.Errorf("replaying %q, a snapshot is due every %d messages, want %d", trace, settings.SnapshotEvery, want)
		}
	}
}
