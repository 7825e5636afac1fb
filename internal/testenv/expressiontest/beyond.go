package expressiontest

// BeyondGo are true conditions on msg, the [Sample], that use what the language adds to Go.
// Like the [Cases], they must hold both in the tool and in a program.
var BeyondGo = []string{
	`5 not in 1..3 && msg.Int in [6, 7] && msg.Uint8 in 199..201`, `not (msg.Int > 7) and (msg.Int > 7 or true)`, `1 < msg.Int + 1 <= 8`, `2 ** 3 ** 2 == 512`,
	`(msg.Bool ? 1 : 1/msg.Zero) == 1`, `if msg.Int > 7 { false } else if msg.Bool { true } else { false }`, `let n = msg.Int; (let n = n + 1; n) == n + 1`,
	`'ab' == "ab"`, `msg.Ints[-1] == 2`, `msg.Ints[-2:] == [1, 2]`, `msg.Stock.nuts == 11`, `msg.Stock == msg.Stock && msg.Stock != msg.NoStock && msg.Base != *msg.P`,
	`(msg.Stock["bolts"] ?? 5) == 5`, `msg.Stock["nuts"] ?? 5 > 10`, `(msg.NoP.ID ?? -1) == -1`, `msg.NoP?.Tags[0] == nil`, `(msg.Ints[9] ?? 1) == 1`,
	`(msg.Any.(int) ?? 1) == 1 && (msg.Text.ID ?? 1) == 1 && (msg.NoP ?? msg.P).ID == 4`, `msg.Any > 2 && msg.Any + 1 == 4 && msg.Text + "b" == "ab"`,
	`"nuts" in msg.Stock && 200 in msg.Names && 1 not in msg.Names && keys(msg.Names) == [200] && values(msg.Names) == ["high"] && keys(msg.Stock) == ["$", "nuts"]`,
	`all(msg.Ints, # < 4) && any(msg.Ints, { # == 1 }) && none(msg.NoInts, true) && one(msg.Ints, # > 2) && count(msg.Ints, # > 1) == 2`,
	`filter(msg.Ints, # > 1) == [3, 2] && map([msg.P], .ID) == [4] && any([1, 0], 1/# == 1) && any(values(msg.Bases), .ID == 9)`,
	`any([1, 2], msg.Uint8 + 50*# == 44) && map([7], -# / 2) == [-3] && map([7], ^#) == [-8] && map([1], # / 2.0) == [0.5] && map([1], # << 2) == [4]`,
	`sum([msg.Uint8, msg.Uint8]) == 400 && sum([msg.Uint64, -1]) == msg.Uint64 - 1 && sum([1, 0.5]) == 1.5 && sum(msg.Ints) == 6`,
	`sum([math.MaxInt64, 1, -2]) == math.MaxInt64 - 1 && sum([msg.Negative, 1]) == -6`,
	`min(msg.Ints) == 1 && max(msg.NoInts) == nil && mean(msg.Ints) == 2 && median([1, 2, 3, 9]) == 2.5 && abs(msg.Negative) == 7 && floor(msg.Float64) == -3`,
	`sort(msg.Ints) == [1, 2, 3] && sort(msg.Ints, "desc") == reverse(1..3) && first(msg.Ints) == 3 && last(take(msg.Ints, 2)) == 1`,
	`get(msg.Ints, 9) == nil && get(msg.Stock, "nuts") == 11 && get(msg.Names, 1) == nil`,
	`uniq(concat(msg.Ints, [1])) == msg.Ints && flatten([[1], [[2]]]) == [1, 2] && type(msg.Text) == "string" && type(msg.Uint) == "uint"`,
	`upper(trim(" a ")) + repeat("b", 2) == "Abb" && join(split("a,b", ","), "+") == replace("a-b", "-", "+") && indexOf(msg.String, "l") == 3`,
	`msg.String contains "é" && msg.String startsWith "h" && msg.String not endsWith "h" && strings.HasPrefix(msg.String, "hé") && join(msg.Tags) == "a"`,
	`int("12") == 12 && float("0.5") == 0.5 && string(0.5) == "0.5" && strconv.Itoa(msg.Int) == "7" && string(filter(msg.Bytes, # < 128)) == "!"`,
}
