package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/parser"
	lru "github.com/hashicorp/golang-lru/v2"

	"errand/tools/number"
)

const (
	maxExpression = 10_000 // bytes
	maxNesting    = 100
	// The cache holds this many expressions, each up to this long.
	cacheEntries, cacheLongest = 4096, 256
)

// expression is what stands between ${{ and }}. It is immutable, and shared through the cache.
//
// cel-go parses it, and this package evaluates the tree. CEL's own evaluator keeps int and double
// apart and cannot list the fields of a value, so every operator would have to be replaced anyway.
type expression struct {
	source string
	root   *node
	refs   Refs
}

func (e *expression) String() string { return "${{ " + clip(e.source, 120) + " }}" }

type kind int

const (
	literalNode  kind = iota // value
	globalNode               // name is a step, item, inputs, previous, now or today
	variableNode             // name is bound by a loop
	indexNode                // args[0][args[1]], which args[0].field means too
	listNode                 // args
	objectNode               // args are keys and values in turn
	callNode                 // name is a function or an operator
	loopNode                 // name is one of loops; args[0] is the list, and args[1] sees the variable
)

type node struct {
	kind     kind
	name     string
	variable string
	value    any
	args     []*node
}

// key returns the field that an index node names, if it is written out.
func (n *node) key() (string, bool) {
	key, ok := n.args[1].value.(string)
	return key, ok
}

func (n *node) is(global string) bool { return n.kind == globalNode && n.name == global }

var celParser = sync.OnceValue(func() *parser.Parser {
	p, _ := parser.NewParser(parser.EnablePrattParser(true), parser.MaxRecursionDepth(maxNesting)) // the options are valid
	return p
})

var cache = sync.OnceValue(func() *lru.Cache[string, *expression] {
	c, _ := lru.New[string, *expression](cacheEntries) // the size is valid
	return c
})

func compile(source string) (*expression, error) {
	if e, ok := cache().Get(source); ok {
		return e, nil
	}
	e := &expression{source: strings.Clone(source)} // or the cache would hold the whole text around it
	if source == "" || len(source) > maxExpression {
		return nil, fmt.Errorf("%s: an expression must have from 1 to %d characters", e, maxExpression)
	}
	tree, faults := celParser().Parse(common.NewTextSource(e.source))
	if all := faults.GetErrors(); len(all) > 0 {
		return nil, fmt.Errorf("%s: %s%s", e, clip(all[0].Message, 200), syntaxHint(source))
	}
	c := compiler{source: []rune(source), positions: tree.SourceInfo()}
	if e.root = c.node(tree.Expr()); c.err != nil {
		return nil, fmt.Errorf("%s: %w", e, c.err)
	}
	e.refs.gather(e.root, false)
	if len(source) <= cacheLongest {
		cache().Add(e.source, e)
	}
	return e, nil
}

// syntaxHint recognises the habits of other languages.
func syntaxHint(source string) string {
	for _, h := range [][2]string{
		{"=>", "write a loop as list.map(x, x.name)"}, {" for ", "write a loop as list.map(x, x.name)"},
		{"[*]", "write a loop as list.map(x, x.name)"}, {" if ", "write condition ? a : b"},
		{"===", "compare with =="}, {" = ", "compare with =="}, {" and ", "write &&"}, {" or ", "write ||"}, {"not ", "write !"},
		{"??", "write default(x, fallback)"}, {"?.", "write default(x, fallback)"}, {" | ", "call a function, as in list.join(', ')"},
		{"**", "write pow(a, b)"}, {"^", "write pow(a, b)"}, {"[:", "write list.slice(from, to)"}, {"[0:", "write list.slice(from, to)"},
		{opening, "do not put one ${{ }} inside another"},
	} {
		if strings.Contains(source, h[0]) {
			return "; " + h[1]
		}
	}
	return "; an expression looks like id.field, id.list[0] or id['odd name'], with text in 'quotes'"
}

// compiler turns CEL's tree into nodes, and keeps the first fault.
type compiler struct {
	source    []rune
	positions *ast.SourceInfo
	variables []string
	err       error
}

func (c *compiler) fail(err error) *node {
	if c.err == nil {
		c.err = err
	}
	return &node{}
}

func (c *compiler) nodes(es ...ast.Expr) []*node {
	nodes := make([]*node, len(es))
	for i, e := range es {
		nodes[i] = c.node(e)
	}
	return nodes
}

func (c *compiler) node(e ast.Expr) *node {
	switch e.Kind() {
	case ast.LiteralKind:
		return c.literal(e)
	case ast.IdentKind:
		if slices.Contains(c.variables, e.AsIdent()) {
			return &node{kind: variableNode, name: e.AsIdent()}
		}
		return &node{kind: globalNode, name: e.AsIdent()}
	case ast.SelectKind:
		return &node{kind: indexNode, args: []*node{c.node(e.AsSelect().Operand()), {value: e.AsSelect().FieldName()}}}
	case ast.ListKind:
		return &node{kind: listNode, args: c.nodes(e.AsList().Elements()...)}
	case ast.MapKind:
		n := &node{kind: objectNode}
		for _, entry := range e.AsMap().Entries() {
			n.args = append(n.args, c.nodes(entry.AsMapEntry().Key(), entry.AsMapEntry().Value())...)
		}
		return n
	case ast.CallKind:
		return c.call(e.AsCall())
	}
	return c.fail(errors.New("write an object as {'name': value}"))
}

var decimal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\d.]*\d([eE][-+]?\d+)?`) })

func (c *compiler) literal(e ast.Expr) *node {
	var text string
	switch v := e.AsLiteral().Value().(type) {
	case string, bool:
		return &node{value: v}
	case []byte:
		return c.fail(errors.New("there are no bytes; write text in 'quotes'"))
	case int64, uint64:
		text = fmt.Sprint(v)
	case float64:
		// CEL has rounded it to binary, so read the digits that were written.
		at, _ := c.positions.GetOffsetRange(e.ID())
		text = decimal().FindString(string(c.source[min(int(at.Start), len(c.source)):]))
		if v < 0 {
			text = "-" + text
		}
		if again, _ := strconv.ParseFloat(text, 64); again != v {
			text = fmt.Sprint(v)
		}
	default:
		return &node{} // null
	}
	n, err := number.Parse(text)
	if err != nil {
		return c.fail(err)
	}
	return &node{value: n}
}

// call treats x.f(y) as f(x, y), so that nobody need remember which form a function has.
func (c *compiler) call(call ast.CallExpr) *node {
	name, args := call.FunctionName(), call.Args()
	if call.IsMemberFunction() {
		args = append([]ast.Expr{call.Target()}, args...)
	}
	if name == operators.Index {
		return &node{kind: indexNode, args: c.nodes(args...)}
	}
	if slices.Contains(loops, name) {
		if len(args) != 3 || args[1].Kind() != ast.IdentKind {
			return c.fail(fmt.Errorf("write list.%s(x, …), where x names each item in turn", name))
		}
		n := &node{kind: loopNode, name: name, variable: args[1].AsIdent(), args: c.nodes(args[0])}
		c.variables = append(c.variables, n.variable)
		n.args = append(n.args, c.node(args[2]))
		c.variables = c.variables[:len(c.variables)-1]
		return n
	}
	f, ok := functions()[name]
	if !ok {
		return c.fail(fmt.Errorf("there is no function %s; %s", clip(name, maxID), chooseFunction(name)))
	}
	n := &node{kind: callNode, name: name, args: c.nodes(args...)}
	if len(args) < f.min || len(args) > f.max || name == "has" && n.args[0].kind != indexNode {
		return c.fail(fmt.Errorf("write %s(%s)", name, f.usage))
	}
	return n
}
