package build

import (
	"slices"
	"strings"
)

// racePlatforms are those for which Go has a race detector.
var racePlatforms = strings.Fields("linux/amd64 linux/arm64 linux/loong64 linux/ppc64le linux/riscv64 linux/s390x " +
	"darwin/amd64 darwin/arm64 freebsd/amd64 netbsd/amd64 windows/amd64")

// ChoosesDetector reports whether the user has said yes or no to -race, or has asked for a sanitizer that excludes it.
func (p *Plan) ChoosesDetector() bool {
	return p.flag("race") != "" || p.enabled("msan") || p.enabled("asan")
}

// WhyNoRace says why the plan's line cannot be built with -race, or is "".
func (p *Plan) WhyNoRace() string {
	env := p.source.Go.Env
	if platform := env.GOOS + "/" + env.GOARCH; !slices.Contains(racePlatforms, platform) {
		return "Go has none for " + platform
	}
	if env.CGOEnabled != "1" && env.GOOS != "darwin" {
		return "that needs cgo and a C compiler"
	}
	return ""
}
