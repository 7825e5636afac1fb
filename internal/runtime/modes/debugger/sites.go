package debugger

import (
	"bytes"
	"os"
	"path"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/base/site"
	"github.com/ddgen/ddgen/internal/runtime/callers"
)

// listSites finds the program's sites, so that a breakpoint can be checked before its
// code has run. Sites are constants, and no table lists them, so it reads the executable.
func listSites() ([]protocol.Site, error) {
	program, err := os.ReadFile("/proc/self/exe")
	if executable, _ := os.Executable(); err != nil {
		program, err = os.ReadFile(executable)
	}
	return append(findSites(program), findFiles(program)...), err
}

// findFiles looks for the user's files in Go's table, where a zero byte ends each path. One that only calls libraries has no site.
func findFiles(data []byte) (files []protocol.Site) {
	for {
		end := bytes.Index(data, []byte(".go\x00"))
		if end < 0 {
			return files
		}
		end += len(".go")
		if file := string(data[bytes.LastIndexByte(data[:end], 0)+1 : end]); callers.IsOwnFile(file) {
			files = append(files, protocol.Site{File: path.Base(file)})
		}
		data = data[end:]
	}
}

// findSites looks for |ordinal|file|line|column|name|source, as [site.Text] has it.
func findSites(data []byte) (sites []protocol.Site) {
	const maxField = 512
	seen := map[protocol.Site]bool{}
	for {
		function, rest, found := bytes.Cut(data, []byte("|"))
		library := bytes.HasPrefix(rest, []byte("L"))
		data = bytes.TrimPrefix(rest, []byte("L"))
		if !found {
			return sites
		} else if len(data) == 0 || data[0] < '0' || data[0] > '9' {
			continue
		}
		fields := bytes.SplitN(data[:min(len(data), 3*maxField)], []byte("|"), 7)
		if len(fields) < 6 {
			continue
		} else if _, err := strconv.Atoi(string(fields[0])); err != nil {
			continue
		}
		decoded, ok := site.Text("||" + string(bytes.Join(fields[:6], []byte("|")))).Decode()
		source := fields[5][:min(len(fields[5]), maxField)] // it runs into the next constant
		s := protocol.Site{File: decoded.File, Line: decoded.Line, Name: decoded.Name, Makes: bytes.Contains(source, []byte("make(")), Library: library}
		s.Function, s.Mark = string(function) == s.Name && bytes.HasPrefix(source, []byte("func ")), bytes.Contains(source, []byte("//ddgen:mark"))
		s.Select = bytes.Contains(source, []byte("select {"))
		if ok && !seen[s] {
			seen[s], sites = true, append(sites, s)
		}
	}
}
