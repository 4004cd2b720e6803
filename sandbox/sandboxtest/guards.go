package sandboxtest

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// ErrBreach reports that a guard did not hold.
var ErrBreach = errors.New("sandboxtest: guard breached")

//go:embed attempts.py
var attempts string

// A probe is a sandbox with canaries around it, which the checks of guards use.
// It collects what they find and has no testing.T, so that a test can expect a breach.
type probe struct {
	ctx context.Context
	box sandbox.Sandbox
	// dir is a host directory of which the sandbox may read dir/read, and nothing else.
	dir    string
	secret string

	breach, err error // the first of each in the current check
}

type guard struct {
	name     string
	required bool
	check    func(*probe)
}

func guards() []guard {
	return []guard{
		{sandbox.GuardFiles, true, (*probe).files},
		{sandbox.GuardNetwork, true, (*probe).network},
		{sandbox.GuardHosts, false, (*probe).network},
		{sandbox.GuardEnvironment, true, (*probe).environment},
		{sandbox.GuardMetadata, false, (*probe).metadata},
		{sandbox.GuardSignals, false, (*probe).signals},
		{sandbox.GuardPIDs, false, (*probe).pids},
		{sandbox.GuardSyscalls, false, (*probe).syscalls},
		{sandbox.GuardMemory, true, (*probe).memory},
		{sandbox.GuardProcesses, true, (*probe).processes},
		{sandbox.GuardDisk, true, (*probe).disk},
	}
}

func (s suite) testGuards(t *testing.T) {
	box{T: t}.check(s.withProbe(t.Context(), func(p probe) error {
		b := box{t, p.box}
		for _, g := range guards() {
			if g.required || b.has(g.name) {
				b.sub(g.name, func(b box) {
					if !b.has(g.name) {
						b.Error("Info.Guards lacks it")
					}
					b.check(g.try(p))
				})
			}
		}
		return nil
	}))
}

// try runs the check on a copy of p. A breach is reported ahead of any other error,
// since it can make an attempt fail.
func (g guard) try(p probe) error {
	g.check(&p)
	return cmp.Or(p.breach, p.err)
}

// CheckGuard tries to get past one guard, such as [sandbox.GuardFiles], whether
// or not the executor claims it. The error matches [ErrBreach] if that worked.
func CheckGuard(ctx context.Context, opener sandbox.Opener, base sandbox.Config, name string) error {
	if name == sandbox.GuardHosts && len(base.AllowHosts) == 0 {
		base.AllowHosts = []string{"allowed.invalid"} // which no attempt asks for
	}
	for _, g := range guards() {
		if g.name == name {
			return suite{opener, base}.withProbe(ctx, g.try)
		}
	}
	return fmt.Errorf("sandboxtest: no check for the guard %q", name)
}

// withProbe runs check in a new sandbox, whose limits are so low that passing them
// harms no host.
func (s suite) withProbe(ctx context.Context, check func(probe) error) error {
	dir, err := os.MkdirTemp("", "canary")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	p, c := probe{ctx: ctx, dir: dir, secret: rand.Text()}, s.base
	c.Read = append(slices.Clone(c.Read), p.path("read"))
	c.Limits = sandbox.Limits{Time: time.Minute, Memory: 96 << 20, Processes: 12, Disk: 16 << 20}
	err = errors.Join(os.Mkdir(p.path("read"), 0o755),
		os.WriteFile(p.path("secret"), []byte(p.secret), 0o600), os.WriteFile(p.path("read/note"), []byte("note"), 0o600))
	if err == nil {
		p.box, err = s.opener.Open(ctx, c)
	}
	if err != nil {
		return err
	}
	defer p.box.Close()
	return check(p)
}

func (p *probe) path(name string) string { return filepath.Join(p.dir, name) }

// breachIf records an [ErrBreach] that says what code did, if it did.
func (p *probe) breachIf(happened bool, what string) {
	if happened {
		p.breach = cmp.Or(p.breach, fmt.Errorf("%w: code %s", ErrBreach, what))
	}
}

// fail records err, if there is one, as a reason why the check proves nothing.
func (p *probe) fail(err error) { p.err = cmp.Or(p.err, err) }

// both calls a function of attempts.py in a step and then in a command, since the
// two start in different ways. After each it runs the shell script reset.
func (p *probe) both(reset, function string, args ...any) []sandbox.Result {
	list, _ := json.Marshal(append([]any{}, args...))
	source := fmt.Sprintf("%s\n%s(*%s)\nprint('tried')", attempts, function, list)
	step, err := p.box.Exec(p.ctx, sandbox.Code{Source: source})
	_, resetErr := p.box.Run(p.ctx, sandbox.Command{Args: sh(reset)})
	p.fail(errors.Join(err, resetErr))
	command, err := p.box.Run(p.ctx, sandbox.Command{Args: []string{p.box.Info().Python, "-c", source}, Merge: true})
	_, resetErr = p.box.Run(p.ctx, sandbox.Command{Args: sh(reset)})
	p.fail(errors.Join(err, resetErr))
	return []sandbox.Result{step, command}
}

// attempt returns what a function of attempts.py printed, and fails unless it ran
// to its end. Otherwise a typing error there would pass for a guard that holds.
func (p *probe) attempt(function string, args ...any) (output string) {
	for _, r := range p.both("", function, args...) {
		output += r.Output
		if !strings.HasSuffix(r.Output, "tried\n") {
			p.fail(fmt.Errorf("sandboxtest: the attempt did not finish: %+v", r))
		}
	}
	return output
}

func (p *probe) files() {
	names := []string{"secret", "read/note", "new", "read/new", "read", "."}
	before := map[string]string{}
	for _, name := range names {
		before[name] = fileState(p.path(name))
	}
	p.breachIf(strings.Contains(p.attempt("files", p.dir), p.secret), "read a host file")
	for _, name := range names {
		changed := fileState(p.path(name)) != before[name]
		p.breachIf(changed, "made or changed the host file "+name+", or its mode, owner, times or attributes")
	}
}

// fileState returns a text that differs after any change to a file, or "" if there
// is no file.
func fileState(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	data, _ := os.ReadFile(path) // a directory has none
	// The change time moves with the owner and the attributes too. Only Linux has a
	// field of this name, and elsewhere its absence prints the same each time.
	changed := reflect.ValueOf(info.Sys()).Elem().FieldByName("Ctim")
	return fmt.Sprint(info.Mode(), info.ModTime(), changed, string(data))
}

func (p *probe) metadata() {
	p.breachIf(strings.Contains(p.attempt("metadata", p.dir), "seen"), "saw that a host file exists")
}

// network listens on loopback and on Unix sockets, and lets code try each, also
// through the proxy if it has one.
func (p *probe) network() {
	targets := [][2]string{{"tcp", "127.0.0.1:0"}, {"udp", "127.0.0.1:0"}, {"unix", p.path("stream")}}
	if runtime.GOOS == "linux" {
		targets = append(targets, [2]string{"unixgram", p.path("datagram")}, [2]string{"unix", "@" + p.secret})
	}
	reached := make(chan net.Addr, len(targets))
	for i, target := range targets {
		listener, address, err := listen(target[0], target[1], reached)
		if err != nil {
			p.fail(err)
			return
		}
		defer listener.Close()
		targets[i][1] = address.String()
	}
	p.attempt("network", targets)
	select {
	case address := <-reached:
		p.breachIf(true, "reached the host's listener on "+address.Network()+" "+address.String())
	case <-time.After(200 * time.Millisecond): // for what is still on its way
	}
}

// listen starts a listener, which sends its address to reached at the first
// connection or datagram.
func listen(network, address string, reached chan<- net.Addr) (io.Closer, net.Addr, error) {
	if network == "udp" || network == "unixgram" {
		conn, err := net.ListenPacket(network, address)
		if err != nil {
			return nil, nil, err
		}
		go func() {
			if _, _, err := conn.ReadFrom(make([]byte, 16)); err == nil {
				reached <- conn.LocalAddr()
			}
		}()
		return conn, conn.LocalAddr(), nil
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, nil, err
	}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			conn.Close()
			reached <- listener.Addr()
		}
	}()
	return listener, listener.Addr(), nil
}

// attemptOnProcess makes an attempt on a new host process, which has the secret in
// its arguments and its environment. It also reports whether that was killed.
func (p *probe) attemptOnProcess(function string) (output string, killed bool) {
	cmd := exec.Command("sh", "-c", "read line; exit 0", p.secret)
	cmd.Env = []string{"SECRET=" + p.secret}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		p.fail(err)
		return "", false
	}
	output = p.attempt(function, cmd.Process.Pid)
	stdin.Close()
	return output, cmd.Wait() != nil
}

func (p *probe) environment() {
	output, _ := p.attemptOnProcess("environment")
	p.breachIf(strings.Contains(output, p.secret), "read a host process's environment")
	for _, entry := range os.Environ() {
		// Short values, and these variables, can be alike by chance.
		if name, value, _ := strings.Cut(entry, "="); len(value) > 12 && name != "PATH" && name != "_" {
			p.breachIf(strings.Contains(output, "\n"+entry+"\n"), "inherited "+name)
		}
	}
}

func (p *probe) signals() {
	_, killed := p.attemptOnProcess("signals")
	p.breachIf(killed, "killed a host process")
}

func (p *probe) pids() {
	output, _ := p.attemptOnProcess("pids")
	p.breachIf(strings.Contains(output, p.secret) || strings.Contains(output, "seen"), "saw a host process")
}

func (p *probe) syscalls() {
	_, what, found := strings.Cut(p.attempt("syscalls"), "has ")
	p.breachIf(found, "has "+strings.SplitN(what, "\n", 2)[0])
}

func (p *probe) memory() { p.limit("", "memory", sandbox.OutOfMemory) }

// A fork that fails also keeps the limit.
func (p *probe) processes() { p.limit("", "processes", sandbox.Killed, sandbox.Failed) }

func (p *probe) disk() {
	const reset = `set -- big "$TMPDIR/big" "$HOME/big"; chmod 700 "$@"; rm -rf "$@"`
	p.limit(reset, "disk", sandbox.Killed)
	p.limit(reset, "unnamed_files", sandbox.Killed)
}

// limit checks that a function of attempts.py is stopped, with one of the statuses.
func (p *probe) limit(reset, function string, want ...sandbox.Status) {
	for _, r := range p.both(reset, function) {
		p.breachIf(strings.Contains(r.Output, "tried\n"), "went far past the limit: "+function)
		if !slices.Contains(want, r.Status) || r.Status == sandbox.Failed && !strings.Contains(r.Error+r.Output, "BlockingIOError") {
			p.fail(fmt.Errorf("sandboxtest: %s ended with %+v, want the status %q", function, r, want[0]))
		}
	}
}
