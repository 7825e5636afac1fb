// Package native works out what the linker would have given a program without ddgen, where importing
// the runtime and replacing modules would change it: the order in which packages are initialised, and the build information.
package native
