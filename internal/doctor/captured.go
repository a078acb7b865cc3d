package doctor

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"os"

	"payrecon/sources"
)

const maxCapturedBytes = 1 << 20

// ReadCaptured reads a saved request: the request line if there is one, the headers, a blank line and the body.
func ReadCaptured(path string) (*sources.Notification, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxCapturedBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxCapturedBytes {
		return nil, errors.New("the file is over 1 MiB; save one request")
	}
	text = bytes.TrimLeft(text, "\ufeff\r\n")
	if bytes.HasPrefix(text, []byte("POST ")) {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	rest := bufio.NewReader(bytes.NewReader(text))
	header, err := textproto.NewReader(rest).ReadMIMEHeader()
	if err != nil {
		// The parser's own error quotes the line, which may hold a credential.
		return nil, fmt.Errorf("%s is not a saved request; it needs the headers, one a line, then a blank line, then the body", path)
	}
	body, err := io.ReadAll(rest)
	return &sources.Notification{Header: http.Header(header), Body: body}, err
}
