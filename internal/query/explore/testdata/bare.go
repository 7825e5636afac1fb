// Bare does nothing.
package main

func main() {}
