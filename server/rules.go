package server

import (
	"cmp"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"errand/permissions"
	"errand/store"
)

// NewRule is a rule to add.
type NewRule struct {
	Subject   string `json:"subject" doc:"user:NAME, role:NAME, group:NAME, token:NAME or token:USER/NAME"`
	Workspace string `json:"workspace,omitempty" default:"*" doc:"A name, default for each user's own, or *"`
	Action    string `json:"action" doc:"A tool's name, a glob, or builtin"`
	Resource  string `json:"resource" doc:"A glob of paths, hosts or names"`
	Effect    string `json:"effect" enum:"allow,ask,deny"`
}

// RuleChange holds the fields of a rule to change.
type RuleChange struct {
	Subject   *string `json:"subject,omitempty"`
	Workspace *string `json:"workspace,omitempty"`
	Action    *string `json:"action,omitempty"`
	Resource  *string `json:"resource,omitempty"`
	Effect    *string `json:"effect,omitempty" enum:"allow,ask,deny"`
}

// RuleCheck is a call to judge without running it.
type RuleCheck struct {
	User      string `json:"user,omitempty" doc:"By default the caller, with their token. Only an admin may name another"`
	Token     string `json:"token,omitempty" doc:"The name of one of the user's tokens"`
	Workspace string `json:"workspace,omitempty" default:"default"`
	Action    string `json:"action" minLength:"1" maxLength:"1024"`
	Resource  string `json:"resource,omitempty" default:"." maxLength:"4096"`
}

func ruleRoutes(api huma.API, policy *permissions.Policy) {
	handle(api, "GET /api/rules", "List rules", func(_ context.Context, in *Paging) (*reply[List[store.Rule]], error) {
		return paged(policy.Rules(), *in, func(r store.Rule) string { return r.ID }), nil
	}, adminOnly)

	handle(api, "POST /api/rules", "Add a rule", func(ctx context.Context, in *struct{ Body NewRule }) (*reply[store.Rule], error) {
		r := in.Body
		return respond(policy.SaveRule(ctx, store.Rule{Subject: r.Subject, Workspace: r.Workspace, Action: r.Action, Resource: r.Resource, Effect: r.Effect}))
	}, adminOnly, created)

	handle(api, "GET /api/rules/{id}", "Get a rule", func(_ context.Context, in *ByID) (*reply[store.Rule], error) {
		return respond(policy.Rule(in.ID))
	}, adminOnly)

	handle(api, "PATCH /api/rules/{id}", "Change a rule", func(ctx context.Context, in *struct {
		ByID
		Body RuleChange
	}) (*reply[store.Rule], error) {
		r, err := policy.Rule(in.ID)
		if err != nil {
			return nil, err
		}
		patch(&r.Subject, in.Body.Subject)
		patch(&r.Workspace, in.Body.Workspace)
		patch(&r.Action, in.Body.Action)
		patch(&r.Resource, in.Body.Resource)
		patch(&r.Effect, in.Body.Effect)
		return respond(policy.SaveRule(ctx, r))
	}, adminOnly)

	handle(api, "DELETE /api/rules/{id}", "Delete a rule", func(ctx context.Context, in *ByID) (*none, error) {
		return nil, policy.DeleteRule(ctx, in.ID)
	}, adminOnly)

	handle(api, "POST /api/rules/check", "Explain a verdict", func(ctx context.Context, in *struct{ Body RuleCheck }) (*reply[permissions.Verdict], error) {
		c, check := caller(ctx), in.Body
		who := permissions.Who{User: cmp.Or(check.User, c.Name), Token: check.Token}
		if check.User == "" && check.Token == "" {
			who = c.Who()
		}
		if err := selfOrAdmin(c, who.User); err != nil {
			return nil, err
		}
		return respond(policy.Explain(who, check.Workspace, check.Action, check.Resource))
	})
}
