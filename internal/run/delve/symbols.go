package delve

import (
	"debug/elf"
	"debug/macho"
	"slices"
	"strings"
)

// Stripped reports whether an executable is known to lack the DWARF that Delve needs.
func Stripped(path string) bool {
	var sections []string
	if file, err := elf.Open(path); err == nil {
		defer file.Close()
		for _, section := range file.Sections {
			sections = append(sections, section.Name)
		}
	} else if file, err := macho.Open(path); err == nil {
		defer file.Close()
		for _, section := range file.Sections {
			sections = append(sections, section.Name)
		}
	}
	return sections != nil && !slices.ContainsFunc(sections, func(name string) bool { return strings.HasSuffix(name, "debug_info") })
}
