package main

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

//go:embed peers.py
var peersScript string

// peers is a Python process that times the other executors from the inside, so
// that talking to it costs them nothing.
type peers struct {
	cmd      *exec.Cmd
	in       io.WriteCloser
	out      *bufio.Reader
	versions string
}

func startPeers(python string) *peers {
	cmd := exec.Command(python, "-I", "-c", peersScript)
	cmd.Stderr = os.Stderr
	p := &peers{cmd: cmd, in: must(cmd.StdinPipe()), out: bufio.NewReader(must(cmd.StdoutPipe()))}
	check(cmd.Start())
	p.versions = strings.TrimSpace(must(p.out.ReadString('\n')))
	return p
}

func (p *peers) run(peer, code string) contender {
	return func() time.Duration {
		check(json.NewEncoder(p.in).Encode([]string{peer, code}))
		var seconds float64
		must(fmt.Fscanln(p.out, &seconds))
		return time.Duration(seconds * float64(time.Second))
	}
}

func (p *peers) close() {
	p.in.Close()
	check(p.cmd.Wait())
}
