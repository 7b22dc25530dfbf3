package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"errand/agent/plan"
	"errand/cli/client"
	"errand/server"
)

// planFile is a plan with its source, in which faults are placed.
type planFile struct {
	name   string
	source []byte
	plan.File
}

// isPlanFile tells a file's name from a request. A mistyped name must not reach the model, and "summarise a.json" must.
func isPlanFile(arg string) bool {
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(arg))) {
		return arg == "-" || strings.HasPrefix(arg, "/dev/")
	}
	_, err := os.Stat(arg)
	return err == nil || !strings.Contains(arg, " ")
}

func readPlan(name string) (f planFile, err error) {
	f.name = name
	in, err := openInput(name)
	if err != nil {
		return f, err
	}
	defer in.Close()
	if f.source, err = io.ReadAll(io.LimitReader(in, client.MaxPlan+1)); err != nil {
		return f, misuse(err)
	}
	f.File, err = plan.Transcribe(f.source, client.MaxPlan)
	return f, f.explain(err)
}

// faultsIn prints as a compiler's errors do, so that editors can jump to them.
type faultsIn struct {
	file string
	plan.Problems
}

func (e faultsIn) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		place := fmt.Sprintf("%s:%d", e.file, max(p.Line, 1))
		p.Line = 0
		lines[i] = place + ": " + p.String()
	}
	return strings.Join(lines, "\n")
}

func (f planFile) explain(err error) error {
	if faults, ok := errors.AsType[plan.Problems](client.Locate(err, f.source)); ok && f.name != "" {
		slices.SortStableFunc(faults, func(a, b plan.Problem) int { return a.Line - b.Line })
		return misuse(faultsIn{f.name, faults})
	}
	return err
}

// inputs reads NAME=VALUE pairs. A value is text, unless the plan declares another type.
func (f planFile) inputs(pairs []string) (client.Object, error) {
	declared, values := f.Inputs, client.Object{}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		input, known := declared[name]
		_, textual := input.Default.(string)
		switch {
		case !ok:
			return nil, misuse(fmt.Errorf("--input is %q: write NAME=VALUE", pair))
		case !known && len(declared) > 0:
			return nil, misuse(fmt.Errorf("the plan has no input %q%s", name, suggest(name, "", slices.Sorted(maps.Keys(declared)))))
		case input.Type == "string", input.Type == "" && (textual || input.Default == nil), !json.Valid([]byte(text)):
			values[name] = text // and the server says so if that is the wrong type
		default:
			values[name] = json.RawMessage(text)
		}
	}
	return values, nil
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "check FILE...", Short: "Find the faults in plan files, and run nothing", Args: arguments(1, -1)}
	pairs, workspace := inputFlag(cmd), workspaceFlag(cmd)
	return reading(cmd, func(ctx context.Context, c *session, names []string) (all error) {
		for _, name := range names {
			checked, err := c.check(ctx, name, *pairs, *workspace)
			faults, invalid := errors.AsType[faultsIn](err)
			switch result := (client.Object{"file": name, "valid": err == nil}); {
			case err == nil:
				result["plan_hash"], result["terms"] = checked.PlanHash, checked.Terms
				rows := [][]string{{name + ": valid"}}
				for i, terms := range checked.Terms {
					if terms.Denied != "" {
						rows = append(rows, []string{fmt.Sprintf("  but step %d will be denied: %s", i+1, terms.Denied)})
					}
				}
				err = c.print(result, rows...)
			case invalid && c.json:
				result["errors"] = faults.Problems
				err = errors.Join(err, c.print(result))
			}
			all = errors.Join(all, err)
		}
		return all
	})
}

func (c *session) check(ctx context.Context, name string, pairs []string, workspace string) (checked server.CheckedPlan, err error) {
	f, err := readPlan(name)
	if err != nil {
		return checked, err
	}
	inputs, err := f.inputs(pairs)
	if err == nil {
		err = c.api.Call(ctx, "POST /api/plans/check", client.Object{"plan": f.JSON, "inputs": inputs, "workspace": workspace}, &checked)
	}
	return checked, f.explain(err)
}

func inputFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArrayP("input", "i", nil, "a value for one of the plan's inputs, as `NAME=VALUE`")
}

func workspaceFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("in", "default", "the `name` of the workspace")
}
