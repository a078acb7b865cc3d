package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"payrecon/internal/report"
	"payrecon/internal/setup"
)

// prompter asks a person. Once the input or the context has ended, every answer is blank.
type prompter struct {
	ctx     context.Context
	in      io.Reader
	lines   *bufio.Reader
	out     io.Writer
	enabled bool
}

func newPrompter(ctx context.Context, in io.Reader, out io.Writer, open bool) *prompter {
	return &prompter{ctx, in, bufio.NewReader(in), out, open}
}

func terminalOf(in io.Reader) (fd int, ok bool) {
	file, ok := in.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func (p *prompter) ask(q setup.Question) string {
	for text := q.Text + "\n(Enter leaves it to be checked later)"; ; {
		answer := p.await(text, p.line)
		if answer == "" {
			return ""
		}
		err := q.Check(answer)
		if err == nil {
			return answer
		}
		text = report.Plain(err.Error())
	}
}

func (p *prompter) askSecret(text string) string {
	fd, isTerminal := terminalOf(p.in)
	if !isTerminal {
		return p.await(text, p.line)
	}
	// An interrupt would leave the terminal without its echo.
	if state, err := term.GetState(fd); err == nil {
		defer func() { _ = term.Restore(fd, state) }()
	}
	return p.await(text, func() (string, error) {
		typed, err := term.ReadPassword(fd)
		fmt.Fprintln(p.out)
		return string(typed), err
	})
}

func (p *prompter) line() (string, error) { return p.lines.ReadString('\n') }

func (p *prompter) await(text string, read func() (string, error)) string {
	if !p.enabled {
		return ""
	}
	fmt.Fprintf(p.out, "%s\n> ", text)
	var answer string
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		p.enabled = err == nil
		return strings.TrimSpace(answer)
	case <-p.ctx.Done():
		p.enabled = false
		return ""
	}
}
