package build

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/instrument"
)

// A fallback is what the hook needs to compile a package as it is, should the compiler reject its rewritten form.
type fallback struct {
	Originals map[string]string // by the path of the rewritten file
	Key       string            // of the cache entry that remembers a rejection
}

const (
	reasonFile   = "reason"   // in that entry
	rejectedFile = "rejected" // in the scratch folder; it lists this build's rejections
)

func (p *Plan) fallbackOf(result *instrument.Result) fallback {
	f := fallback{Originals: map[string]string{}}
	f.Key = cache.Files{"rejected": fmt.Appendln(nil, result.Key, p.line.LoadFlags(), p.goflags)}.Key()
	for original, rewritten := range result.Files {
		f.Originals[rewritten] = p.source.Overlay.Actual(original)
	}
	return f
}

// remembered returns why an earlier build fell back on the original, or "".
func (f fallback) remembered(c *cache.Cache) string {
	reason, _ := os.ReadFile(filepath.Join(c.Path(f.Key), reasonFile)) // there is almost never one
	return string(reason)
}

// blamesSource matches what a compiler says of the code. Another failure, as on a full disk, may pass and must not be remembered.
var blamesSource = regexp.MustCompile(`(?m)^\S.*:\d+: |internal compiler error`)

// compile runs the compiler. If that rejects rewritten files it is given the originals, and so either
// speaks of the user's mistake in the user's code, or lets the build go on with the package unrecorded.
func (c *toolCall) compile() (int, error) {
	c.keepRuntimeNames()
	var output bytes.Buffer // the compiler's messages
	defer func() { _, _ = output.WriteTo(os.Stdout) }()
	status, err := c.run(&output)
	if status == 0 && !c.asksVersion() {
		countCompiled(c.scratch)
	}
	if signalled := status > 128; status == 0 || signalled || err != nil || !blamesSource.Match(output.Bytes()) {
		return status, err
	}
	job, err := c.job()
	if err != nil {
		return 0, err
	}
	importPath := gotool.PathOf(os.Getenv("TOOLEXEC_IMPORTPATH"))
	f := job.Fallbacks[importPath]
	if !c.replaceArguments(f.Originals) { // what cgo and cover have written has no original
		return status, nil
	}
	reason := fmt.Sprintf("once rewritten, %v; this is a bug in ddgen", compileFailure(output.String()))
	output.Reset()
	status, err = c.run(&output)
	if status != 0 || err != nil {
		return status, err
	}
	// go's cache keeps this line with the compiled package, so it is said again even if ddgen's cache is lost.
	fmt.Fprintln(&output, "ddgen:", notRecorded(importPath, reason))
	kept, err := cache.Open()
	if err != nil {
		return 0, err
	}
	if _, err := kept.Put(f.Key, cache.Files{reasonFile: []byte(reason)}); err != nil {
		return 0, err
	}
	return 0, appendFile(filepath.Join(c.scratch, rejectedFile), importPath+"\n")
}

// replaceArguments reports whether the call had any of them.
func (c *toolCall) replaceArguments(replacements map[string]string) (replaced bool) {
	for i, argument := range c.args {
		if replacement, ok := replacements[argument]; ok {
			c.args[i], replaced = replacement, true
		}
	}
	return replaced
}

// withRejected adds to the flags that narrow a build one for the packages that have fallen back so far.
func (c *toolCall) withRejected(narrowed string) string {
	listed, err := os.ReadFile(filepath.Join(c.scratch, rejectedFile))
	if err != nil {
		return narrowed
	}
	paths := slices.Compact(slices.Sorted(strings.FieldsSeq(string(listed))))
	return strings.TrimSpace(narrowed + " --skip=" + strings.Join(paths, ","))
}
