// Package seal tells what this user made on this machine from what came from elsewhere.
//
// A recording seals its header and its program with a key that never leaves the
// machine. The seal survives moving and copying the run, and no change to either.
package seal

import (
	"encoding/binary"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// The last fields of a sealed header.
const (
	keyField     = "key-file="
	programField = "contents="
	sealField    = "seal="
)

// Sum returns the seal of what r holds. A seal for one purpose is none for another.
func (k *Key) Sum(purpose string, r io.Reader) (string, error) {
	hash := newSipHash(k)
	_, err := io.Copy(hash, io.MultiReader(strings.NewReader(purpose+"\x00"), r))
	return strconv.FormatUint(hash.sum(), 16), err
}

func (k *Key) sumFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	return k.SumProgram(file)
}

// SumProgram returns the seal of an executable, or with a nil key "".
func (k *Key) SumProgram(program io.Reader) string {
	if k == nil {
		return ""
	}
	sum, _ := k.Sum(programField, program) // the sum of a part matches no other
	return sum
}

func (k *Key) sumFields(fields []string) string {
	sum, _ := k.Sum(sealField, strings.NewReader(strings.Join(fields, "\x00"))) // a string has no errors
	return sum
}

func (k *Key) hasSealed(fields []string) bool {
	last := len(fields) - 1
	return fields[last] == sealField+k.sumFields(fields[:last])
}

// Header returns a trace's header with its seal. contents is [Key.SumProgram] of the running executable, or "" if the run has no copy.
// With a nil key the fields stay as they are, and a replay will ask for consent.
func Header(fields []string, contents string, key *Key) []string {
	if key == nil {
		return fields
	}
	fields = append(fields, keyField+key.path, programField+contents)
	return append(fields, sealField+key.sumFields(fields))
}

// Check reports whether the trace has the user's seal, and if so whether the program is the one that wrote it.
func (r Keyring) Check(tracePath, programPath string) (header, program bool) {
	fields := readFields(tracePath)
	last := len(fields) - 1
	if last < 1 {
		return false, false
	}
	keys := r.known()
	i := slices.IndexFunc(keys, func(key *Key) bool { return key.hasSealed(fields) })
	if i < 0 {
		return false, false
	}
	sum := keys[i].sumFile(programPath)
	return true, sum != "" && fields[last-1] == programField+sum
}

// readFields returns nil if it cannot read a header.
func readFields(tracePath string) []string {
	file, err := os.Open(tracePath)
	if err != nil {
		return nil
	}
	defer file.Close()
	var size [4]byte
	if _, err := file.ReadAt(size[:], wire.AtHeaderSize); err != nil {
		return nil
	}
	body, err := io.ReadAll(io.NewSectionReader(file, wire.AtHeader, int64(binary.LittleEndian.Uint32(size[:]))))
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimRight(string(body), "\x00"), "\x00")
}
