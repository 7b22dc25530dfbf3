package files

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"errand/tools"
	"errand/tools/files/disk"
	"errand/tools/undo"
)

// A move of more than maxMoveCopy bytes keeps no copy of its large files. Undo moves them back.
const maxMoveCopy = 64 << 20

// A move needs file_read too, or it could carry a hidden file to where it can be read.
var (
	fromActions = []string{ReadAction, WriteAction, "file_move"}
	toActions   = []string{WriteAction, "file_move"}
)

type move struct {
	From string `json:"from"`
	To   string `json:"to" jsonschema:"the whole new path"`
}

type moveIn struct {
	Moves []move `json:"moves"`
}

type moveOut struct {
	Moved int `json:"moved"`
}

func (f *Files) moveTool() *tools.Tool {
	return tools.Define(tools.Spec[moveIn, moveOut]{
		Info: info("move", tools.Idempotent),
		Assess: func(_ context.Context, env *tools.Env, in moveIn) (a tools.Assessment, err error) {
			if in.Moves == nil {
				in.Moves = []move{{tools.Unknown, tools.Unknown + "/" + tools.Unknown}}
			}
			moves, err := resolveMoves(env, in.Moves)
			for _, m := range moves {
				touch(&a, m.From, fromActions...)
				touch(&a, m.To, toActions...)
			}
			return a, err
		},
		Run: f.move,
	})
}

// resolveMoves gives canonical paths, and drops what is in its place already.
func resolveMoves(env *tools.Env, given []move) (moves []move, err error) {
	for _, m := range given {
		if m.From, err = entryPath(env, m.From); err != nil {
			return nil, err
		}
		if strings.HasSuffix(m.To, "/") {
			m.To += path.Base(m.From)
		}
		base := path.Base(m.To)
		if m.To, err = entryPath(env, m.To); err != nil {
			return nil, err
		}
		if m.From == m.To && base != path.Base(m.To) {
			return nil, fmt.Errorf("%s and %s are one name on this disk; move it to a third name first", m.From, base)
		}
		if m.From != m.To || tools.IsUnknown(m.From) {
			moves = append(moves, m)
		}
	}
	return moves, nil
}

// separate refuses moves that share a path, or of which one lies inside another: their order would matter.
func separate(moves []move) error {
	named := map[string]bool{}
	for _, m := range moves {
		for _, name := range []string{m.From, m.To} {
			if named[name] {
				return fmt.Errorf("two moves name %s, so nothing was moved; give each its own path, or use two steps", name)
			}
			named[name] = true
		}
	}
	for name := range named {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if named[dir] {
				return fmt.Errorf("%s lies inside %s, which a move names too, so nothing was moved; use two steps", name, dir)
			}
		}
	}
	return nil
}

func (f *Files) move(ctx context.Context, call *tools.Call, in moveIn) (moveOut, error) {
	moves, err := resolveMoves(call.Env, in.Moves)
	if err = errors.Join(err, separate(moves)); err != nil {
		return moveOut{}, err
	}
	_, err = f.log.Write(ctx, call, func(w *undo.Write) error { return planMoves(ctx, call, w, moves) }, func(w *undo.Write) error {
		for _, m := range moves {
			if err := ctx.Err(); err != nil {
				return err
			}
			gone, free := w.Holds(ctx, m.From, undo.Image{}), w.Holds(ctx, m.To, undo.Image{})
			if gone && !free && w.Resumed {
				continue
			}
			if !free {
				return changedMeanwhile(m.To)
			}
			if err := w.MkdirAll(path.Dir(m.To), 0o777); err != nil {
				return disk.Explain(m.To, err)
			}
			if err := w.Rename(m.From, m.To); err != nil {
				return disk.Explain(m.From, err)
			}
		}
		return nil
	})
	return moveOut{len(moves)}, err
}

func planMoves(ctx context.Context, call *tools.Call, w *undo.Write, moves []move) (err error) {
	var list []entry
	places := map[string]string{}
	mayTake, mayPut := permits(call, fromActions...), permits(call, toActions...)
	for _, m := range moves {
		place := func(name string) string { return m.To + name[len(m.From):] }
		start := len(list)
		if list, err = contents(ctx, w, list, m.From, func(name string) bool { return mayTake(name) && mayPut(place(name)) }); err != nil {
			return err
		}
		if !w.Holds(ctx, m.To, undo.Image{}) {
			return fmt.Errorf("%s already exists, so nothing was moved; choose another name, or end a folder's with / to move into it", m.To)
		}
		if err := w.PlanFolders(m.To); err != nil {
			return err
		}
		for _, e := range list[start:] {
			places[e.name] = place(e.name)
		}
	}
	var size int64
	for _, e := range list {
		size += e.info.Size()
	}
	images, err := imagesOf(ctx, list, func(ctx context.Context, e entry) (undo.Image, error) {
		if size > maxMoveCopy && e.info.Size() > undo.SmallFile {
			return undo.Stamped(e.info), nil
		}
		return w.Keep(ctx, e.name)
	})
	for i, e := range list {
		w.Plan(e.name, images[i], undo.Image{})
		w.Plan(places[e.name], undo.Image{}, images[i])
	}
	return err
}
