package client

import (
	"errors"
	"slices"

	"errand/agent/plan"
)

// MaxPlan bounds what a client reads as a plan. The server has the limit that counts.
const MaxPlan = 64 << 20

// Locate turns the server's refusal of a plan into plan.Problems, with their lines in its source. Other errors pass.
func Locate(err error, source []byte) error {
	p, refused := errors.AsType[*Problem](err)
	if !refused || !slices.ContainsFunc(p.Faults, func(f plan.Problem) bool { return f.Step != "" || f.Field != "" }) {
		return err
	}
	p.Faults.Locate(source)
	return p.Faults
}
