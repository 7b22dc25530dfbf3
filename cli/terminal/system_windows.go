package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

const defaultEditor = "notepad"

func discardInput(in *os.File) { _ = windows.FlushConsoleInputBuffer(windows.Handle(in.Fd())) }

// obeysEscapes asks the console to, as by default it does not.
func obeysEscapes(out *os.File) bool {
	var mode uint32
	console := windows.Handle(out.Fd())
	return windows.GetConsoleMode(console, &mode) == nil && windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
