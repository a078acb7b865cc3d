// Package strictyaml reads the YAML files that people write. It refuses whatever it would otherwise have to
// ignore or guess, with an error that names the file, the line and the key and never quotes the source.
package strictyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxFileBytes = 1 << 20

// Error is a fault at a place in a file.
type Error struct {
	File string
	Line int    // 0 if the fault has no line
	Path string // such as providers.stripe.api_key; blank for the whole file
	Err  error
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += ":" + strconv.Itoa(e.Line)
	}
	if e.Path != "" {
		place += ": " + e.Path
	}
	return place + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// ReadFile parses a file. If it is absent, the error is an fs.ErrNotExist.
func ReadFile(path string, lookupEnv func(string) (string, bool)) (Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return Node{}, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return Node{}, err
	}
	if len(data) > maxFileBytes {
		return Node{}, &Error{File: path, Err: errors.New("larger than the limit of 1 MiB; check that this is the right file")}
	}
	return Parse(path, data, lookupEnv)
}

// Parse returns the top of the document. With a nil lookupEnv, ${VAR} is ordinary text.
func Parse(file string, data []byte, lookupEnv func(string) (string, bool)) (Node, error) {
	root := Node{file: file, lookupEnv: lookupEnv}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return Node{}, syntaxError(file, data, err)
		case root.Blank():
			root.value = document.Content[0]
		case !isBlank(document.Content[0]):
			return Node{}, &Error{File: file, Line: document.Line, Err: errors.New("a second document starts here; remove the ---")}
		}
	}
}

var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// The parser reports the line where the enclosing block began, or the line after the fault. These common mistakes are searched for from
// that line on, to report the right one.
var commonMistakes = []struct {
	symptom, line *regexp.Regexp
	remedy        string
}{
	{regexp.MustCompile(`tab character|cannot start any token`), regexp.MustCompile(`^[ -]*\t\s*\S`),
		"a tab indents this line; YAML allows only spaces"},
	{regexp.MustCompile(`expected ',' or`), regexp.MustCompile(`^[^#]*[:,\[]\s*\$\{`),
		`inside { } or [ ], put a variable in quotes: "${NAME}"`},
	{regexp.MustCompile(`mapping values|expected ':'`), regexp.MustCompile(`^[\s\w-]*:?\x{a0}`),
		"this line has a no-break space; retype it with ordinary spaces"},
	{regexp.MustCompile(`cannot start any token`), regexp.MustCompile("^```"), "remove the ``` lines around the text"},
	{regexp.MustCompile(`anchor`), regexp.MustCompile(`[:-]\s+\*`),
		"a value that starts with * refers to an anchor that does not exist; put the value in quotes"},
}

func syntaxError(file string, data []byte, err error) error {
	parts := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // digits, or blank for none
	problem := parts[2]
	for _, slip := range commonMistakes {
		if !slip.symptom.MatchString(problem) {
			continue
		}
		for i, text := range bytes.Split(data, []byte("\n")) {
			if i+2 >= line && slip.line.Match(text) {
				return &Error{File: file, Line: i + 1, Err: errors.New(slip.remedy)}
			}
		}
	}
	remedy := "from this line on, check the indentation, that a space follows each colon, and that values with special characters are in quotes"
	switch {
	case strings.Contains(problem, "anchor"):
		// This message alone quotes the source, which may be a password.
		problem, remedy = "unknown anchor", "put a value that starts with * in quotes"
	case strings.Contains(problem, "UTF-"), strings.Contains(problem, "Unicode"), strings.Contains(problem, "control characters"):
		remedy = "save the file as plain UTF-8 text"
	default:
		line = max(line, 1)
	}
	return &Error{File: file, Line: line, Err: fmt.Errorf("not valid YAML (%s); %s", problem, remedy)}
}
