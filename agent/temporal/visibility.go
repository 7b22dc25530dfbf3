package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
)

// spreadLimit is how long Temporal's servers may take to learn of a new search attribute.
const spreadLimit = time.Minute

// ensureAttributes returns once the namespace knows the search attributes, without which no workflow could move.
func (r *Runner) ensureAttributes(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, spreadLimit)
	defer cancel()
	// A query needs no operator's rights, unlike a list of the attributes.
	query := &workflowservice.CountWorkflowExecutionsRequest{Query: statusKey.GetName() + " = '' AND " + stepsKey.GetName() + " < 0"}
	for {
		_, err := r.client.CountWorkflow(ctx, query)
		if _, unknown := errors.AsType[*serviceerror.InvalidArgument](err); unknown {
			_, err = r.client.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{
				Namespace:        namespace,
				SearchAttributes: map[string]enums.IndexedValueType{statusKey.GetName(): statusKey.GetValueType(), stepsKey.GetName(): stepsKey.GetValueType()},
			})
			if _, raced := errors.AsType[*serviceerror.AlreadyExists](err); err == nil || raced {
				time.Sleep(100 * time.Millisecond)
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("the Temporal namespace %q needs the search attributes %s (Keyword) and %s (Int); have its operator add them: %w",
				namespace, statusKey.GetName(), stepsKey.GetName(), err)
		}
		return nil
	}
}
