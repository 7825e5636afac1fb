// Package valuejson writes the program's values as JSON, which package captured reads in the tool.
//
// Booleans, numbers and strings are themselves, a struct is an object, and an
// array or slice is an array. What JSON lacks is an object with one key that begins with $:
//
//	{"$chan": 4}             a channel, by its object's number, or 0 if it has none
//	{"$text": "NaN"}         a value that is only described: NaN, a complex number, a function, a time
//	{"$deep": "map[int]int"} a value of that type that lies behind a reference, and was not read
//
// There is one walk over a value, [Writer.Value]. By itself it reads nothing behind a reference,
// and so is safe while the program runs. Under a [Deep] it follows references too.
package valuejson
