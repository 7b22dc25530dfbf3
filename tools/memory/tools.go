package memory

import (
	"cmp"
	"context"
	_ "embed"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/store"
	"errand/tools"
	"errand/tools/undo"
)

var (
	//go:embed store.md
	storeDoc string
	//go:embed get.md
	getDoc string
	//go:embed query.md
	queryDoc string
	//go:embed delete.md
	deleteDoc string
)

type keeper struct {
	db  *store.DB
	log *undo.Log
}

// Tools returns the memory tools, and teaches the log to undo their writes.
func Tools(db *store.DB, log *undo.Log) []*tools.Tool {
	k := keeper{db, log}
	log.Register(kind, k)
	return []*tools.Tool{
		define("memory_store", storeDoc, tools.Idempotent, k.store),
		define("memory_get", getDoc, tools.Read, k.get),
		define("memory_query", queryDoc, tools.Read, k.query),
		define("memory_delete", deleteDoc, tools.Idempotent, k.delete),
	}
}

// address is what all calls' arguments have in common. A query has no key.
type address interface{ address() (scope, key string) }

func define[In address, Out any](name, doc string, effect tools.Effect, run func(context.Context, *tools.Call, In) (Out, error)) *tools.Tool {
	return tools.Define(tools.Spec[In, Out]{
		Info: tools.Info{Name: name, Version: 1, Description: doc, Effect: effect, Look: !effect.Writes()},
		Refine: func(input *jsonschema.Schema) {
			input.Properties["scope"].Enum = []any{User, Workspace, Agent}
			if input.Properties["value"] != nil {
				input.Properties["value"] = &jsonschema.Schema{Description: "text, or any JSON"}
			}
		},
		Assess: func(_ context.Context, env *tools.Env, in In) (a tools.Assessment, err error) {
			scope, key := in.address()
			if scope = cmp.Or(scope, User); !tools.IsUnknown(scope) {
				_, err = Space(env, scope)
			}
			a = tools.Assessment{Needs: []tools.Need{{Action: name, Resource: scope}}, Targets: []string{scope}}
			if effect.Writes() {
				a.Targets[0] += "/" + key
			} else {
				// A task may have stored a stranger's text.
				a.Private, a.Outside = tools.Memory, true
			}
			return a, err
		},
		Run: run,
	})
}
