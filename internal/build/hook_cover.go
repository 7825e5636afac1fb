package build

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ddgen/ddgen/internal/build/cache"
	"github.com/ddgen/ddgen/internal/build/gotool"
	"github.com/ddgen/ddgen/internal/build/instrument"
)

// countersFile is the name under which cover's declarations join the package while it is type-checked.
const countersFile = "zz_ddgen_counters.go"

// cover lets the tool annotate the original files, which makes the profile
// the same as without ddgen, and then rewrites what the tool has written.
// Left alone it would read past the overlay, and the package would run unrecorded.
func (c *toolCall) cover(ctx context.Context) (int, error) {
	var config struct{ PkgPath string }
	list, listErr := os.ReadFile(c.flag("-outfilelist"))
	if err := cmp.Or(readJSON(c.flag("-pkgcfg"), &config), listErr); err != nil {
		return 0, fmt.Errorf("cannot follow this toolchain's cover tool: %w", err)
	}
	job, err := c.job()
	if err != nil {
		return 0, err
	}
	pkg := job.target(config.PkgPath)
	if pkg == nil {
		if job.importedOnlyByDdgen(config.PkgPath) {
			c.args[slices.Index(c.args, "-mode")+1] = "testmain" // has no counters, and no place in the profile
		}
		return c.run(os.Stdout)
	}

	// The first output declares the counters. Each of the others belongs to one of the last arguments.
	outputs := strings.Split(strings.TrimSpace(string(list)), "\n")
	annotated := gotool.Overlay{filepath.Join(pkg.Dir, countersFile): outputs[0]}
	inputs := c.args[len(c.args)-len(outputs[1:]):]
	for i, input := range inputs {
		original := filepath.Join(pkg.Dir, filepath.Base(input))
		if input != original { // a go command that does apply the overlay
			inputs[i] = job.Overlay.Actual(original)
		}
		annotated[original] = outputs[1+i]
	}
	if status, err := c.run(os.Stdout); status != 0 || err != nil {
		return status, err
	}
	return 0, job.rewriteInPlace(ctx, *pkg, annotated)
}

func (c *toolCall) flag(name string) string {
	if i := slices.Index(c.args, name); i >= 0 && i+1 < len(c.args) {
		return c.args[i+1]
	}
	return ""
}

// rewriteInPlace rewrites the annotated files, which stand in for those of pkg.
func (j *toolJob) rewriteInPlace(ctx context.Context, pkg instrument.Target, annotated gotool.Overlay) error {
	counters := filepath.Join(pkg.Dir, countersFile)
	source := instrument.Source{Go: j.Go, Overlay: maps.Clone(j.Overlay)}
	maps.Copy(source.Overlay, annotated)
	overlayFile := annotated[counters] + ".overlay"
	if err := source.Overlay.Write(overlayFile); err != nil {
		return err
	}

	source.Flags = append(j.LoadFlags, "-overlay="+overlayFile)
	flags, patterns := slices.Clip(source.Flags), []string{pkg.Path()}
	if pkg.ForTest == pkg.Path() {
		flags = append(flags, "-test")
	}
	if pkg.Path() == gotool.LooseFiles {
		patterns = append(j.Patterns, filepath.Join(filepath.Dir(j.Patterns[0]), countersFile))
	} else if strings.HasPrefix(pkg.Path(), "_/") { // outside GOPATH, with modules off
		patterns = []string{pkg.Dir}
	}
	var complaints bytes.Buffer
	var err error
	source.Patterns = patterns
	source.Packages, err = j.Go.List(ctx, &complaints, flags, patterns)
	if err != nil {
		return fmt.Errorf("cannot list %s with its coverage counters: %w: %s", pkg.Path(), err, &complaints)
	}
	var chosen *gotool.Package
	for _, listed := range source.Packages {
		if listed.Path() == pkg.Path() && (chosen == nil || len(listed.GoFiles) > len(chosen.GoFiles)) {
			chosen = listed
		}
		if listed.Error != nil {
			complaints.WriteString(listed.Error.Err)
		}
	}
	if chosen == nil || !chosen.Compiles() {
		return fmt.Errorf("%s does not compile with its coverage counters: %s", pkg.Path(), &complaints)
	}

	compiled, err := source.Compile(ctx, slices.DeleteFunc(source.NeedCompiling(), func(pkg *gotool.Package) bool { return len(pkg.CgoFiles) == 0 }))
	if err := cmp.Or(err, source.Adopt(compiled)); err != nil {
		return err
	}
	c, err := cache.Open()
	if err != nil {
		return err
	}
	pkg.Package = chosen
	results, err := source.Rewrite(ctx, c, []instrument.Target{pkg})
	if errors.Is(err, instrument.ErrBroken) {
		return nil // the compiler will say what is wrong
	} else if err != nil {
		return err
	}
	if failure := results[0].Failure; failure != "" {
		return errors.New(notRecorded(pkg.Path(), failure) + "; leave it out with --skip")
	}
	for original, rewritten := range results[0].Files {
		if output, ok := annotated[original]; ok && original != counters {
			text, textErr := os.ReadFile(rewritten)
			plain, plainErr := j.Rewritten.ReadFile(original)
			if err := cmp.Or(textErr, plainErr); err != nil {
				return err
			}
			if err := os.WriteFile(output, instrument.AdoptSites(text, plain), 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}
