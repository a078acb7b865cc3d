package alerts

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// formatV1 starts a stored message; gzipped JSON follows. A message may still be waiting after an upgrade, so fields may be added but
// never renamed. A test checks that testdata/message-v1.bin stays readable.
const formatV1 = "payrecon-slack/1\n"

// message is what is left to post of one report in one channel. The channel, the mention and the
// credential are left to the settings at the time of sending, so that correcting them is enough.
type message struct {
	Teams    []string `json:"teams,omitempty"`  // none for the main channel
	Urgent   bool     `json:"urgent,omitempty"` // a critical finding is new
	Headline string   `json:"headline"`         // the notification's text
	Run      string   `json:"run"`              // the run's period and id

	Summary  []block   `json:"summary,omitempty"`
	Details  [][]block `json:"details,omitempty"` // replies in the thread
	File     *file     `json:"file,omitempty"`
	Workbook *file     `json:"workbook,omitempty"`
	Thread   *thread   `json:"thread,omitempty"` // set once the summary is posted
}

type thread struct {
	Channel   string `json:"channel"` // as it was configured
	ChannelID string `json:"channel_id"`
	TS        string `json:"ts"`
}

// file is compressed by itself, so that saving a message's progress stays cheap.
type file struct {
	Name    string `json:"name"`
	Gzipped []byte `json:"gzipped"`
}

func (m *message) done() bool {
	return len(m.Summary)+len(m.Details) == 0 && m.File == nil && m.Workbook == nil
}

func (m *message) encode() ([]byte, error) {
	body, err := compress(func(w io.Writer) error { return json.NewEncoder(w).Encode(m) })
	return append([]byte(formatV1), body...), err
}

func decode(stored []byte) (*message, error) {
	body, ok := bytes.CutPrefix(stored, []byte(formatV1))
	if !ok {
		return nil, errors.New("a stored message is in a format that this release does not know; send it with the release that wrote it")
	}
	var m message
	text, err := decompress(body)
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil {
		return nil, fmt.Errorf("a stored message is damaged: %w", err)
	}
	return &m, nil
}

func compress(write func(io.Writer) error) ([]byte, error) {
	var compressed bytes.Buffer
	w, err := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	err = errors.Join(write(w), w.Close())
	return compressed.Bytes(), err
}

func decompress(compressed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
