package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/kubetest"
)

// CmdVolumeStats starts a real Prometheus that has the last hour of a kubelet's figures for some claims.
func (s *script) CmdVolumeStats(c *call) {
	args := c.parse(2, 2)
	prometheus, promtool := kubetest.Require(s.t, "prometheus"), kubetest.Require(s.t, "promtool")
	dir := s.t.TempDir()
	c.check(os.WriteFile(filepath.Join(dir, "samples"), []byte(volumeSamples(c, s.kube.Name, c.ts.ReadFile(args[1]))), 0o600))
	c.check(os.WriteFile(filepath.Join(dir, "prometheus.yml"), nil, 0o600))
	backfill := exec.CommandContext(c.ctx, promtool, "tsdb", "create-blocks-from", "openmetrics", "samples", "data")
	backfill.Dir = dir
	if output, err := backfill.CombinedOutput(); err != nil {
		c.fatalf("promtool: %v\n%s", err, output)
	}

	port, err := cluster.FreePort(c.ctx)
	c.check(err)
	address := "127.0.0.1:" + port
	server := exec.CommandContext(s.t.Context(), prometheus,
		"--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	server.Dir = dir
	c.check(server.Start())
	s.t.Cleanup(func() { _ = server.Wait() })
	c.eventually(func() error {
		request, err := http.NewRequestWithContext(c.ctx, http.MethodGet, "http://"+address+"/-/ready", nil)
		c.check(err)
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		if c.check(answer.Body.Close()); answer.StatusCode != http.StatusOK {
			return fmt.Errorf("the Prometheus answers %s", answer.Status)
		}
		return nil
	})
	c.ts.Setenv(args[0], "http://"+address)
}

// volumeSamples turns lines of "CLAIM CAPACITY USED-AN-HOUR-AGO USED-NOW PERCENT-OF-INODES" into OpenMetrics.
func volumeSamples(c *call, namespace, table string) string {
	var text strings.Builder
	now := time.Now().Unix()
	for _, name := range []string{"capacity_bytes", "used_bytes", "available_bytes", "inodes", "inodes_used"} {
		for line := range strings.Lines(table) {
			fields := strings.Fields(line)
			amount := func(i int) int64 { return new(resource.MustParse(fields[i])).Value() }
			for minute := int64(-60); minute <= 0; minute++ {
				used := amount(3) + (amount(3)-amount(2))*minute/60
				value := map[string]int64{
					"capacity_bytes": amount(1), "used_bytes": used, "available_bytes": amount(1) - used,
					"inodes": 100, "inodes_used": int64(c.number(fields[4])),
				}[name]
				fmt.Fprintf(&text, "kubelet_volume_stats_%s{namespace=%q,persistentvolumeclaim=%q,node=\"n\"} %d %d\n",
					name, namespace, fields[0], value, now+60*minute)
			}
		}
	}
	return text.String() + "# EOF\n"
}
