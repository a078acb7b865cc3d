package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"
)

// serve starts the job's server, and returns the address that it announces.
func (j job) serve() (entrance *url.URL, stop func()) {
	server := exec.Command(j.payrecon, "serve", "--no-schedules")
	server.Dir = j.dir
	announced := bufio.NewReader(must(server.StdoutPipe()))
	check(server.Start())
	entrance = must(url.Parse(strings.TrimSpace(strings.TrimPrefix(must(announced.ReadString('\n')), "Review pages:"))))
	return entrance, func() {
		check(server.Process.Signal(os.Interrupt))
		check(server.Wait())
	}
}

// timeRequest expects an answer of 200 that holds the wanted text.
func timeRequest(client *http.Client, request *http.Request, want string) usage {
	started := time.Now()
	response, err := client.Do(request)
	check(err)
	defer response.Body.Close()
	answer := string(must(io.ReadAll(response.Body)))
	took := time.Since(started)
	if response.StatusCode != http.StatusOK || !strings.Contains(answer, want) {
		panic(fmt.Sprintf("%s should show %s, but answers %s: %.500s", request.URL.Path, want, response.Status, answer))
	}
	return usage{Wall: took}
}
