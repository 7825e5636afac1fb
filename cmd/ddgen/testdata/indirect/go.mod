module indirect

go 1.26

require example.com/guard v0.0.0

replace example.com/guard => ./guard
