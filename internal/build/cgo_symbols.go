package build

import (
	"regexp"
	"strings"
	"sync"
)

// computingFunctions depend on nothing but their arguments, and change nothing outside the process's memory.
// Those that end the process over a bug count too. So does the snprintf family, although it heeds the locale:
// only a call of setlocale, which is not listed, could change that.
const computingFunctions = `
	malloc calloc realloc reallocarray free aligned_alloc memalign posix_memalign

	memchr memrchr rawmemchr memcmp memcpy memccpy mempcpy memmem memmove memset bcmp bcopy bzero explicit_bzero
	strlen strnlen strcmp strncmp strcpy strncpy stpcpy stpncpy strlcpy strcat strncat strlcat strdup strndup
	strchr strchrnul strrchr strstr strspn strcspn strpbrk strsep strtok_r
	wcslen wcsnlen wcscmp wcsncmp wcscpy wcsncpy wcschr wmemchr wmemcmp wmemcpy wmemmove wmemset
	snprintf vsnprintf sprintf vsprintf asprintf vasprintf

	qsort qsort_r bsearch abs labs llabs div ldiv lldiv ffs ffsl ffsll rand_r htonl htons ntohl ntohs
	setjmp _setjmp longjmp _longjmp

	pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_unlock
	pthread_mutexattr_init pthread_mutexattr_destroy pthread_mutexattr_settype
	pthread_rwlock_init pthread_rwlock_destroy pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock
	pthread_once __libc_single_threaded

	abort __assert_fail __stack_chk_fail __errno_location

	__cxa_allocate_exception __cxa_free_exception __cxa_throw __cxa_rethrow __cxa_begin_catch __cxa_end_catch
	__cxa_get_exception_ptr __cxa_call_unexpected __cxa_call_terminate __cxa_throw_bad_array_new_length
	__cxa_bad_cast __cxa_bad_typeid __cxa_pure_virtual __cxa_deleted_virtual __dynamic_cast
	__cxa_guard_acquire __cxa_guard_release __cxa_guard_abort __cxa_atexit
	__gxx_personality_v0 __gcc_personality_v0 _Unwind_Resume
`

// mathFunctions are computing functions, each also with the suffixes f and l.
const mathFunctions = `
	sin cos tan sincos asin acos atan atan2 sinh cosh tanh asinh acosh atanh
	exp exp2 exp10 expm1 log log2 log10 log1p logb ilogb pow sqrt cbrt hypot erf erfc tgamma lgamma
	ceil floor trunc round roundeven lround llround rint lrint llrint nearbyint fmod remainder remquo
	fabs fdim fmax fmin fma frexp ldexp modf scalbn scalbln copysign nextafter nexttoward nan
	isnan isinf finite __isnan __isinf __finite __fpclassify __signbit
	cabs carg cexp clog cpow csqrt csin ccos ctan
`

// computingPatterns match the mangled names of what only computes in the library of C++. They are, by line:
// new and delete; the throwing of standard exceptions; the exceptions themselves; type information; strings and their allocator;
// and the parts of maps, lists and hash tables that are no templates. Streams and locales are not among them.
//
// Every program that includes <iostream> needs the last line, which sets the standard streams up. To use one takes other symbols.
const computingPatterns = `
	_Z(nw|na|dl|da).* _ZSt7nothrow
	_ZSt\d+__throw_\w+ _ZSt9terminatev _ZSt21__glibcxx_assert_fail.*
	_Z(NK?|T[VIS])St\d+(exception|bad_(alloc|cast|typeid|array_new_length|function_call)|(logic|runtime|length|domain|range|overflow|underflow)_error|invalid_argument|out_of_range)([CD][012]E.*|4whatEv)?
	_ZTVN10__cxxabiv1\d+__\w+_type_infoE _ZTIP?K?[a-z]
	_ZNK?St7__cxx1112basic_stringI.* _ZNSaI[cw]E.*
	_ZSt\d+_Rb_tree_.* _ZNSt8__detail15_List_node_base.* _ZNKSt8__detail20_Prime_rehash_policy.* _ZSt11_Hash_bytes.*
	_ZNSt8ios_base4Init[CD]1Ev _ZSt21ios_base_library_initv
`

// toolchainPatterns match what compiled code needs without its author's asking, and no library supplies. They are, by line:
// cgo's glue for calls into Go; what the linker and the loader define; the compiler's arithmetic; and its choice of code by processor.
const toolchainPatterns = `
	crosscall2 _cgo_(topofstack|wait_runtime_init_done|release_context|panic) _cgoexp_\w+
	_GLOBAL_OFFSET_TABLE_ __dso_handle __tls_get_addr __stack_chk_(guard|fail_local)
	__(u?(div|mod|divmod|cmp)|mul|add|sub|neg|ashl|ashr|lshr|clz|ctz|ffs|popcount|parity|bswap|powi|eq|ne|lt|le|gt|ge|unord)[sdtx][ifc][234]
	__(fix|fixuns|float|floatun|extend|trunc)[hsdtx][if][hsdtx][if]2? __aarch64_(cas|swp|ldadd|ldclr|ldeor|ldset)\d+_\w+
	__cpu_(model|features2|indicator_init)
`

// plainLinkFlags match the linker's flags that name no library, or a standard one.
const plainLinkFlags = `-[OgLfm].* -std=.* -pthread -static(-libgcc|-libstdc\+\+)? -l(c|m|pthread|dl|stdc\+\+|gcc|gcc_s)`

var (
	isToolchainSymbol = matchesAny(toolchainPatterns)
	isPlainLinkFlag   = matchesAny(plainLinkFlags)
	isStandardLibrary = matchesAny(`lib(c|m|pthread|dl|stdc\+\+|gcc_s)\.so[.\d]*`)

	isComputingFunction = matchesAny(computingFunctions + computingPatterns)
	isMathFunction      = matchesAny(mathFunctions)
)

// isComputingSymbol reports whether the standard libraries of C and C++ have a symbol, and it only computes.
func isComputingSymbol(symbol string) bool {
	if checked, found := strings.CutSuffix(symbol, "_chk"); found { // _FORTIFY_SOURCE turns memcpy into __memcpy_chk
		symbol = strings.TrimPrefix(checked, "__")
	}
	return isComputingFunction(symbol) || isMathFunction(symbol) ||
		isMathFunction(strings.TrimSuffix(symbol, "f")) || isMathFunction(strings.TrimSuffix(symbol, "l"))
}

// matchesAny returns a test of whole names against regular expressions that spaces divide.
// It compiles them at its first use, which a program without cgo never comes to.
func matchesAny(patterns string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(" + strings.Join(strings.Fields(patterns), "|") + ")$")
	})
	return func(name string) bool { return compiled().MatchString(name) }
}
