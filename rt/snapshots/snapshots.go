// Package snapshots makes a program that links it ready for snapshots from its very start.
// Rewritten code imports it where there is a //ddgen:snapshot comment.
//
// It has no initialisation, so importing it does not reorder that of other packages.
package snapshots

import _ "unsafe" // for go:linkname

// The runtime declares the same symbol without a value, and the linker takes this one.
//
//go:linkname wanted ddgen.snapshotsWanted
var wanted = true
