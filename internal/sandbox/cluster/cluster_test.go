package cluster

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

const writerRights = `
# A document of comments alone is skipped.
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: writer}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: writer}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: writer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: writer}
subjects: [{kind: ServiceAccount, name: writer}]
`

// The steps share one control plane, and run in order.
func TestControlPlane(t *testing.T) {
	t.Parallel()
	c, err := Start(t.Context(), Options{AuditLog: true, NoControllers: true, Progress: os.Stderr})
	check(t, err)
	t.Cleanup(c.Stop)
	check(t, CreateNamespace(t.Context(), c.Client, "team"))
	check(t, Apply(t.Context(), c.Config, "team", []byte(writerRights)))

	t.Run("a service account has only its rights, and its writes are audited", func(t *testing.T) {
		config, err := ServiceAccountConfig(t.Context(), c.Config, "team", "writer")
		check(t, err)
		path := filepath.Join(t.TempDir(), "kubeconfig")
		check(t, WriteKubeconfig(config, path))
		config, err = clientcmd.BuildConfigFromFlags("", path)
		check(t, err)
		writer, err := kubernetes.NewForConfig(config)
		check(t, err)

		note := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "note"}, Data: map[string]string{"says": "ahoy"}}
		eventually(t, "the role to take effect", func() bool {
			_, err := writer.CoreV1().ConfigMaps("team").Create(t.Context(), note, metav1.CreateOptions{})
			return err == nil
		})
		if _, err := writer.CoreV1().Secrets("team").List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
			t.Errorf("listing secrets: got %v, want Forbidden", err)
		}
		var log []byte
		eventually(t, "the request and the response in the audit log", func() bool {
			log, err = os.ReadFile(c.AuditLogPath)
			return err == nil && strings.Count(string(log), `"says":"ahoy"`) == 2
		})
		if strings.Contains(string(log), `"username":"admin"`) || strings.Contains(string(log), `"verb":"list"`) {
			t.Errorf("the audit log holds more than the service account's writes:\n%s", log)
		}
	})

	t.Run("bad manifests are named and write nothing", func(t *testing.T) {
		const good = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: unwanted}\n"
		for manifests, want := range map[string]string{
			good + "---\nkind: [":         "read document 2",
			good + "---\nkind: ConfigMap": "document 2 needs apiVersion, kind and metadata.name",
			"apiVersion: v1\nkind: Teapot\nmetadata: {name: x}\n---\n" + good: `no matches for kind "Teapot"`,
		} {
			wantError(t, Apply(t.Context(), c.Config, "team", []byte(manifests)), want)
		}
		if _, err := c.Client.CoreV1().ConfigMaps("team").Get(t.Context(), "unwanted", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			t.Errorf("got %v, want NotFound", err)
		}
	})

	t.Run("a restart keeps the address and the objects", func(t *testing.T) {
		before := c.processes[apiServer]
		check(t, c.RestartAPIServer(t.Context()))
		if before.failure() == nil {
			t.Error("the old API server still runs")
		}
		_, err := c.Client.CoreV1().ServiceAccounts("team").Get(t.Context(), "writer", metav1.GetOptions{})
		check(t, err)
	})

	t.Run("stopping leaves nothing", func(t *testing.T) {
		c.Stop()
		for name, p := range c.processes {
			if p.failure() == nil {
				t.Errorf("%s still runs", name)
			}
		}
		if _, err := os.Stat(c.workspace.dir); !os.IsNotExist(err) {
			t.Errorf("the folder remains: %v", err)
		}
		wantError(t, c.RestartAPIServer(t.Context()), "has been stopped")
	})
}

func TestKilledParentLeavesNothingBehind(t *testing.T) {
	if os.Getenv("DECKHAND_TEST_BE_PARENT") != "" {
		c, err := Start(t.Context(), Options{NoControllers: true})
		check(t, err)
		defer c.Stop()
		fmt.Println(strings.TrimPrefix(c.Config.Host, "https://"))
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed, or the outer test ends
		return
	}
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a parent-death signal")
	}
	t.Parallel()
	temp := t.TempDir()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "DECKHAND_TEST_BE_PARENT=1", "TMPDIR="+temp)
	_, err := parent.StdinPipe()
	check(t, err)
	stdout, err := parent.StdoutPipe()
	check(t, err)
	check(t, parent.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	listening := func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimSpace(line))
		return err == nil && conn.Close() == nil
	}
	sweep := func() (left int) {
		removeAbandonedWorkspaces(temp)
		dirs, err := filepath.Glob(filepath.Join(temp, workspacePattern))
		check(t, err)
		return len(dirs)
	}
	if !listening() || sweep() != 1 {
		t.Fatalf("want a running control plane whose folder survives a sweep; the parent said %q", line)
	}

	check(t, parent.Process.Kill())
	_ = parent.Wait()
	eventually(t, "the API server to die", func() bool { return !listening() })
	eventually(t, "a sweep to remove the folder", func() bool { return sweep() == 0 })
}

func TestProgramThatDiesIsQuoted(t *testing.T) {
	dir := t.TempDir()
	check(t, writePrograms(dir, "echo no space left on device; exit 3"))
	t.Setenv("DECKHAND_KUBE_BIN", dir)
	_, err := Start(t.Context(), Options{})
	wantError(t, err, "etcd ended (exit status 3); its log ends:\nno space left on device")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	condition := func(context.Context) (bool, error) { return done(), nil }
	err := wait.PollUntilContextTimeout(t.Context(), pollInterval, 2*time.Minute, true, condition)
	if err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}
