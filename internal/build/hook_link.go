package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/build/bundle"
	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/patch"
)

// These lie in the scratch folder. Each link has a folder, which holds any patched sources.
const (
	linkJobFile = "link.json"
	linkFolder  = "link"
)

// A linkJob is what the hook around the linker needs to give a program its native stack traces, and to tell it the user's code.
type linkJob struct {
	Env       gotool.Env
	Overlay   gotool.Overlay // the user's own
	Patched   gotool.Overlay // the files that [patch.Runtime] changes, or nil if it is left out
	Flags     []string       // that bear on how package runtime is compiled
	Literals  map[string][]string
	Own       string   // the value of the variable own in package callers
	Narrowed  string   // see [trace.Header]
	Cgo       []string // the import paths of the packages that use cgo, but for standard ones
	EdgeLacks string   // see [Plan.whyNoEdge]
	Ignores   bool     // see [Plan.ignoresOwnCode]
	NoKeys    bool     // the user has turned connections off, and so the keys that the crypto packages draw
}

// notForRuntime are the build flags that the compilation of the patched package runtime does without, or sets itself.
var notForRuntime = strings.Fields(`C a buildvcs cover covermode coverpkg debug-actiongraph debug-runtime-trace debug-trace
	json ldflags mod modcacherw modfile n overlay pgo toolexec v work x`)

func (p *Plan) writeLinkJob(toolexec string) error {
	job := linkJob{Env: p.source.Go.Env, Overlay: p.source.Overlay, Patched: p.patchedRuntime, Literals: p.literals, Own: p.ownMarks(), Narrowed: p.narrowed()}
	job.Cgo, job.EdgeLacks, job.Ignores = cgoImportPaths(p.source.Packages), p.edgeLacks, p.ignoresOwnCode()
	job.NoKeys = p.options.Net == NetOff
	job.Flags = append(p.line.BuildFlags(notForRuntime...), "-toolexec="+toolexec)
	return errors.Join(writeJSON(filepath.Join(p.scratch.Path, linkJobFile), job), writeJSON(filepath.Join(p.scratch.Path, graphFile), p.graph()))
}

// linkVersion has go link again when what ddgen adds to a link has changed.
func (c *toolCall) linkVersion() (int, error) {
	var job linkJob
	if err := readJSON(filepath.Join(c.scratch, linkJobFile), &job); err != nil {
		return 0, err
	}
	return c.saltVersion(patch.RuntimeIdentity() + fmt.Sprint(job.Patched != nil, job.Ignores) + job.Own + job.Narrowed + job.EdgeLacks + computingRules())
}

// link links a program with the patched package runtime. If there can be none, it says so and links the original.
func (c *toolCall) link(ctx context.Context) (int, error) {
	at := slices.Index(c.args, "-importcfg") + 1
	if at == 0 || at == len(c.args) {
		return c.run(os.Stdout)
	}
	text, err := os.ReadFile(c.args[at])
	if err != nil {
		return 0, err
	}
	config := importConfig(text)
	if config.archive(bundle.Entry) == "" || config.archive("runtime") == "" {
		return c.run(os.Stdout)
	}
	var job linkJob
	var graph []*gotool.Package
	if err := errors.Join(readJSON(filepath.Join(c.scratch, linkJobFile), &job), readJSON(filepath.Join(c.scratch, graphFile), &graph)); err != nil {
		return 0, err
	}
	config, err = config.withNativeBuildInfo(graph)
	if err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp(c.scratch, linkFolder)
	if err != nil {
		return 0, err
	}
	// The linker takes the last line for a package, and reads arguments from a file, since they may be too long for the system.
	settings := "-X=ddgen.own=" + job.Own + "\n-X=ddgen.narrowed=+"
	for _, b := range []byte(c.withRejected(job.Narrowed)) { // releases of Go differ in how that file quotes
		settings += fmt.Sprintf("x%02x", b)
	}
	settings += "\n-X=ddgen.computingC=" + config.computingC(job.Cgo, c.args[len(c.args)-1])
	settings += "\n-X=ddgen.edgeLacks=" + strings.ReplaceAll(job.EdgeLacks, " ", "_")
	if job.Ignores {
		settings += "\n-X=ddgen.ignores=yes"
	}
	if job.NoKeys {
		settings += "\n-X=ddgen.withoutKeys=yes"
	}
	if patched, err := job.patchedRuntime(ctx, config, dir); err != nil {
		fmt.Fprintln(os.Stderr, "ddgen:", patch.Runtime.LeftOut(job.Env.GOVERSION, err))
	} else if patched != "" {
		settings += "\n-X=ddgen.literals=" + job.literalTable(config)
		if len(c.chain) == 0 { // another -toolexec may add imports that the graph lacks
			settings += "\n-X=ddgen.initOrder=" + config.initOrder(graph)
		}
		config += importConfig("\npackagefile runtime=" + patched + "\n")
	}
	c.args[at] = filepath.Join(dir, "importcfg")
	arguments := filepath.Join(dir, "arguments")
	c.args = slices.Insert(c.args, at+1, "@"+arguments)
	if err := errors.Join(os.WriteFile(c.args[at], []byte(config), 0o600), os.WriteFile(arguments, []byte(settings), 0o600)); err != nil {
		return 0, err
	}
	return c.run(os.Stdout)
}

// An importConfig is the linker's list of compiled packages.
type importConfig string

func (c importConfig) archive(importPath string) string {
	_, rest, _ := strings.Cut("\n"+string(c), "\npackagefile "+importPath+"=")
	path, _, _ := strings.Cut(rest, "\n")
	return path
}

var pgoSetting = regexp.MustCompile(`\\nbuild\\t-pgo=(.*?)\\n(?:build|\\x)`)

// profile returns the profile that go has chosen to optimise by, as the program's build information names it.
func (c importConfig) profile() string {
	match := pgoSetting.FindStringSubmatch(string(c))
	if match == nil {
		return "off"
	}
	path, _ := strconv.Unquote(`"` + match[1] + `"`) // go has quoted it
	return path
}

// literalTable returns the value of the variable literals in package traceback: the rows of the linked packages, by file.
func (j *linkJob) literalTable(config importConfig) string {
	var rows []string
	for _, importPath := range slices.Sorted(maps.Keys(j.Literals)) {
		if config.archive(importPath) != "" {
			rows = append(rows, j.Literals[importPath]...)
		}
	}
	file := func(row string) string { return row[:max(0, strings.IndexByte(row, ','))] }
	slices.SortStableFunc(rows, func(a, b string) int { return strings.Compare(file(a), file(b)) })
	return strings.Join(rows, "")
}

// patchedRuntime returns the path of a compiled package that can take the place of config's package runtime.
// It is empty if the plan has left the patch out.
func (j *linkJob) patchedRuntime(ctx context.Context, config importConfig, dir string) (string, error) {
	if j.Patched == nil {
		return "", nil
	}
	original, err := os.ReadFile(config.archive("runtime"))
	if err != nil {
		return "", err
	}
	kept, err := cache.Open()
	if err != nil {
		return "", err
	}
	// The first lines of a compiled package hold its build id, which covers its sources, its flags and the toolchain.
	key := cache.Files{"runtime": original[:min(len(original), 1024)], "patch": []byte(patch.RuntimeIdentity())}.Key()
	path := filepath.Join(dir, "runtime.a")
	kept.Lend(key, path)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	patched, err := j.compileRuntime(ctx, config.profile(), dir)
	if err != nil {
		return "", err
	}
	if !patch.SameExports(original, patched) {
		return "", errors.New("the package is compiled with flags that ddgen cannot repeat")
	}
	if err := os.WriteFile(path, patched, 0o600); err != nil {
		return "", err
	}
	kept.Keep(key, path)
	return path, nil
}

// compileRuntime compiles the patched package runtime as the dependency of an empty program, outside any module.
func (j *linkJob) compileRuntime(ctx context.Context, profile, dir string) ([]byte, error) {
	files := cache.Files{"main.go": []byte("package main\n\nfunc main() {}\n")}
	for path := range j.Patched {
		text, err := j.Patched.ReadFile(path)
		if err != nil {
			return nil, err
		}
		name := filepath.Base(path)
		files[name], j.Overlay[path] = text, filepath.Join(dir, name)
	}
	overlay := filepath.Join(dir, "overlay.json")
	if err := errors.Join(files.Write(dir), j.Overlay.Write(overlay)); err != nil {
		return nil, err
	}
	// Go allows no overlay beneath GOMODCACHE, where a downloaded toolchain lies.
	tool := gotool.Go{Path: filepath.Join(j.Env.GOROOT, "bin", "go"), Dir: dir, Environ: append(os.Environ(),
		"GO111MODULE=off", "GOTOOLCHAIN=local", "GOROOT="+j.Env.GOROOT, "GOMODCACHE="+filepath.Join(dir, "none"))}
	var complaints bytes.Buffer
	path, err := tool.Output(ctx, &complaints, slices.Concat([]string{"list"}, j.Flags, []string{
		"-overlay=" + overlay, "-pgo=" + profile, "-cover=false", "-json=false", "-deps", "-export",
		`-f={{if eq .ImportPath "runtime"}}{{.Export}}{{end}}`, "main.go",
	})...)
	if err != nil {
		return nil, compileFailure(complaints.String())
	}
	return os.ReadFile(strings.TrimSpace(string(path)))
}

// keepRuntimeNames gives the patched files of package runtime the names that the originals have in its export data.
// The compiler abbreviates those to $GOROOT, unless an overlay has replaced the file.
func (c *toolCall) keepRuntimeNames() {
	at := slices.Index(c.args, "-trimpath") + 1
	if at > 0 && at < len(c.args) && strings.Contains(c.args[at], filepath.Join(c.scratch, linkFolder)) {
		c.args[at] = strings.ReplaceAll(c.args[at], "=>"+os.Getenv("GOROOT"), "=>$GOROOT")
	}
}
