package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/agent/schedule"
	"errand/tools"
)

// Scope is what a plan may use.
type Scope struct {
	// Tool returns the named tool, or nil.
	Tool      func(name string) *tools.Tool
	ToolNames func() []string
	// Finished are steps that have run. A revision may refer to them, but not reuse their ids.
	Finished []Step
	// Previous are the steps that previous.ID may name.
	Previous []Step
	// Inputs are the values supplied with the task.
	Inputs map[string]any
	// InputsLater says that they come with each run, so that a plan which declares none may use any.
	InputsLater bool
	// MaxSteps and MaxItems are limits, or zero for none.
	MaxSteps, MaxItems int
}

// MaxRetries is the most retries that a step may ask for.
const MaxRetries = 20

var onErrors = []string{Replan, Ask, Skip, Fail}

type checker struct {
	report
	scope    Scope
	plan     *Plan
	position map[string]int   // of the first step with each id; -1 for a finished step
	outputs  map[string]shape // of the steps before the one being checked
	inputs   shape
	previous shape
	item     shape
	hasItem  bool
}

// Check returns all that is wrong with a plan, or nil.
func Check(p *Plan, scope Scope) Problems {
	c := &checker{scope: scope, plan: p, position: make(map[string]int, len(p.Steps)), outputs: make(map[string]shape, len(p.Steps))}
	if scope.MaxSteps > 0 && len(p.Steps) > scope.MaxSteps {
		c.add("steps", "the plan has %d steps and the limit is %d; use for_each for steps that repeat", len(p.Steps), scope.MaxSteps)
		return c.problems
	}
	if len(p.Steps) == 0 && len(scope.Finished) == 0 {
		c.add("steps", "a plan needs at least one step, each with an id and a tool")
	}
	c.checkInputs()
	c.checkSchedule()
	for i, s := range slices.Backward(p.Steps) {
		c.position[s.ID] = i
	}
	for _, s := range scope.Finished {
		c.position[s.ID], c.outputs[s.ID] = -1, outputOf(&s, scope.Tool(s.Tool), nil)
	}
	for i := 0; i < len(p.Steps) && !c.full(); i++ {
		c.checkStep(&p.Steps[i], i)
	}
	c.step, c.hasItem = "", false
	c.value("result", p.Result, nil)
	return c.problems
}

func (c *checker) checkStep(s *Step, i int) {
	c.checkID(s, i)
	tool := c.scope.Tool(s.Tool)
	if tool == nil {
		var names []string
		if c.scope.ToolNames != nil {
			names = c.scope.ToolNames()
		}
		c.add("tool", "there is no tool %q; %s", clip(s.Tool, 80), choose(s.Tool, names))
	}
	c.hasItem = false
	c.item = c.checkForEach(s)
	c.hasItem = s.ForEach != nil
	if s.If != nil {
		c.control("if", s.If, typeBool, "id.count > 0")
	}
	c.checkArgs(s, tool)
	c.checkOptions(s)
	if c.position[s.ID] == i {
		c.outputs[s.ID] = outputOf(s, tool, c.item)
	}
}

func (c *checker) checkID(s *Step, i int) {
	suggest := func() string {
		return suggestID(cmp.Or(s.ID, s.Tool), func(id string) bool { _, taken := c.position[id]; return taken })
	}
	c.step = label(s.ID, i)
	switch first := c.position[s.ID]; {
	case s.ID == "":
		c.add("id", "the step needs an id, such as %s", suggest())
	case !isName(s.ID):
		c.add("id", "%q cannot be used in ${{ }}: an id has up to %d letters, digits and _, and starts with no digit; use %s", clip(s.ID, maxID), maxID, suggest())
	case !isID(s.ID):
		c.add("id", "%s is a reserved word; use %s", s.ID, suggest())
	case first < 0:
		c.add("id", "step %s has already run, and its output can still be used; leave it out, or give a new step a new id such as %s", s.ID, suggest())
	case first != i:
		c.step = label("", i)
		c.add("id", "step #%d already has the id %s; use %s", first+1, s.ID, suggest())
	}
}

// outputOf is the shape of a step's output. With for_each that is a list of the tool's outputs, each with its item.
func outputOf(s *Step, tool *tools.Tool, item shape) (output shape) {
	if tool != nil {
		output = tool.Output
		if tool.External() && len(output.Properties) > 0 { // only text and value; what the server sends is inside value
			output = objectOf(output.Properties)
		}
	}
	// What think gives as its value has the fields that the step's schema names.
	if schema, _ := s.Args["schema"].(map[string]any); s.Tool == "think" && output != nil && schema != nil {
		value := &jsonschema.Schema{Properties: map[string]shape{}}
		fields, _ := schema["properties"].(map[string]any)
		for name := range fields {
			value.Properties[name] = nil
		}
		output = withField(output, "value", value)
	}
	if s.ForEach == nil {
		return output
	}
	if onlyType(output) != typeObject {
		return listOf(nil)
	}
	return listOf(withField(output, nameItem, item))
}

// checkForEach returns the shape of an item.
func (c *checker) checkForEach(s *Step) shape {
	limit := c.scope.MaxItems
	switch list, _ := s.ForEach.([]any); {
	case s.MaxItems != 0 && s.ForEach == nil:
		c.add("max_items", "it has no effect without for_each; remove it")
	case s.MaxItems < 0:
		c.add("max_items", "must be at least 1, not %d", s.MaxItems)
	case limit > 0 && s.MaxItems > limit:
		c.add("max_items", "%d is over the limit of %d items", s.MaxItems, limit)
	case limit > 0 && s.MaxItems == 0 && len(list) > limit:
		c.add("for_each", "the list has %d items and the limit is %d", len(list), limit)
	}
	if s.ForEach == nil {
		return nil
	}
	return itemsOf(c.control("for_each", s.ForEach, typeList, "id.list"))
}

// control checks an if or a for_each: a value of the wanted type, or one reference that gives it.
func (c *checker) control(field string, v any, want, example string) shape {
	if text, ok := v.(string); ok {
		if t, err := parseTemplate(text); err == nil && t.lone() == nil {
			// Offer the same expression, with one ${{ }} around all of it.
			if bare := strings.Fields(strings.NewReplacer(opening, "", "}}", "").Replace(text)); len(bare) > 0 {
				example = clip(strings.Join(bare, " "), 200)
			}
			c.add(field, "this is text, but must be %s; put the whole expression, and nothing else, in one ${{ }}: \"${{ %s }}\"", typeWords[want], example)
			return nil
		}
	}
	return c.value(field, v, shapeOfType(want))
}

func (c *checker) checkOptions(s *Step) {
	if s.Timeout != "" {
		if d, err := time.ParseDuration(s.Timeout); err != nil || d <= 0 {
			c.add("timeout", "%q is not a duration above zero; write it with a unit, as in 30s, 5m or 1h30m", clip(s.Timeout, 40))
		}
	}
	if s.Retries != nil && (*s.Retries < 0 || *s.Retries > MaxRetries) {
		c.add("retries", "must be from 0 to %d, not %d", MaxRetries, *s.Retries)
	}
	if s.OnError != "" && !slices.Contains(onErrors, s.OnError) {
		c.add("on_error", "%q is not a choice; %s", clip(s.OnError, 40), choose(s.OnError, onErrors))
	}
	for i, glob := range s.Within {
		field := itemOf("within", i)
		if strings.Contains(glob, opening) {
			c.add(field, "a glob is approved as written, so it cannot hold a reference; use * for the part that varies")
			continue
		}
		if s.Tool == "agent" {
			tool, rest, ok := strings.Cut(glob, ":")
			if !ok || c.scope.Tool(tool) == nil {
				c.add(field, "on an agent step write the name of a tool, a colon and a glob, as in file_write:notes/**")
				continue
			}
			glob = rest
		}
		if glob == "" {
			c.add(field, "%q is not a glob such as notes/** or *.example.org", clip(glob, 80))
		}
	}
}

func (c *checker) checkSchedule() {
	if c.plan.Schedule == "" {
		return
	}
	if err := schedule.Check(c.plan.Schedule); err != nil {
		c.add("schedule", "%v", err)
	}
}
