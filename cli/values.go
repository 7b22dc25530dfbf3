package cli

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

// positive is a flag that must be above zero, if it is set at all.
type positive[T ~int | ~int64] struct {
	value       *T
	kind, wants string
	parse       func(string) (T, error)
	format      func(T) string
}

func (p positive[T]) Type() string { return p.kind }

func (p positive[T]) String() string {
	if *p.value == 0 {
		return ""
	}
	return p.format(*p.value)
}

func (p positive[T]) Set(text string) error {
	v, err := p.parse(text)
	if err != nil || v <= 0 {
		return errors.New("write " + p.wants)
	}
	*p.value = v
	return nil
}

func counted(value *int, initial int) pflag.Value {
	*value = initial
	return positive[int]{value, "number", "a whole number above zero", strconv.Atoi, strconv.Itoa}
}

func timed(value *time.Duration, initial time.Duration) pflag.Value {
	*value = initial
	return positive[time.Duration]{value, "duration", "a length of time such as 30s, 10m or 2h", time.ParseDuration, time.Duration.String}
}

func sized[T int | int64](value *T, initial T) pflag.Value {
	*value = initial
	parse := func(text string) (T, error) {
		n, err := humanize.ParseBytes(text)
		return T(min(n, math.MaxInt64)), err
	}
	return positive[T]{value, "size", "a size such as 500KB or 32MB", parse, func(n T) string { return humanize.IBytes(uint64(n)) }}
}
