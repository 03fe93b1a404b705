//go:build spark && linux

package spark_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mixwell-go/mixwell"
	"github.com/mixwell-go/mixwell/internal/spark"
)

// A standalone is a Spark master and two workers of one core each, all on 127.0.0.1.
type standalone struct {
	master, page string
	workers      []int // process ids
	mixwell      string
}

var submitOptions = []string{
	"--driver-memory=512m", "--executor-memory=512m", "--conf=spark.ui.enabled=false",
	"--conf=spark.driver.host=127.0.0.1", "--conf=spark.driver.bindAddress=127.0.0.1",
}

func startStandalone(t *testing.T) *standalone {
	submit, err := exec.LookPath("spark-submit")
	check(t, err)
	folder, port, pagePort := t.TempDir(), freePort(t), freePort(t)
	c := &standalone{master: "spark://127.0.0.1:" + port, page: "http://127.0.0.1:" + pagePort + "/json/", mixwell: filepath.Join(folder, "mixwell")}
	goBuild(t, "../../cmd/mixwell", c.mixwell)
	for name, value := range map[string]string{
		"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1", "SPARK_LOCAL_DIRS": folder, "SPARK_DAEMON_MEMORY": "256m",
		"SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
		// These processes are too short-lived to repay the optimising compiler.
		"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
	} {
		t.Setenv(name, value)
	}
	daemon := func(name string, args ...string) int {
		log, err := os.Create(filepath.Join(folder, name+".log"))
		check(t, err)
		command := exec.Command(filepath.Join(filepath.Dir(submit), "spark-class"), args...)
		command.Stdout, command.Stderr = log, log
		// Should the test be killed, the cluster goes with it.
		command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
		check(t, command.Start())
		t.Cleanup(func() {
			_ = command.Process.Signal(syscall.SIGTERM)
			_ = command.Wait()
			if _ = log.Close(); t.Failed() {
				text := read(t, log.Name())
				t.Logf("the log of %s ends:\n%s", name, text[max(0, len(text)-1500):])
			}
		})
		return command.Process.Pid
	}
	daemon("master", "org.apache.spark.deploy.master.Master", "-h", "127.0.0.1", "-p", port, "--webui-port", pagePort)
	await(t, "the master", func() bool { return c.status().Status == "ALIVE" })
	for _, name := range []string{"first", "second"} {
		c.workers = append(c.workers, daemon(name, "org.apache.spark.deploy.worker.Worker",
			"-h", "127.0.0.1", "--webui-port", "0", "-c", "1", "-m", "1g", "-d", filepath.Join(folder, name), c.master))
	}
	await(t, "two workers", func() bool { return c.status().AliveWorkers == 2 })
	spark.UseTemporaryFolder(t)
	return c
}

func goBuild(t *testing.T, folder, output string, environment ...string) {
	command := exec.Command("go", "build", "-o", output)
	command.Dir, command.Env = folder, append(os.Environ(), environment...)
	if text, err := command.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, text)
	}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func await(t *testing.T, what string, ready func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !ready(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

type masterStatus struct {
	Status                    string
	AliveWorkers              int
	ActiveApps, CompletedApps []struct{}
}

// status is zero while the master does not answer.
func (c *standalone) status() (s masterStatus) {
	if response, err := http.Get(c.page); err == nil {
		_ = json.NewDecoder(response.Body).Decode(&s)
		_ = response.Body.Close()
	}
	return s
}

func (c *standalone) spark() *mixwell.Spark {
	return &mixwell.Spark{Master: c.master, Options: submitOptions, Worker: c.mixwell}
}

// command is the real binary, set to run on the cluster.
func (c *standalone) command(t *testing.T, args ...string) (_ *exec.Cmd, stderr *strings.Builder) {
	args = append(args, "--engine", "spark", "--master", c.master)
	for _, option := range submitOptions {
		args = append(args, "--spark-option="+option)
	}
	command, stderr := exec.CommandContext(t.Context(), c.mixwell, args...), &strings.Builder{}
	command.Stderr = stderr
	return command, stderr
}

// A process is one that the test started, or a descendant of one.
type process struct {
	id     int
	parent *process
}

func (p *process) read(name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.id, name))
	return string(text)
}

// status is a field of the process's status, or "" if it has gone.
func (p *process) status(field string) string {
	_, rest, _ := strings.Cut("\n"+p.read("status"), "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func (p *process) ended() bool { return p.status("State") == "" || p.status("State")[0] == 'Z' }

func (p *process) signal(s syscall.Signal) { _ = syscall.Kill(p.id, s) } // it may have ended

func (p *process) hasOpen(suffix string) bool {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.id))
	return slices.ContainsFunc(links, func(link string) bool {
		target, _ := os.Readlink(link)
		return strings.HasSuffix(target, suffix)
	})
}

// descendants lists the processes with these ids and all below them.
func descendants(ids ...int) (family []*process) {
	children := map[string][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			parent := (&process{id: id}).status("PPid")
			children[parent] = append(children[parent], id)
		}
	}
	for _, id := range ids {
		family = append(family, &process{id: id})
	}
	for i := 0; i < len(family); i++ {
		for _, id := range children[strconv.Itoa(family[i].id)] {
			family = append(family, &process{id, family[i]})
		}
	}
	return family
}

// freezeWorker stops one of the cluster's mixwell workers while it has such a file open. It returns nil if done closes first.
func (c *standalone) freezeWorker(suffix string, done <-chan struct{}) *process {
	for {
		for _, p := range descendants(c.workers...) {
			if p.status("Name") != "mixwell-worker" || !p.hasOpen(suffix) {
				continue
			}
			for p.signal(syscall.SIGSTOP); !p.ended() && !strings.HasPrefix(p.status("State"), "T"); {
				time.Sleep(time.Millisecond)
			}
			if p.hasOpen(suffix) {
				return p
			}
			p.signal(syscall.SIGCONT)
		}
		select {
		case <-done:
			return nil
		case <-time.After(40 * time.Millisecond):
		}
	}
}
