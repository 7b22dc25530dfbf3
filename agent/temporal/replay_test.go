package temporal

import (
	"log/slog"
	"path/filepath"
	"testing"

	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

func replay(history string, run any) error {
	replayer := sdk.NewWorkflowReplayer()
	replayer.RegisterWorkflowWithOptions(run, workflow.RegisterOptions{Name: workflowName})
	return replayer.ReplayWorkflowHistoryFromJSONFile(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history)
}

// A task may wait for days, across an upgrade. So keep the histories, and add one for each release that changes the workflow:
//
//	go test ./e2e/cluster -run TemporalShows -record NAME
func TestRecordedHistoriesReplay(t *testing.T) {
	histories, _ := filepath.Glob("testdata/*.json")
	if len(histories) == 0 {
		t.Fatal("there is no history")
	}
	changed := func(ctx workflow.Context, start progress) (string, error) {
		start.Due = true
		return runTask(ctx, start)
	}
	for _, history := range histories {
		if err := replay(history, runTask); err != nil {
			t.Errorf("%s: %v", history, err)
		}
		if replay(history, changed) == nil {
			t.Errorf("%s also replays on a workflow that schedules something else", history)
		}
	}
}
