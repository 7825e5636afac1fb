// Package valuejson writes the program's values as JSON.
//
// Booleans, numbers and strings are themselves, a struct is an object, and an
// array or slice is an array. What JSON lacks is an object with one key that begins with $:
//
//	{"$chan": 4}             a channel, by its object's number, or 0 if it has none
//	{"$text": "NaN"}         a value that is only described: NaN, a complex number, a function, a time
//	{"$deep": "map[int]int"} a value of that type that lies behind a reference, and was not read
//
// A [Writer] reads nothing behind a reference. [Deep] does, and adds the keys $map, $ref and $cut that docs/snapshots.md describes.
package valuejson
