package embedded_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"errand/agent"
	"errand/agent/embedded"
	"errand/agent/gate"
	"errand/agent/journal"
	"errand/agent/machine"
	"errand/agent/model"
	"errand/agent/plan"
	"errand/permissions"
	"errand/permissions/accounts/accountstest"
	"errand/store/storetest"
	"errand/tools"
	"errand/tools/connection"
	"errand/tools/undo"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// start runs the real gate, journal and runner with the test's own tools.
func start(t *testing.T, own ...*tools.Tool) *agent.Agent {
	ctx, db, data := t.Context(), storetest.Open(t), t.TempDir()
	g := &gate.Gate{DB: db, Tools: tools.NewRegistry(db.RecordTool), Policy: must(permissions.New(ctx, db, accountstest.Open(t, db)))}
	must(0, g.Tools.Add(ctx, own...))
	models := must(agent.NewModels(ctx, db, must(connection.LoadKey(data)), agent.ModelSettings{}, model.Config{}))
	a := must(agent.New(ctx, g, models, must(undo.New(db, data)), agent.DefaultLimits()))
	runner := must(embedded.Start(ctx, a))
	t.Cleanup(func() { must(0, runner.Stop(time.Second)) })
	return a
}

// run follows a plan until its task waits or has ended.
func run(t *testing.T, a *agent.Agent, p *plan.Plan) *journal.Task {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	id, err := a.Submit(ctx, agent.Ask{Who: permissions.Who{User: "ann"}, Plan: p, Request: machine.Request{Approve: machine.ApproveAll}})
	if err != nil {
		t.Fatal(err)
	}
	task := must(a.Open(ctx, "ann", id))
	must(0, a.Await(ctx, task, func() bool { return task.Result != nil || task.Status() == machine.Waiting }))
	return task
}

func TestAToolThatPanicsStopsOnlyItsStep(t *testing.T) {
	type in struct {
		Where string `json:"where"`
	}
	a := start(t, tools.Define(tools.Spec[in, in]{
		Info: tools.Info{Name: "fragile", Effect: tools.Once},
		Assess: func(_ context.Context, _ *tools.Env, args in) (tools.Assessment, error) {
			if args.Where == "assess" {
				panic("in Assess")
			}
			return tools.Assessment{}, nil
		},
		Run: func(context.Context, *tools.Call, in) (in, error) { panic("in Run") },
	}))
	for where, kind := range map[string]string{"assess": machine.KindFailure, "run": machine.KindUnknown} {
		task := run(t, a, must(plan.Parse([]byte(`steps: [{id: a, tool: fragile, for_each: [`+where+`], args: {where: "${{ item }}"}}]`), 1<<20)))
		if len(task.Decisions) != 1 || task.Decisions[0].Kind != kind || !strings.Contains(task.Step("a").Calls[0].Error, "crashed") {
			t.Errorf("a panic in %s left the task %s, with %+v", where, task.Status(), task.Step("a").Calls[0])
		}
	}
}
