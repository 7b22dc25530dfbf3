package alfworld

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"errand/agent/machine"
	"errand/agent/model"
	"errand/agent/model/modeltest"
)

// player is a scripted model. It knows only what a model is told: it reads the task, and searches place after place.
// Being asked afresh each turn, it plays the game from the start on the observations so far, and stops at the first new move.
type player struct {
	seen   []string
	places []string
	at     string
	next   *modeltest.Reply
}

var (
	placeName = regexp.MustCompile(`\b[a-z]+ \d+`)
	taskLine  = regexp.MustCompile(`Your task is to: (.*)\.`)
	notNouns  = strings.Fields("put a some find two and it them in on clean heat hot cool examine look at the with under")
)

func play(r modeltest.Request) modeltest.Reply {
	p, opening := &player{}, r.Messages[1].Text
	for _, m := range r.Messages {
		var observation struct{ Text string }
		if m.Role == model.Tool {
			_ = json.NewDecoder(strings.NewReader(m.Text)).Decode(&observation) // an error shows nothing
			p.seen = append(p.seen, observation.Text)
		}
	}
	_, room, _ := strings.Cut(opening, "you see")
	p.places = placeName.FindAllString(room, -1)
	slices.Reverse(p.places) // cabinets come first, and are the least likely
	p.solve(strings.Fields(taskLine.FindStringSubmatch(opening)[1]))
	if p.next == nil {
		return modeltest.Call(machine.TaskCompleted, map[string]any{"success": true, "summary": "Done"})
	}
	return *p.next
}

func (p *player) solve(task []string) {
	nouns := slices.DeleteFunc(slices.Clone(task), func(word string) bool { return slices.Contains(notNouns, word) })
	thing, goal, count := nouns[0], nouns[1], 1
	if slices.Contains(task, "two") {
		count = 2
	}
	var moved []string
	for range count {
		held := p.search(thing, moved)
		p.do("take", held, p.at)
		if goal == "desklamp" {
			p.do("use", p.search(goal, nil), "")
			return
		}
		for _, treatment := range [][3]string{{"clean", "clean", "sinkbasin 1"}, {"heat", "hot", "microwave 1"}, {"cool", "cool", "fridge 1"}} {
			if slices.Contains(task, treatment[0]) || slices.Contains(task, treatment[1]) {
				p.visit(treatment[2])
				p.do(treatment[0], held, p.at)
			}
		}
		p.visit(goal + " 1")
		p.do("put", held, p.at)
		moved = append(moved, held)
	}
}

// search goes to where a thing of some kind is, and returns its name.
func (p *player) search(kind string, except []string) string {
	for _, place := range p.places {
		for _, name := range placeName.FindAllString(p.visit(place), -1) {
			if strings.HasPrefix(name, kind+" ") && !slices.Contains(except, name) {
				return name
			}
		}
	}
	return ""
}

func (p *player) visit(place string) string {
	p.at = place
	view := p.do("go_to", "", place)
	if view == "Nothing happens." { // it is there already: places can share a spot
		view = p.do("examine", place, "")
	}
	if strings.Contains(view, "is closed") {
		view = p.do("open", "", place)
	}
	return view
}

func (p *player) do(action, thing, place string) (observation string) {
	if len(p.seen) > 0 {
		observation, p.seen = p.seen[0], p.seen[1:]
	} else if p.next == nil {
		args := map[string]string{"thing": thing, "place": place}
		for name, value := range args {
			if value == "" {
				delete(args, name)
			}
		}
		p.next = new(modeltest.Call("alfworld__"+action, args))
	}
	return observation
}
