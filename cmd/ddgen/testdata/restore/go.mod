module example.com/restore

go 1.25

require example.com/memo v0.0.0

replace example.com/memo => ./memo
